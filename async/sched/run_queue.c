#include "async/sched/run_queue.h"

#include "async/plan/op.h"
#include "async/sched/issue.h"
#include "async/sched/policy.h"
#include "async/sched/retire.h"
#include "async/sched/step.h"
#include "async/sched/tracer.h"
#include "async/sched/validity.h"
#include "core/base/lookahead.h"
#include "core/context/stall.h"

static bool must_skip(const weir__step *step) {
    bool has_run = step->kind->on_host && step->prepared;
    return weir__root_of(step)->stopped && !step->unskippable && !has_run;
}

static bool prepare(weir__step *step) {
    if (!step->prepared) step->prepared = !step->kind->prepare || step->kind->prepare(step);
    return step->prepared;
}

/* Out of line, so that a runtime with one context does not pay for the guard. */
__attribute__((noinline)) static void issue_on_other_context(weir__step *step, weir__sched_stream *stream) {
    WEIR__USE_CONTEXT(stream->timeline.context);
    if (prepare(step)) weir__issue(step, stream);
}

/* If it returns false, the step has failed or is waiting. */
static bool acquire_inputs(weir__step *step) {
    if (weir__root_of(step)->stopped) return true; /* it only keeps other runs in order */
    if (!step->temp_wait && !weir__check_inputs_are_valid(step)) return false;
    return !step->plan->has_temps || weir__temps_acquire(step);
}

/* Takes a ready step as far as it can go. Returns the queue that its run must wait in, or NULL. */
static inline weir__link *advance(weir__step *step) {
    WEIR__ASSERT(step->phase == WEIR__READY);
    if (must_skip(step))
        step->skipped = true;
    else if (!step->prepared && !acquire_inputs(step))
        return NULL;

    if (!weir__has_device_work(step)) {
        if (!step->skipped && !prepare(step)) return NULL;
        if (weir__issue_without_stream(step)) return NULL;
        /* Its predecessors are on several streams, so it needs a stream on which to wait for them all. A
         * stopped run waits on the host instead. Its callback does not wait for that, so the step's outputs
         * are marked invalid now. */
        if (weir__root_of(step)->stopped && weir__step_wait_for_device(step)) {
            weir__update_validity(step);
            return NULL;
        }
    }
    weir__scheduler *scheduler = weir__scheduler_of(step);
    if (scheduler->in_stall) return &scheduler->held_back[weir__root_of(step)->priority];
    /* The stream comes first, so that a step does not hold staging or an instance while it waits for one. */
    weir__link *queue = NULL;
    weir__sched_stream *stream = weir__choose_stream(step, &queue);
    if (!stream) return queue;
    if (stream->context_index)
        issue_on_other_context(step, stream);
    else if (prepare(step))
        weir__issue(step, stream);
    return NULL;
}

/* The next to advance is the second that is ready, or in a chain the next in program order. Its edges and its
 * first successor mostly lie just after it. */
WEIR__HINT void expect_step_after(const weir__run *run, const weir__step *step) {
    const weir__step *next = WEIR__NEXT(&run->ready, step, weir__step, link);
    weir__expect_later_step(step);
    if (!next) next = step->next;
    if (!next) return;
    weir__expect_bytes(next, sizeof *next, 2 * sizeof *next);
    weir__expect_op(next->op);
}

static bool may_start_chain(const weir__scheduler *scheduler, const weir__step *step) {
    if (step->phase != WEIR__IN_FLIGHT || !step->out || step->kind->work != WEIR__LAUNCHES) return false;
    return !step->context_index && !weir__root_of(step)->stopped && !scheduler->tracing &&
           !scheduler->options->choose_stream;
}

/* Advances some steps of the first run in `from`, and adds to the count of `steps`. Returns false if none
 * could be, and the run stays first. */
static bool serve_first(weir__scheduler *scheduler, weir__link *from, size_t *steps) {
    weir__run *run = WEIR__FIRST(from, weir__run, queue_link);
    weir__list_remove(&run->queue_link);
    weir__link *wait_in = NULL;
    size_t served = 0;
    for (; served < WEIR__STEPS_IN_A_ROW; served++) {
        weir__step *step = WEIR__FIRST(&run->ready, weir__step, link);
        if (!step) break;
        if (run->plan.steps.count >= WEIR__MIN_COUNT_TO_HINT) expect_step_after(run, step);
        wait_in = advance(step);
        if (wait_in) break;
        if (may_start_chain(scheduler, step))
            served += weir__issue_chain(step, WEIR__STEPS_IN_A_ROW - 1 - served);
    }

    weir__list_remove(&run->queue_link); /* steps that became ready have made it runnable again */
    bool stuck = wait_in == from && !served;
    *steps += stuck ? 0 : WEIR__MAX(served, 1);
    if (stuck)
        weir__list_prepend(from, &run->queue_link);
    else if (!weir__list_empty(&run->ready))
        weir__list_append(wait_in ? wait_in : weir__runnable_list(run), &run->queue_link);
    weir__retire_ended(scheduler);
    return !stuck;
}

typedef struct {
    uint64_t now, deadline;
    size_t steps; /* since `now` was read */
} time_slice;

static void read_clock(time_slice *time) {
    time->now = uv_hrtime();
    time->steps = 0;
}

static void serve_queue(weir__scheduler *scheduler, weir__link *queue, time_slice *time) {
    enum { STEPS_BETWEEN_CLOCKS = 4 };
    while (!weir__list_empty(queue) && time->now < time->deadline &&
           serve_first(scheduler, queue, &time->steps))
        if (time->steps >= STEPS_BETWEEN_CLOCKS) read_clock(time);
}

/* Runs that have waited for a stream go first. */
static void serve_waiting(weir__scheduler *scheduler, weir_priority priority, time_slice *time) {
    for (weir__sched_stream *stream = scheduler->streams; stream; stream = stream->next)
        if (stream->priority == priority) serve_queue(scheduler, &stream->backlog, time);
    for (weir__sched_context *state = scheduler->context_states[0]; state; state = state->next)
        serve_queue(scheduler, &state->pools[priority].waiting_runs, time);
    serve_queue(scheduler, &scheduler->held_back[priority], time);
}

static bool has_unmarked_work(const weir__sched_stream *stream) {
    return stream->timeline.marked != stream->timeline.issued;
}

static void mark_streams(weir__scheduler *scheduler) {
    for (weir__sched_stream *stream = scheduler->streams; stream; stream = stream->next) {
        if (!has_unmarked_work(stream)) continue;
        WEIR__USE_CONTEXT_OF(stream);
        weir__timeline_mark(&stream->timeline);
    }
}

static bool can_serve_waiter(const weir__stream_pool *pool) {
    if (weir__list_empty(&pool->waiting_runs)) return false;
    for (size_t i = 0; i < pool->count; i++)
        if (weir__timeline_is_idle(&pool->streams[i]->timeline)) return true;
    return false;
}

static void end_launches_before(const weir__scheduler *scheduler, const weir__sched_context *end) {
    for (const weir__sched_context *state = scheduler->context_states[0]; state != end; state = state->next)
        weir__end_launches(state->context);
}

bool weir__begin_launches(weir__scheduler *scheduler) {
    const weir__sched_context *state = scheduler->context_states[0];
    while (state && weir__try_begin_launches(state->context)) state = state->next;
    scheduler->in_stall = state != NULL;
    if (scheduler->in_stall) end_launches_before(scheduler, state);
    return !scheduler->in_stall;
}

void weir__finish_launches(const weir__scheduler *scheduler) {
    end_launches_before(scheduler, NULL);
}

static bool stall_has_ended(const weir__scheduler *scheduler) {
    for (const weir__sched_context *state = scheduler->context_states[0]; state; state = state->next)
        if (weir__is_stalled(state->context)) return false;
    return true;
}

bool weir__has_runnable(const weir__scheduler *scheduler) {
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++)
        if (!weir__list_empty(&scheduler->runnable[priority])) return true;
    if (scheduler->in_stall) return stall_has_ended(scheduler);
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++)
        if (!weir__list_empty(&scheduler->held_back[priority])) return true;
    for (const weir__sched_context *state = scheduler->context_states[0]; state; state = state->next)
        for (int priority = 0; priority < WEIR__PRIORITIES; priority++)
            if (can_serve_waiter(&state->pools[priority])) return true;
    for (const weir__sched_stream *stream = scheduler->streams; stream; stream = stream->next) {
        if (has_unmarked_work(stream)) return true;
        if (!weir__list_empty(&stream->backlog) && weir__stream_has_room(stream)) return true;
    }
    return false;
}

void weir__schedule(weir__scheduler *scheduler) {
    if (scheduler->scheduling || scheduler->issue_ns >= WEIR__TURN_NS || !weir__has_runnable(scheduler))
        return;
    WEIR__USE_CONTEXT(scheduler->contexts.at[0]);
    scheduler->scheduling = true;
    uint64_t start = uv_hrtime();
    time_slice time = {.now = start, .deadline = start + WEIR__TURN_NS - scheduler->issue_ns};
    bool may_launch = weir__begin_launches(scheduler);
    for (int priority = WEIR__PRIORITIES - 1; priority >= 0; priority--) {
        if (may_launch) serve_waiting(scheduler, (weir_priority)priority, &time);
        serve_queue(scheduler, &scheduler->runnable[priority], &time);
    }
    if (may_launch) {
        mark_streams(scheduler);
        weir__finish_launches(scheduler);
    }
    if (time.steps) read_clock(&time);
    scheduler->issue_ns += time.now - start;
    scheduler->last_issue_time = time.now;
    scheduler->scheduling = false;
    if (scheduler->tracing) weir__span_end(scheduler, start, WEIR__SPAN_ISSUE, 0, NULL);
}
