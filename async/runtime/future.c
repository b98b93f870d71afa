/* A future goes: new, accepted, settled, called back, retired. */
#include "async/sched/run.h"

#include <string.h>

static void destroy(void *object) {
    weir_future *future = object;
    free(future->members);
    free(future);
}

/* A future that only combines others is no submission. */
static void count(const weir_future *future, weir_runtime_counter_id counter) {
    if (!future->members && !future->own)
        atomic_fetch_add_explicit(&future->runtime->counters[counter], 1, memory_order_relaxed);
}

static void leave_pending(weir_runtime *runtime) {
    atomic_fetch_sub_explicit(&runtime->counters[WEIR_RUNTIME_PENDING], 1, memory_order_relaxed);
}

static weir_status enter_pending(weir_runtime *runtime, const weir_submit_options *options,
                                 weir_error *error) {
    weir_status status = weir__runtime_check(runtime, error);
    if (status) return status;
    if ((unsigned)options->priority >= WEIR__PRIORITIES)
        return WEIR__INVALID(error, "%d is not a weir_priority", (int)options->priority);
    size_t limit = runtime->options.max_pending;
    if (atomic_fetch_add_explicit(&runtime->counters[WEIR_RUNTIME_PENDING], 1, memory_order_relaxed) < limit)
        return WEIR_OK;
    leave_pending(runtime);
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the runtime is at its limit of %zu pending submissions", limit);
}

static weir_future *new_future(weir_runtime *runtime, const weir_submit_options *given, size_t extra,
                               bool own, weir_error *error) {
    weir_submit_options options;
    if (WEIR__READ_OPTIONS(weir_submit_options, &options, given, error)) return NULL;
    weir_future *future = weir__malloc(sizeof *future + extra);
    if (!future) weir__no_memory(error);
    if (!future || (own ? weir__runtime_check(runtime, error) : enter_pending(runtime, &options, error))) {
        free(future);
        if (options.destroy_data) options.destroy_data(options.data);
        return NULL;
    }
    memset(future, 0, offsetof(weir_future, error.message) + 1);
    weir__object_init(&future->object, destroy);
    future->runtime = weir_ref(runtime);
    future->runtime_id = runtime->id;
    future->options = options;
    future->own = future->left_pending = own;
    weir_ref(options.stream);
    future->deadline = options.timeout_ms ? uv_hrtime() + options.timeout_ms * UINT64_C(1000000) : 0;
    future->deadline_index = future->winner = SIZE_MAX;
    weir__list_init(&future->link);
    weir__list_init(&future->due);
    weir__list_init(&future->watchers);
    return future;
}

weir_future *weir__future_new(weir_runtime *runtime, const weir_submit_options *options, weir_error *error) {
    return new_future(runtime, options, 0, false, error);
}

weir_future *weir__future_new_with(weir_runtime *runtime, const weir_submit_options *options, size_t extra,
                                   weir_error *error) {
    return new_future(runtime, options, extra, false, error);
}

weir_future *weir__future_new_own(weir_runtime *runtime, const weir_submit_options *options,
                                  weir_error *error) {
    return new_future(runtime, options, 0, true, error);
}

static void stop_counting(weir_future *future) {
    if (!future->left_pending) leave_pending(future->runtime);
    future->left_pending = true;
}

static void let_go(weir_future *future) {
    weir_runtime *runtime = future->runtime;
    if (future->options.destroy_data) future->options.destroy_data(future->options.data);
    future->runtime = NULL;
    weir_unref(future->options.stream);
    weir_unref(future);
    weir_unref(runtime);
}

void weir__future_refuse(weir_future *future) {
    stop_counting(future);
    let_go(future);
}

weir_status weir__future_admit(weir_future *future, weir_error *error) {
    weir_runtime *runtime = future->runtime;
    if (future->deadline && runtime->deadline_count == runtime->deadline_capacity &&
        !weir__grow((void *)&runtime->deadlines, &runtime->deadline_capacity, runtime->deadline_count + 1,
                    sizeof(weir_future *)))
        return weir__no_memory(error);
    return weir__attach(runtime, error);
}

void weir__future_accept(weir_future *future) {
    weir__list_append(&future->runtime->futures, &future->link);
    if (future->deadline) weir__deadline_add(future);
    count(future, WEIR_RUNTIME_SUBMITTED);
}

void weir__future_settle(weir_future *future) {
    if (future->settled) return;
    future->settled = true;
    weir__deadline_remove(future);
    weir__list_append(&future->runtime->due_futures, &future->due);
}

bool weir__future_fail(weir_future *future, const weir_error *error, const char *label) {
    if (future->settled || future->error.status) return false;
    weir__propagate(&future->error, error, label);
    weir__deadline_remove(future);
    if (future->withdraw) future->withdraw(future);
    if (future->run)
        weir__run_stop(future->run);
    else
        weir__future_settle(future);
    return true;
}

void weir__future_call_back(weir_future *future) {
    future->called_back = true;
    count(future, future->error.status ? WEIR_RUNTIME_FAILED : WEIR_RUNTIME_COMPLETED);
    /* A callback that submits the next request must find room for it. */
    if (!future->run || !future->run->unretired) stop_counting(future);
    const weir_submit_options *options = &future->options;
    if (options->on_done)
        options->on_done(future, future->error.status ? &future->error : NULL, options->data);
    weir__release_members(future);
    weir__tell_watchers(future);
}

void weir__future_retire(weir_future *future) {
    weir__list_remove(&future->link);
    stop_counting(future);
    if (future->options.on_retired) future->options.on_retired(future->options.data);
    let_go(future);
}

weir_status weir_future_status(const weir_future *future, weir_error *error) {
    if (!future) return WEIR__INVALID(error, "the future is NULL");
    if (!future->called_back) return WEIR_PENDING;
    return future->error.status ? weir__propagate(error, &future->error, NULL) : WEIR_OK;
}

bool weir_future_cancel(weir_future *future) {
    static const weir_error cancelled = {WEIR_ERR_CANCELLED, 0, "the submission was cancelled"};
    if (!future || !weir__future_fail(future, &cancelled, NULL)) return false;
    weir__wake(future->runtime);
    return true;
}
