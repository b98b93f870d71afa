#include "async/sched/stream.h"

#include "async/sched/state.h"
#include "core/context/driver_status.h"
#include "core/stream/stream.h"

enum { HIGH_PRIORITY_STREAMS = 2 };

static bool is_busy(const weir__sched_stream *stream) {
    return !weir__timeline_is_idle(&stream->timeline) || !weir__list_empty(&stream->in_flight);
}

static void free_stream(weir__sched_stream *stream) {
    WEIR__ASSERT(!is_busy(stream) && !stream->pinned_runs && weir__list_empty(&stream->backlog));
    WEIR__USE_CONTEXT(stream->timeline.context);
    weir__timeline_destroy(&stream->timeline);
    weir_unref(stream->user_stream);
    free(stream);
}

static weir__sched_stream *add_stream(weir__scheduler *scheduler, weir_context *context,
                                      uint8_t context_index, weir_stream *user_stream, int driver_priority,
                                      weir_error *error) {
    weir__sched_stream *stream = weir__calloc(1, sizeof *stream);
    if (!stream) {
        weir__no_memory(error);
        return NULL;
    }
    weir__list_init(&stream->in_flight);
    weir__list_init(&stream->backlog);
    stream->context_index = context_index;
    stream->user_stream = weir_ref(user_stream);
    WEIR__USE_CONTEXT(context);
    if (weir__timeline_init(&stream->timeline, context, user_stream ? user_stream->timeline.raw : NULL,
                            driver_priority, error)) {
        free_stream(stream);
        return NULL;
    }
    weir__sched_stream **last = &scheduler->streams;
    while (*last) last = &(*last)->next;
    *last = stream;
    return stream;
}

/* Frees the stream at this link of the list, and all that follow it. */
static void free_from(weir__sched_stream **link) {
    while (*link) {
        weir__sched_stream *stream = *link;
        *link = stream->next;
        free_stream(stream);
    }
}

weir_status weir__stream_pools_init(weir__scheduler *scheduler, weir__stream_pool *pools,
                                    weir_context *context, uint8_t context_index, weir_error *error) {
    WEIR__USE_CONTEXT(context);
    int driver_priorities[WEIR__PRIORITIES] = {0};
    cu_result result = context->driver->CtxGetStreamPriorityRange(&driver_priorities[WEIR_PRIORITY_NORMAL],
                                                                  &driver_priorities[WEIR_PRIORITY_HIGH]);
    if (result) return weir__driver_status(context, result, "reading stream priorities", error);

    weir__sched_stream **first_new = &scheduler->streams;
    while (*first_new) first_new = &(*first_new)->next;
    size_t streams = scheduler->options->streams;
    const size_t counts[] = {
        [WEIR_PRIORITY_NORMAL] = streams, [WEIR_PRIORITY_HIGH] = WEIR__MIN(streams, HIGH_PRIORITY_STREAMS)};
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++) {
        weir__stream_pool *pool = &pools[priority];
        weir__list_init(&pool->waiting_runs);
        while (pool->count < counts[priority]) {
            weir__sched_stream *stream =
                add_stream(scheduler, context, context_index, NULL, driver_priorities[priority], error);
            if (!stream) {
                free_from(first_new);
                return error->status;
            }
            stream->priority = (weir_priority)priority;
            pool->streams[pool->count++] = stream;
        }
    }
    return WEIR_OK;
}

static bool is_unused(const weir__sched_stream *stream) {
    return stream->user_stream && !stream->pinned_runs && !stream->timeline.lent_event && !is_busy(stream);
}

void weir__streams_free_unused(weir__scheduler *scheduler) {
    weir__sched_stream **link = &scheduler->streams;
    while (*link) {
        weir__sched_stream *stream = *link;
        if (is_unused(stream)) {
            *link = stream->next;
            free_stream(stream);
        } else {
            link = &stream->next;
        }
    }
}

void weir__streams_free_all(weir__scheduler *scheduler) {
    free_from(&scheduler->streams);
}

weir__sched_stream *weir__stream_for_user(weir__scheduler *scheduler, weir_stream *user_stream,
                                          weir_error *error) {
    int context_index = weir__context_index(&scheduler->contexts, user_stream->context);
    if (context_index < 0) {
        weir_fail(error, WEIR_ERR_INVALID, "the stream to pin the run to belongs to another context");
        return NULL;
    }
    for (weir__sched_stream *stream = scheduler->streams; stream; stream = stream->next)
        if (stream->user_stream == user_stream) return stream;
    /* Not while weir__schedule() is walking the list. */
    if (!scheduler->scheduling) weir__streams_free_unused(scheduler);
    return add_stream(scheduler, user_stream->context, (uint8_t)context_index, user_stream, 0, error);
}

bool weir__streams_are_busy(const weir__scheduler *scheduler) {
    for (const weir__sched_stream *stream = scheduler->streams; stream; stream = stream->next)
        if (is_busy(stream)) return true;
    return false;
}

void weir__streams_query(weir__scheduler *scheduler) {
    for (weir__sched_stream *stream = scheduler->streams; stream; stream = stream->next) {
        if (!is_busy(stream)) continue;
        WEIR__USE_CONTEXT(stream->timeline.context);
        weir__timeline_check(&stream->timeline);
    }
}

/* A blocking event also returns when the device faults, which a counter would never show. */
static void wait_for_event(weir__job *job) {
    weir__sched_stream *stream = WEIR__CONTAINER(job, weir__sched_stream, wait_job);
    WEIR__USE_CONTEXT(stream->timeline.context);
    stream->wait_result = stream->timeline.context->driver->EventSynchronize(stream->timeline.lent_event);
}

static void after_wait(weir__job *job) {
    weir__sched_stream *stream = WEIR__CONTAINER(job, weir__sched_stream, wait_job);
    weir__wait_status(stream->timeline.context, stream->wait_result, NULL); /* which notes a fault */
    weir__timeline_return_event(&stream->timeline);
}

bool weir__streams_start_waits(weir__scheduler *scheduler) {
    for (weir__sched_stream *stream = scheduler->streams; stream; stream = stream->next) {
        weir__timeline *timeline = &stream->timeline;
        if (weir__timeline_is_idle(timeline) || timeline->lent_event) continue;
        WEIR__USE_CONTEXT(timeline->context);
        if (!weir__timeline_lend_event(timeline)) return false;
        stream->wait_job = (weir__job){.work = wait_for_event, .done = after_wait};
        if (!weir__thread_pool_try_submit(&scheduler->wait_threads, &stream->wait_job)) {
            weir__timeline_return_event(timeline);
            return false;
        }
    }
    return true;
}
