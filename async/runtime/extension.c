#include "async/runtime/extension.h"

#include "async/runtime/submit.h"
#include "async/sched/run_queue.h"

weir__plan *weir__runtime_plan(const weir_runtime *runtime, weir__plan_purpose purpose,
                               const weir_device_op *op, weir_error *error) {
    return weir__plan_new(purpose, &runtime->scheduler.contexts, runtime->scheduler.runtime_id, op, error);
}

const weir__context_list *weir__runtime_contexts(const weir_runtime *runtime) {
    return &runtime->scheduler.contexts;
}

const weir_runtime_options *weir__runtime_options(const weir_runtime *runtime) {
    return &runtime->options;
}

void weir__runtime_set_plan_hook(weir_runtime *runtime, weir__plan_hook *hook) {
    WEIR__ASSERT(!runtime->scheduler.plan_hook);
    runtime->scheduler.plan_hook = hook;
}

cu_address weir__runtime_take_staging(weir_runtime *runtime, size_t bytes) {
    return weir__staging_try_take(&runtime->scheduler.staging, bytes);
}

void weir__runtime_give_staging(weir_runtime *runtime, size_t bytes, cu_address block) {
    weir__staging_give(&runtime->scheduler.staging, bytes, block);
}

size_t weir__runtime_streams(const weir_runtime *runtime, size_t context_index, cu_stream *streams) {
    _Static_assert(WEIR__MAX_POOLED_STREAMS >= WEIR__PRIORITIES * WEIR__MAX_STREAMS, "");
    const weir__stream_pool *pools = runtime->scheduler.context_states[context_index]->pools;
    size_t count = 0;
    for (const weir__stream_pool *pool = pools; pool < pools + WEIR__PRIORITIES; pool++)
        for (size_t i = 0; i < pool->count; i++) streams[count++] = pool->streams[i]->timeline.raw;
    return count;
}

bool weir__runtime_start_job(weir_runtime *runtime, weir__job *job) {
    return weir__thread_pool_try_submit(&runtime->scheduler.build_threads, job);
}

weir_future *weir__request_new(weir_runtime *runtime, const weir_submit_options *options, size_t state_bytes,
                               weir_error *error) {
    return weir__future_new(runtime, WEIR__SUBMISSION, options, state_bytes, error);
}

void *weir__request_state(weir_future *request) {
    return weir__future_state(request);
}

const weir_submit_options *weir__request_options(const weir_future *request) {
    return &request->options;
}

weir_status weir__request_accept(weir_future *request, void (*on_failure)(weir_future *request),
                                 weir_error *error) {
    weir_status status = weir__future_prepare(request, error);
    if (status) return status;
    request->on_failure = on_failure;
    weir__future_accept(weir_ref(request));
    weir_runtime *runtime = request->runtime;
    /* The loop may be asleep until after this timeout. */
    if (weir__timeout_heap_first(&runtime->delivery.timeouts) == &request->timeout)
        weir__loop_wake(&runtime->loop);
    return WEIR_OK;
}

void weir__request_refuse(weir_future *request) {
    weir__future_refuse(request);
}

void weir__request_complete(weir_future *request, const weir_error *error) {
    WEIR__ASSERT(request->runtime->poller.in_turn);
    if (error)
        weir__future_fail(request, error);
    else
        weir__future_settle(request);
}

weir__thread_pool *weir__runtime_copy_threads(weir_runtime *runtime) {
    return &runtime->scheduler.copy_threads;
}

void weir__runtime_start_timer(weir_runtime *runtime, weir__timer *timer, uint64_t due) {
    weir__timer_start(&runtime->poller.timers, timer, due);
    weir__loop_wake(&runtime->loop);
}

weir_status weir__submit_internal(weir_runtime *runtime, weir_device_op *op, bool skips_graph_cache,
                                  const weir_submit_options *options, weir_error *error) {
    WEIR__ASSERT(runtime->poller.in_turn);
    weir_future *future = weir__future_new(runtime, WEIR__INTERNAL, options, 0, error);
    if (!future) {
        weir_unref(op);
        return error->status;
    }
    future->skips_graph_cache = skips_graph_cache;
    weir_status status = weir__start_run(future, op, error);
    if (status)
        weir__future_refuse(future);
    else
        weir__future_accept(future);
    weir__schedule(&runtime->scheduler);
    return status;
}
