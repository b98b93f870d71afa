#include "async/runtime/future.h"

#include "async/runtime/check.h"
#include "async/sched/stop.h"
#include "core/base/options.h"

#include <string.h>

#define NS_PER_MS UINT64_C(1000000)

void weir__delivery_init(weir__delivery *delivery) {
    weir__list_init(&delivery->futures);
}

void weir__delivery_destroy(weir__delivery *delivery) {
    WEIR__ASSERT(weir__list_empty(&delivery->futures) && !delivery->counters[WEIR_RUNTIME_PENDING]);
    weir__timeout_heap_free(&delivery->timeouts);
}

static void destroy(void *object) {
    weir_future *future = object;
    WEIR__ASSERT(!future->runtime);
    free(future->combination);
    free(future);
}

static void count(const weir_future *future, weir_runtime_counter_id counter) {
    if (future->kind == WEIR__SUBMISSION) weir__count_up(&future->runtime->delivery.counters[counter], 1);
}

static void decrement_pending(weir_runtime *runtime) {
    atomic_fetch_sub_explicit(&runtime->delivery.counters[WEIR_RUNTIME_PENDING], 1, memory_order_relaxed);
}

static weir_status increment_pending(weir_runtime *runtime, weir_error *error) {
    size_t limit = runtime->options.max_pending;
    uint64_t before =
        atomic_fetch_add_explicit(&runtime->delivery.counters[WEIR_RUNTIME_PENDING], 1, memory_order_relaxed);
    if (before < limit) return WEIR_OK;
    decrement_pending(runtime);
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the runtime is at its limit of %zu pending submissions", limit);
}

static weir_status check_and_count(weir_runtime *runtime, weir__future_kind kind,
                                   const weir_submit_options *options, weir_error *error) {
    weir_status status = weir__runtime_check(runtime, error);
    if (status) return status;
    if ((unsigned)options->priority >= WEIR__PRIORITIES)
        return WEIR__INVALID(error, "%d is not a weir_priority", (int)options->priority);
    return kind == WEIR__INTERNAL ? WEIR_OK : increment_pending(runtime, error);
}

weir_future *weir__future_new(weir_runtime *runtime, weir__future_kind kind, const weir_submit_options *given,
                              size_t state_bytes, weir_error *error) {
    weir_submit_options options;
    if (WEIR__READ_OPTIONS(weir_submit_options, &options, given, error)) return NULL;
    weir_future *future = weir__malloc(sizeof *future + state_bytes);
    weir_status status = future ? check_and_count(runtime, kind, &options, error) : weir__no_memory(error);
    if (status) {
        free(future);
        if (options.destroy_data) options.destroy_data(options.data);
        return NULL;
    }
    memset(future, 0, offsetof(weir_future, error.message) + 1);
    weir__object_init(&future->object, destroy);
    future->runtime = weir_ref(runtime);
    future->runtime_id = runtime->scheduler.runtime_id;
    future->options = options;
    future->kind = kind;
    future->counted_as_pending = kind != WEIR__INTERNAL;
    weir_ref(options.stream);
    if (options.timeout_ms) future->timeout.deadline = uv_hrtime() + options.timeout_ms * NS_PER_MS;
    future->timeout.index = WEIR__NOT_IN_HEAP;
    weir__list_init(&future->link);
    weir__list_init(&future->completion_link);
    weir__list_init(&future->combinations);
    return future;
}

static void stop_counting(weir_future *future) {
    if (future->counted_as_pending) decrement_pending(future->runtime);
    future->counted_as_pending = false;
}

static void release(weir_future *future) {
    weir_runtime *runtime = future->runtime;
    if (future->options.destroy_data) future->options.destroy_data(future->options.data);
    future->runtime = NULL;
    weir_unref(future->options.stream);
    weir_unref(future);
    weir_unref(runtime);
}

void weir__future_refuse(weir_future *future) {
    WEIR__ASSERT(!weir__is_linked(&future->link) && !future->run);
    stop_counting(future);
    release(future);
}

weir_status weir__future_prepare(weir_future *future, weir_error *error) {
    weir_runtime *runtime = future->runtime;
    if (future->timeout.deadline && !weir__timeout_heap_reserve(&runtime->delivery.timeouts))
        return weir__no_memory(error);
    return weir__loop_attach(&runtime->loop, error);
}

void weir__future_accept(weir_future *future) {
    WEIR__ASSERT(weir__loop_is_attached(&future->runtime->loop));
    weir__delivery *delivery = &future->runtime->delivery;
    weir__list_append(&delivery->futures, &future->link);
    if (future->timeout.deadline) weir__timeout_heap_add(&delivery->timeouts, &future->timeout);
    count(future, WEIR_RUNTIME_SUBMITTED);
}

static void cancel_timeout(weir_future *future) {
    weir__timeout_heap_remove(&future->runtime->delivery.timeouts, &future->timeout);
}

void weir__future_settle(weir_future *future) {
    if (future->settled) return;
    WEIR__ASSERT(weir__is_linked(&future->link));
    future->settled = true;
    cancel_timeout(future);
    weir__list_append(&future->runtime->scheduler.completions.futures, &future->completion_link);
}

bool weir__future_fail(weir_future *future, const weir_error *error) {
    if (future->settled || future->error.status) return false;
    weir__propagate(&future->error, error, NULL);
    cancel_timeout(future);
    if (future->on_failure) future->on_failure(future);
    if (future->run)
        weir__run_stop(future->run);
    else
        weir__future_settle(future);
    return true;
}

void weir__future_call_back(weir_future *future) {
    WEIR__ASSERT(future->settled && !future->called_back);
    future->called_back = true;
    count(future, future->error.status ? WEIR_RUNTIME_FAILED : WEIR_RUNTIME_COMPLETED);
    /* A callback that submits the next request must find room for it. */
    if (!future->run || !future->run->unretired_steps) stop_counting(future);
    const weir_submit_options *options = &future->options;
    if (options->on_done)
        options->on_done(future, future->error.status ? &future->error : NULL, options->data);
}

void weir__future_retire(weir_future *future) {
    WEIR__ASSERT(future->called_back && !future->run);
    weir__list_remove(&future->link);
    stop_counting(future);
    if (future->options.on_retired) future->options.on_retired(future->options.data);
    release(future);
}

bool weir__expire_timeouts(weir__delivery *delivery, uint64_t now) {
    for (bool any = false;; any = true) {
        weir__timeout *first = weir__timeout_heap_first(&delivery->timeouts);
        if (!first || first->deadline > now) return any;
        weir_future *future = WEIR__CONTAINER(first, weir_future, timeout);
        cancel_timeout(future); /* its run may have failed already, and then the next call does nothing */
        weir_error error = {0};
        weir_fail(&error, WEIR_ERR_TIMEOUT, "the submission timed out after %u ms",
                  future->options.timeout_ms);
        weir__future_fail(future, &error);
    }
}

weir_status weir_future_status(const weir_future *future, weir_error *error) {
    if (!future) return WEIR__INVALID(error, "the future is NULL");
    if (!future->called_back) return WEIR_PENDING;
    return future->error.status ? weir__propagate(error, &future->error, NULL) : WEIR_OK;
}

bool weir_future_cancel(weir_future *future) {
    static const weir_error cancelled = {WEIR_ERR_CANCELLED, 0, "the submission was cancelled"};
    if (!future || !weir__future_fail(future, &cancelled)) return false;
    weir__loop_wake(&future->runtime->loop);
    return true;
}
