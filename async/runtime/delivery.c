#include "async/runtime/delivery.h"

#include "async/runtime/check.h"
#include "async/runtime/combine.h"
#include "async/runtime/future.h"
#include "async/sched/admit.h"
#include "async/sched/child_run.h"
#include "async/sched/deferred_failure.h"
#include "async/sched/step.h"
#include "async/sched/tracer.h"

enum { DELIVERIES_BETWEEN_CLOCKS = 4 };

static void report_fault(weir_runtime *runtime) {
    weir_error error = {0};
    weir__runtime_check(runtime, &error);
    if (runtime->options.on_fault) runtime->options.on_fault(&error, runtime->options.data);
}

/* A root run comes here whenever it has changed, and takes each of these steps that is due:
 *   1. It is complete, so its future is settled, and queued for the callback. A refused run has no future.
 *   2. The callback is over, so the runs that follow it may call back.
 *   3. Its steps have retired, so it is freed. */
static void advance_run(weir__run *run) {
    weir_future *future = run->future;
    if (future && !run->called_back) {
        if (!weir__run_is_complete(run)) return;
        weir__run_pass_on_failure(run);
        weir__future_settle(future);
        return;
    }
    if (!run->dependencies && !run->dependents_released) weir__run_release_dependents(run);
    if (run->unretired_steps) return;
    run->future = NULL;
    if (future) future->run = NULL;
    if (run->dependents_released) weir__run_free(run);
    if (future) weir__future_retire(future);
}

static void call_back(weir__scheduler *scheduler, weir_future *future) {
    weir__run *run = future->run;
    if (run) run->called_back = true;
    uint64_t span = weir__span_begin(scheduler);
    weir__future_call_back(future);
    weir__update_combinations(future);
    weir__span_end(scheduler, span, WEIR__SPAN_CALLBACK, run ? run->plan.serial : 0, NULL);
    /* At once, since a future that no longer counts as pending must have retired before the turn ends. */
    if (run)
        advance_run(run);
    else
        weir__future_retire(future);
}

static void deliver_one(weir_runtime *runtime) {
    weir__scheduler *scheduler = &runtime->scheduler;
    weir__completion_queue *queue = &scheduler->completions;
    weir__step *call = weir__step_queue_first(&queue->calls);
    if (queue->fault) {
        queue->fault = false;
        report_fault(runtime);
    } else if (!weir__list_empty(&queue->runs)) {
        weir__run *run = WEIR__CONTAINER(queue->runs.next, weir__run, completion_link);
        weir__list_remove(&run->completion_link);
        if (run->parent)
            weir__finish_child_run(run);
        else
            advance_run(run);
    } else if (!weir__list_empty(&queue->futures) && !(call && queue->call_is_next)) {
        queue->call_is_next = true;
        weir_future *future = WEIR__CONTAINER(queue->futures.next, weir_future, completion_link);
        weir__list_remove(&future->completion_link);
        call_back(scheduler, future);
    } else {
        queue->call_is_next = false;
        uint64_t span = weir__span_begin(scheduler);
        weir__step_run_call(call);
        weir__span_end(scheduler, span, WEIR__SPAN_HOST, 0, call);
    }
}

void weir__deliver(weir_runtime *runtime, uint64_t deadline) {
    WEIR__ASSERT(runtime->poller.in_turn && !runtime->scheduler.scheduling);
    for (unsigned count = 1; weir__has_completions(&runtime->scheduler.completions); count++) {
        deliver_one(runtime);
        if (count % DELIVERIES_BETWEEN_CLOCKS == 0 && uv_hrtime() > deadline) break;
    }
}
