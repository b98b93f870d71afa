/* Which run goes next, and what happens to a step that is ready. */
#include "async/sched/run.h"
#include "async/trace/trace.h"

enum { STEPS_IN_A_ROW = 16 }; /* of one run, before the next has its turn and the clock is read */

static bool must_skip(const weir__step *step) {
    bool has_run = step->kind->on_host && step->prepared;
    return weir__root_of(step)->stopped && !step->essential && !has_run;
}

static bool prepare(weir__step *step) {
    return step->prepared = step->prepared || !step->kind->prepare || step->kind->prepare(step);
}

__attribute__((noinline)) static void issue_elsewhere(weir__step *step, weir__lane *lane) {
    WEIR__USE_CONTEXT(lane->timeline.context);
    if (prepare(step)) weir__issue(step, lane);
}

static bool has_inputs(weir__step *step) {
    return weir__inputs_are_valid(step) && (!step->plan->has_temps || weir__temps_acquire(step));
}

/* Takes a ready step as far as it can go. Returns the queue that its run must wait in, if any. */
static inline weir__link *advance(weir__step *step) {
    if (must_skip(step))
        step->skipped = true;
    else if (!step->prepared && !has_inputs(step))
        return NULL;

    if (!weir__has_device_work(step)) {
        if (!step->skipped && !prepare(step)) return NULL;
        if (weir__issue_in_place(step)) return NULL;
        if (weir__root_of(step)->stopped && weir__step_wait_for_device(step)) {
            weir__note_outputs(step); /* no lane for it, but what it leaves invalid is known now */
            return NULL;
        }
    }
    /* The lane comes first, so that a step does not sit on staging or an instance while it waits for one. */
    weir__link *queue = NULL;
    weir__lane *lane = weir__place(step, &queue);
    if (!lane) return queue;
    if (lane->site)
        issue_elsewhere(step, lane);
    else if (prepare(step))
        weir__issue(step, lane);
    return NULL;
}

/* Gives the run at the head of `from` its turn. Returns false if it is stuck there. */
static bool serve(weir_runtime *runtime, weir__link *from) {
    weir__run *run = WEIR__FIRST(from, weir__run, queue);
    weir__link *queue = NULL;
    weir__list_remove(&run->queue);
    int served = 0;
    for (weir__step *step; served < STEPS_IN_A_ROW && (step = WEIR__FIRST(&run->ready, weir__step, link));
         served++)
        if ((queue = advance(step))) break;

    weir__list_remove(&run->queue);
    bool stuck = queue == from && !served;
    if (stuck)
        weir__list_prepend(queue, &run->queue);
    else if (!weir__list_empty(&run->ready))
        weir__list_append(queue ? queue : &runtime->runnable[run->root->priority], &run->queue);
    weir__retire_ended(runtime);
    return !stuck;
}

typedef struct {
    uint64_t start, now, deadline;
} time_slice;

static void drain(weir_runtime *runtime, weir__link *queue, time_slice *time) {
    while (!weir__list_empty(queue) && time->now < time->deadline && serve(runtime, queue))
        time->now = uv_hrtime();
}

static bool has_idle_lane(const weir__level *level) {
    for (size_t i = 0; i < level->count; i++)
        if (level->lanes[i]->timeline.passed == level->lanes[i]->timeline.issued) return true;
    return false;
}

bool weir__has_runnable(const weir_runtime *runtime) {
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++)
        if (!weir__list_empty(&runtime->runnable[priority])) return true;
    for (const weir__site *site = runtime->sites[0]; site; site = site->next)
        for (const weir__level *level = site->levels; level < site->levels + WEIR__PRIORITIES; level++)
            if (!weir__list_empty(&level->starved) && has_idle_lane(level)) return true;
    for (const weir__lane *lane = runtime->lanes; lane; lane = lane->next) {
        if (lane->timeline.marked != lane->timeline.issued) return true;
        if (!weir__list_empty(&lane->backlog) && weir__lane_has_room(lane)) return true;
    }
    return false;
}

void weir__schedule(weir_runtime *runtime) {
    if (runtime->scheduling || runtime->issuing_ns >= WEIR__TURN_NS || !weir__has_runnable(runtime)) return;
    WEIR__USE_CONTEXT(runtime->context);
    runtime->scheduling = true;
    uint64_t start = uv_hrtime();
    time_slice time = {start, start, start + WEIR__TURN_NS - runtime->issuing_ns};
    /* What has waited goes first. */
    for (int priority = WEIR__PRIORITIES; priority--;) {
        for (weir__lane *lane = runtime->lanes; lane; lane = lane->next)
            if (WEIR__MAX(lane->priority, 0) == priority) drain(runtime, &lane->backlog, &time);
        for (weir__site *site = runtime->sites[0]; site; site = site->next)
            drain(runtime, &site->levels[priority].starved, &time);
        drain(runtime, &runtime->runnable[priority], &time);
    }
    for (weir__lane *lane = runtime->lanes; lane; lane = lane->next) {
        if (lane->timeline.marked == lane->timeline.issued) continue;
        WEIR__ON_LANE(lane);
        weir__timeline_mark(&lane->timeline);
    }
    runtime->issuing_ns += time.now - time.start;
    runtime->last_progress = time.now;
    runtime->scheduling = false;
    if (runtime->tracing) weir__trace_end(runtime, start, WEIR__SPAN_ISSUE, 0, NULL);
}
