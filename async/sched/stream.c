/* The stream pool, and the threads that sleep on it. */
#include "async/sched/run.h"

#include "core/stream/stream.h"

enum { HIGH_PRIORITY_STREAMS = 2 };

static void free_lane(weir__lane *lane) {
    weir__timeline_destroy(&lane->timeline);
    weir_unref(lane->stream);
    free(lane);
}

static weir__lane *add_lane(const weir__site *site, weir_stream *stream, int driver_priority,
                            weir_error *error) {
    weir__lane *lane = weir__calloc(1, sizeof *lane);
    if (!lane) {
        weir__no_memory(error);
        return NULL;
    }
    weir__list_init(&lane->in_flight);
    weir__list_init(&lane->backlog);
    lane->site = site->index;
    lane->priority = -1;
    lane->stream = weir_ref(stream);
    WEIR__USE_CONTEXT(site->context);
    if (weir__timeline_init(&lane->timeline, site->context, stream ? stream->timeline.raw : NULL,
                            driver_priority, error)) {
        free_lane(lane);
        return NULL;
    }
    weir__lane **last = &site->runtime->lanes;
    while (*last) last = &(*last)->next;
    return *last = lane;
}

/* The newest site's lanes are the last in the list. */
static void drop_newest(const weir__site *site) {
    weir__lane **place = &site->runtime->lanes;
    while (*place && (*place)->site != site->index) place = &(*place)->next;
    for (weir__lane *lane; (lane = *place); free_lane(lane)) *place = lane->next;
}

weir_status weir__lanes_init(weir__site *site, weir_error *error) {
    WEIR__USE_CONTEXT(site->context);
    int driver_priorities[WEIR__PRIORITIES] = {0};
    cu_result result = site->context->driver->CtxGetStreamPriorityRange(
        &driver_priorities[WEIR_PRIORITY_NORMAL], &driver_priorities[WEIR_PRIORITY_HIGH]);
    if (result) return weir__driver_status(site->context, result, "reading stream priorities", error);
    size_t streams = site->runtime->options.streams;
    size_t counts[] = {streams, WEIR__MIN(streams, HIGH_PRIORITY_STREAMS)};
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++) {
        weir__level *level = &site->levels[priority];
        while (level->count < counts[priority]) {
            weir__lane *lane = add_lane(site, NULL, driver_priorities[priority], error);
            if (!lane) {
                drop_newest(site);
                return error->status;
            }
            lane->priority = priority;
            level->lanes[level->count++] = lane;
        }
    }
    return WEIR_OK;
}

static bool is_busy(const weir__lane *lane) {
    return lane->timeline.passed != lane->timeline.issued || !weir__list_empty(&lane->in_flight);
}

void weir__lanes_prune(weir_runtime *runtime, bool all) {
    for (weir__lane **place = &runtime->lanes, *lane; (lane = *place);) {
        if (!all && (!lane->stream || lane->pins || lane->timeline.lent_event || is_busy(lane))) {
            place = &lane->next;
            continue;
        }
        *place = lane->next;
        WEIR__USE_CONTEXT(lane->timeline.context);
        free_lane(lane);
    }
}

weir__lane *weir__lane_for(weir_runtime *runtime, weir_stream *stream, weir_error *error) {
    int site = weir__find_site(&runtime->contexts, stream->context);
    if (site < 0) {
        weir_fail(error, WEIR_ERR_INVALID, "the stream to pin the run to belongs to another context");
        return NULL;
    }
    for (weir__lane *lane = runtime->lanes; lane; lane = lane->next)
        if (lane->stream == stream) return lane;
    if (!runtime->scheduling) weir__lanes_prune(runtime, false);
    return add_lane(runtime->sites[site], stream, 0, error);
}

bool weir__lanes_are_busy(const weir_runtime *runtime) {
    for (const weir__lane *lane = runtime->lanes; lane; lane = lane->next)
        if (is_busy(lane)) return true;
    return false;
}

void weir__lanes_query(weir_runtime *runtime) {
    for (weir__lane *lane = runtime->lanes; lane; lane = lane->next) {
        if (!is_busy(lane)) continue;
        WEIR__USE_CONTEXT(lane->timeline.context);
        weir__timeline_query(&lane->timeline, NULL);
    }
}

/* A blocking event also returns when the device faults, which a counter would never show. */
static void sleep_on_alarm(weir__job *job) {
    weir__lane *lane = WEIR__CONTAINER(job, weir__lane, alarm);
    WEIR__USE_CONTEXT(lane->timeline.context);
    lane->alarm_result = lane->timeline.context->driver->EventSynchronize(lane->timeline.lent_event);
}

static void take_back_alarm(weir__job *job) {
    weir__lane *lane = WEIR__CONTAINER(job, weir__lane, alarm);
    weir__wait_status(lane->timeline.context, lane->alarm_result, NULL);
    weir__timeline_return_event(&lane->timeline);
}

bool weir__lanes_set_alarms(weir_runtime *runtime) {
    for (weir__lane *lane = runtime->lanes; lane; lane = lane->next) {
        if (lane->timeline.passed == lane->timeline.issued || lane->timeline.lent_event) continue;
        WEIR__USE_CONTEXT(lane->timeline.context);
        if (!weir__timeline_lend_event(&lane->timeline)) return false;
        lane->alarm = (weir__job){.work = sleep_on_alarm, .done = take_back_alarm};
        if (weir__crew_try(&runtime->sleepers, &lane->alarm)) continue;
        weir__timeline_return_event(&lane->timeline);
        return false;
    }
    return true;
}
