/* The one place from which the program's callbacks, host steps and destructors are called. The runtime is at
 * rest between them, so they may submit, cancel, release and close. */
#include "async/sched/run.h"
#include "async/trace/trace.h"

enum { DELIVERIES_BETWEEN_CLOCKS = 4 };

static void release_followers(weir__run *run) {
    run->followers_released = true;
    for (const struct weir__follower *follower = run->followers; follower; follower = follower->next)
        if (!--follower->run->leaders) weir__run_touch(follower->run);
}

static void review_nested(weir__run *run) {
    if (run->unretired) return;
    weir__step *parent = run->parent;
    weir__run_free(run);
    weir__step_resume(parent);
}

static void review(weir__run *run) {
    weir_future *future = run->future;
    if (future && !run->called_back) {
        if (run->stopped ? !run->working : !run->unretired && !run->leaders) weir__future_settle(future);
        return;
    }
    if (!run->leaders && !run->followers_released) release_followers(run);
    if (run->unretired) return;
    run->future = NULL;
    if (future) future->run = NULL;
    if (run->followers_released) weir__run_free(run);
    if (future) weir__future_retire(future);
}

static void call_back(weir_future *future) {
    weir__run *run = future->run;
    if (run) run->called_back = true;
    uint64_t traced = weir__trace_begin(future->runtime);
    weir__future_call_back(future);
    if (traced)
        weir__trace_end(future->runtime, traced, WEIR__SPAN_CALLBACK, run ? run->plan.serial : 0, NULL);
    if (run)
        weir__run_touch(run);
    else
        weir__future_retire(future);
}

static void report_fault(weir_runtime *runtime) {
    weir_error error = {0};
    runtime->fault_due = false;
    weir__runtime_check(runtime, &error);
    if (runtime->options.on_fault) runtime->options.on_fault(&error, runtime->options.data);
}

static void deliver_one(weir_runtime *runtime) {
    weir__run *run = WEIR__FIRST(&runtime->due_runs, weir__run, due);
    weir_future *future = WEIR__FIRST(&runtime->due_futures, weir_future, due);
    weir__step *step = WEIR__FIRST(&runtime->due_calls, weir__step, link);
    if (runtime->fault_due) {
        report_fault(runtime);
    } else if (run) {
        weir__list_remove(&run->due);
        (run->parent ? review_nested : review)(run);
    } else if (future) {
        weir__list_remove(&future->due);
        call_back(future);
    } else if (step) {
        weir__errand *errand = step->state;
        weir__step_hold(step, WEIR__WORKING, NULL);
        uint64_t traced = weir__trace_begin(runtime);
        errand->run(errand);
        if (traced) weir__trace_end(runtime, traced, WEIR__SPAN_HOST, 0, step);
    }
}

bool weir__has_deliveries(const weir_runtime *runtime) {
    return !weir__list_empty(&runtime->due_runs) || !weir__list_empty(&runtime->due_futures) ||
           !weir__list_empty(&runtime->due_calls) || runtime->fault_due;
}

bool weir__deliver(weir_runtime *runtime, uint64_t deadline) {
    unsigned count = 0;
    while (weir__has_deliveries(runtime)) {
        deliver_one(runtime);
        if (++count % DELIVERIES_BETWEEN_CLOCKS == 0 && uv_hrtime() > deadline) break;
    }
    return count;
}
