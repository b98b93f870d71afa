/* The calls with which the program runs turns itself: blocking waits, and dispatch for a runtime with no
 * loop. */
#include "async/runtime/future.h"
#include "async/runtime/poller.h"

int weir_runtime_dispatch(weir_runtime *runtime) {
    if (!runtime || !runtime->loop.owns_uv) return -1;
    if (runtime->loop.dispatching || weir__runtime_is_busy(runtime)) return 0;
    WEIR_AUTO weir_runtime *kept = weir_ref(runtime); /* a callback may release the caller's */
    return weir__loop_dispatch(&kept->loop);
}

int weir_runtime_fd(weir_runtime *runtime) {
    if (!runtime || !runtime->loop.owns_uv) return -1;
    WEIR_AUTO weir_runtime *kept = weir_ref(runtime); /* a callback may release the caller's */
    return weir__loop_watch_fd(&kept->loop, !kept->loop.dispatching && !weir__runtime_is_busy(kept));
}

static weir_status check_may_block(const weir_runtime *runtime, weir_error *error) {
    if (!weir__runtime_is_busy(runtime)) return WEIR_OK;
    return WEIR__INVALID(error, "a callback cannot wait for its own runtime: submit with a callback instead");
}

/* After the callback, the completion queue is emptied too, so that the run lets go of its buffers and its
 * data. */
static bool must_keep_waiting(const weir_future *future) {
    if (!future->called_back) return true;
    return future->runtime && weir__has_completions(&future->runtime->scheduler.completions);
}

weir_status weir_future_wait(weir_future *future, weir_error *error) {
    if (!future || future->called_back) return weir_future_status(future, error);
    weir_status status = check_may_block(future->runtime, error);
    if (!status) status = weir__check_fork(error);
    if (status) return status;

    WEIR_AUTO weir_future *kept = weir_ref(future); /* a callback may release the caller's */
    WEIR_AUTO weir_runtime *runtime = weir_ref(future->runtime);
    while (must_keep_waiting(kept)) {
        uint64_t sleep_ns = weir__take_turn(runtime);
        if (sleep_ns && !kept->called_back) weir__inbox_wait(&runtime->loop.inbox, sleep_ns);
    }
    weir__loop_wake(&runtime->loop);
    /* libuv frees the requests of its thread pool only when its loop runs. */
    if (runtime->loop.owns_uv && runtime->loop.uv->active_reqs.count) weir_runtime_dispatch(runtime);
    return weir_future_status(kept, error);
}

weir_status weir_sync(weir_runtime *runtime, weir_device_op *op, weir_error *error) {
    WEIR__LOCAL_ERROR(cause);
    if (runtime && check_may_block(runtime, &cause)) {
        weir_unref(op);
    } else {
        WEIR_AUTO weir_future *future = weir_submit(runtime, op, NULL, &cause);
        if (future) weir_future_wait(future, &cause);
    }
    return cause.status ? weir__propagate(error, &cause, NULL) : WEIR_OK;
}
