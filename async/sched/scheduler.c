#include "async/sched/scheduler.h"

#include "async/sched/blame.h"
#include "async/sched/retire.h"
#include "async/sched/run_queue.h"
#include "async/sched/stop.h"
#include "async/sched/tracer.h"
#include "core/memory/claim.h"

#include <unistd.h>

enum { MIN_COPY_THREADS = 2, MAX_COPY_THREADS = 8, MAX_BUILD_THREADS = 2, MAX_FREE_RUNS = 256 };

static size_t copy_thread_count(void) {
    long half_the_cores = sysconf(_SC_NPROCESSORS_ONLN) / 2;
    return (size_t)WEIR__MAX(WEIR__MIN(half_the_cores, MAX_COPY_THREADS), MIN_COPY_THREADS);
}

weir_status weir__scheduler_init(weir__scheduler *scheduler, weir_context *context,
                                 const weir_runtime_options *options, weir__loop *loop, weir_error *error) {
    scheduler->runtime_id = weir__new_owner_id();
    scheduler->options = options;
    scheduler->loop = loop;
    scheduler->visit_stamp = 1;
    weir__list_init(&scheduler->runs);
    weir__list_init(&scheduler->free_runs);
    weir__list_init(&scheduler->retiring);
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++) {
        weir__list_init(&scheduler->runnable[priority]);
        weir__list_init(&scheduler->held_back[priority]);
    }
    weir__completions_init(&scheduler->completions);
    weir__thread_pool_init(&scheduler->wait_threads, "weir-wait", &loop->inbox, WEIR__THREAD_PER_JOB);
    weir__thread_pool_init(&scheduler->copy_threads, "weir-copy", &loop->inbox, copy_thread_count());
    weir__thread_pool_init(&scheduler->build_threads, "weir-build", &loop->inbox, MAX_BUILD_THREADS);
    scheduler->build_threads.does_background_work = true;
    if (weir__staging_init(&scheduler->staging, context, options->staging_bytes, error)) return error->status;
    return weir__scheduler_add_context(scheduler, context, error);
}

void weir__scheduler_destroy(weir__scheduler *scheduler) {
    WEIR__ASSERT(weir__scheduler_is_idle(scheduler) && !scheduler->pending_steps);
    weir__thread_pool_destroy(&scheduler->wait_threads);
    weir__thread_pool_destroy(&scheduler->copy_threads);
    weir__thread_pool_destroy(&scheduler->build_threads);
    if (scheduler->tracer) scheduler->tracer->destroy(scheduler->tracer);
    weir__streams_free_all(scheduler);
    weir__staging_destroy(&scheduler->staging);
    weir__free_run_cache(scheduler);
    weir__arena_cache_free(&scheduler->arena_cache);
}

bool weir__scheduler_is_idle(const weir__scheduler *scheduler) {
    if (!weir__list_empty(&scheduler->runs) || scheduler->completions.fault) return false;
    if (scheduler->wait_threads.pending_jobs || scheduler->copy_threads.pending_jobs ||
        scheduler->build_threads.pending_jobs)
        return false;
    return !weir__streams_are_busy(scheduler);
}

void weir__scheduler_trim(weir__scheduler *scheduler) {
    weir__streams_free_unused(scheduler);
    if (scheduler->free_run_count > MAX_FREE_RUNS) weir__discard_run_cache(scheduler);
}

static weir__sched_context *find_new_fault(const weir__scheduler *scheduler) {
    for (weir__sched_context *state = scheduler->context_states[0]; state; state = state->next)
        if (weir__faulted(state->context) && !state->fault_handled) return state;
    return NULL;
}

bool weir__scheduler_has_work(const weir__scheduler *scheduler) {
    return weir__has_completions(&scheduler->completions) || weir__has_runnable(scheduler) ||
           !weir__list_empty(&scheduler->retiring) || find_new_fault(scheduler);
}

/* The device will write no more counters, and touch no more memory. Other contexts finish what they have. */
static void handle_fault(weir__scheduler *scheduler, weir__sched_context *state) {
    const weir_error *error = weir__fault_error(scheduler);
    if (!scheduler->faulted) scheduler->completions.fault = true;
    scheduler->faulted = true;
    state->fault_handled = true;
    WEIR__FOR_EACH(run, &scheduler->runs, weir__run, link) {
        if (run->unretired_steps) weir__run_fail(run, error, NULL);
    }
    for (weir__sched_stream *stream = scheduler->streams; stream; stream = stream->next)
        if (stream->context_index == state->index)
            weir__timeline_advance(&stream->timeline, stream->timeline.issued);
    weir__retire_finished(scheduler);
}

void weir__scheduler_handle_faults(weir__scheduler *scheduler) {
    for (weir__sched_context *state = find_new_fault(scheduler); state; state = find_new_fault(scheduler))
        handle_fault(scheduler, state);
}

void weir__scheduler_end_turn(weir__scheduler *scheduler) {
    for (weir__sched_context *state = scheduler->context_states[0]; state; state = state->next) {
        weir__temp_allocator_retry(&state->temps);
        weir__retry_flushing_prints(state);
    }
    if (scheduler->tracer) scheduler->tracer->collect(scheduler->tracer);
}

bool weir__scheduler_start_waits(weir__scheduler *scheduler) {
    if (!weir__begin_launches(scheduler)) return true; /* it will be asked again soon */
    bool started = weir__streams_start_waits(scheduler);
    weir__finish_launches(scheduler);
    return started;
}

bool weir__scheduler_must_recheck(const weir__scheduler *scheduler) {
    if (scheduler->in_stall) return true;
    for (const weir__sched_context *state = scheduler->context_states[0]; state; state = state->next)
        if (weir__temps_are_awaited(&state->temps)) return true;
    return false;
}
