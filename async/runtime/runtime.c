/* A runtime's life cycle: making it, adding contexts, closing it and freeing it. */
#include "async/runtime/check.h"
#include "async/runtime/extension.h"
#include "async/runtime/future.h"
#include "async/runtime/poller.h"
#include "async/sched/scheduler.h"
#include "core/base/options.h"

enum { DEFAULT_HARDWARE_QUEUES = 8, DEFAULT_MAX_PENDING = 65536 };

static void free_runtime(weir_runtime *runtime) {
    weir__plan_hook *hook = runtime->scheduler.plan_hook;
    if (hook) hook->destroy(hook);
    weir__scheduler_destroy(&runtime->scheduler);
    weir__delivery_destroy(&runtime->delivery);
    weir__loop_destroy(&runtime->loop);
    if (runtime->options.destroy_data) runtime->options.destroy_data(runtime->options.data);
    weir__scheduler_release_contexts(&runtime->scheduler);
    weir_unref(runtime->context);
    free(runtime);
}

static void finish_close(void *data) {
    weir_runtime *runtime = data;
    if (runtime->lifecycle.on_closed) runtime->lifecycle.on_closed(runtime->lifecycle.closed_data);
    weir_unref(runtime);
}

/* Takes an idle runtime off the loop. The first time after a close, that completes the close. */
static void detach(weir_runtime *runtime) {
    weir__lifecycle *lifecycle = &runtime->lifecycle;
    bool completes_close = lifecycle->closing && !lifecycle->closed;
    lifecycle->closed = lifecycle->closing;
    weir__loop_detach(&runtime->loop, completes_close ? finish_close : NULL, runtime);
    weir__scheduler_trim(&runtime->scheduler);
}

static void on_turn(weir__loop *loop) {
    weir_runtime *runtime = WEIR__CONTAINER(loop, weir_runtime, loop);
    if (weir__runtime_is_busy(runtime)) return; /* the program's function is running the loop itself */
    uint64_t sleep_ns = weir__take_turn(runtime);
    if (sleep_ns != WEIR__IDLE) {
        weir__loop_sleep(loop, sleep_ns);
        return;
    }
    detach(runtime);
    if (runtime->lifecycle.released && !loop->owns_uv) free_runtime(runtime);
}

/* Nobody else will run a runtime's own loop once it is released. No callbacks are left by then. */
static bool try_free_with_own_loop(weir__deferred_release *release) {
    weir_runtime *runtime = WEIR__CONTAINER(release, weir_runtime, lifecycle.release);
    if (!weir__loop_try_close_own(&runtime->loop)) return false;
    free_runtime(runtime);
    return true;
}

/* A runtime that still has work on the program's loop is freed by its last turn. */
static void destroy(void *object) {
    weir_runtime *runtime = object;
    if (weir__forked()) return; /* its threads are the parent's */
    runtime->lifecycle.released = true;
    if (runtime->loop.owns_uv) {
        if (!try_free_with_own_loop(&runtime->lifecycle.release))
            weir__defer_release(&runtime->lifecycle.release, try_free_with_own_loop);
    } else if (!runtime->poller.in_turn && weir__runtime_is_idle(runtime)) {
        if (weir__loop_is_attached(&runtime->loop)) detach(runtime);
        free_runtime(runtime);
    }
}

/* Streams beyond the driver's queues would share them, and wait for each other unseen. */
static uint32_t hardware_queues(void) {
    const char *setting = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    long queues = setting ? strtol(setting, NULL, 10) : 0;
    return queues > 0 ? (uint32_t)WEIR__MIN(queues, WEIR__MAX_STREAMS) : DEFAULT_HARDWARE_QUEUES;
}

static weir_status complete_options(weir_runtime_options *options, weir_error *error) {
    uint32_t queues = hardware_queues();
    if (options->streams > queues)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT,
                          "%u streams are past the limit of %u, the driver's hardware queues "
                          "(CUDA_DEVICE_MAX_CONNECTIONS raises it, up to 32)",
                          options->streams, queues);
    if ((unsigned)options->policy > WEIR_POLICY_SINGLE)
        return WEIR__INVALID(error, "%d is not a weir_policy", (int)options->policy);
    if (options->poll_us < WEIR_POLL_ALWAYS)
        return WEIR__INVALID(error, "poll_us is negative, but neither WEIR_POLL_NEVER nor WEIR_POLL_ALWAYS");
    if (options->graph_cache_entries < WEIR_GRAPH_CACHE_OFF)
        return WEIR__INVALID(error, "graph_cache_entries is negative, but not WEIR_GRAPH_CACHE_OFF");
    if (!options->streams) options->streams = WEIR__MIN(queues, DEFAULT_HARDWARE_QUEUES);
    if (options->policy == WEIR_POLICY_SINGLE && !options->choose_stream) options->streams = 1;
    if (!options->max_pending) options->max_pending = DEFAULT_MAX_PENDING;
    return WEIR_OK;
}

weir_runtime *weir__runtime_new(struct uv_loop_s *loop, weir_context *context,
                                const weir_runtime_options *given, weir_error *error) {
    weir_runtime_options options;
    if (WEIR__READ_OPTIONS(weir_runtime_options, &options, given, error)) return NULL;
    bool valid = !weir__context_check(context, error) && !complete_options(&options, error);
    weir_runtime *runtime = valid ? weir__object_new(sizeof *runtime, destroy, error) : NULL;
    if (!runtime) {
        if (options.destroy_data) options.destroy_data(options.data);
        return NULL;
    }
    runtime->context = weir_ref(context);
    runtime->options = options;
    weir__loop_init(&runtime->loop, loop, on_turn);
    weir__delivery_init(&runtime->delivery);
    weir__poller_init(&runtime->poller, options.poll_us);

    weir_error cause = {0};
    weir_status status =
        weir__scheduler_init(&runtime->scheduler, context, &runtime->options, &runtime->loop, &cause);
    if (!status && !loop) status = weir__loop_open_own(&runtime->loop, &cause);
    if (!status) return runtime;
    weir__propagate(error, &cause, NULL);
    weir_unref(runtime);
    return NULL;
}

static weir_status check_new_context(const weir_runtime *runtime, weir_context *context, weir_error *error) {
    if (weir__runtime_check(runtime, error) || weir__runtime_check_open(runtime, error) ||
        weir__context_check(context, error))
        return error->status;
    const weir__scheduler *scheduler = &runtime->scheduler;
    if (context->driver != runtime->context->driver)
        return WEIR__INVALID(error, "a CUDA device and the CPU device cannot share a runtime");
    if (weir__context_index(&scheduler->contexts, context) >= 0)
        return WEIR__INVALID(error, "the runtime has this context already");
    if (scheduler->contexts.count == WEIR__MAX_CONTEXTS)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the runtime is at its limit of %d contexts",
                          WEIR__MAX_CONTEXTS);
    if (scheduler->tracing)
        return WEIR__FAIL(error, WEIR_ERR_BUSY, "a context cannot be added while a trace is on");
    if (scheduler->scheduling)
        return WEIR__INVALID(error, "a context cannot be added while a step is being issued");
    return WEIR_OK;
}

weir_status weir_runtime_add_context(weir_runtime *runtime, weir_context *context, weir_error *error) {
    weir_error cause = {0};
    if (check_new_context(runtime, context, &cause) ||
        weir__scheduler_add_context(&runtime->scheduler, context, &cause))
        return weir__propagate(error, &cause, NULL);
    weir__plan_hook *hook = runtime->scheduler.plan_hook;
    if (hook) hook->add_context(hook, context, runtime->scheduler.contexts.count - 1);
    return WEIR_OK;
}

weir_status weir_runtime_close(weir_runtime *runtime, weir_close_mode mode, void (*on_closed)(void *data),
                               void *data, weir_error *error) {
    if (!runtime || weir__forked()) return weir__runtime_check(runtime, error);
    if ((unsigned)mode > WEIR_CLOSE_CANCEL)
        return WEIR__INVALID(error, "%d is not a weir_close_mode", (int)mode);
    weir__lifecycle *lifecycle = &runtime->lifecycle;
    if (lifecycle->closing && on_closed) return weir__refuse_closed(error);
    if (!lifecycle->closing) {
        weir_status status = weir__loop_attach(&runtime->loop, error);
        if (status) return status;
        lifecycle->closing = true;
        lifecycle->on_closed = on_closed;
        lifecycle->closed_data = data;
        weir_ref(runtime); /* until finish_close() */
        weir__inbox_close(&runtime->loop.inbox);
        weir__loop_wake(&runtime->loop);
    }
    if (mode == WEIR_CLOSE_CANCEL) lifecycle->cancelling = true;
    if (!lifecycle->cancelling) return WEIR_OK;
    WEIR__FOR_EACH(future, &runtime->delivery.futures, weir_future, link) {
        weir_future_cancel(future);
    }
    return WEIR_OK;
}

weir_context *weir_runtime_context(const weir_runtime *runtime) {
    return runtime ? runtime->context : NULL;
}

static uint64_t sum_over_contexts(const weir_runtime *runtime, size_t (*measure)(weir_context *, weir_memory),
                                  weir_memory memory) {
    const weir__context_list *contexts = &runtime->scheduler.contexts;
    uint64_t bytes = 0;
    for (size_t i = 0; i < contexts->count; i++) bytes += measure(contexts->at[i], memory);
    return bytes;
}

uint64_t weir_runtime_counter(const weir_runtime *runtime, weir_runtime_counter_id counter) {
    if (!runtime) return 0;
    const weir__plan_hook *hook = runtime->scheduler.plan_hook;
    switch (counter) {
    case WEIR_RUNTIME_DEVICE_IN_USE:
        return sum_over_contexts(runtime, weir_context_in_use, WEIR_MEMORY_DEVICE);
    case WEIR_RUNTIME_DEVICE_RESERVED:
        return sum_over_contexts(runtime, weir_context_reserved, WEIR_MEMORY_DEVICE);
    case WEIR_RUNTIME_PINNED_IN_USE:
        return sum_over_contexts(runtime, weir_context_in_use, WEIR_MEMORY_PINNED);
    case WEIR_RUNTIME_PINNED_RESERVED:
        return sum_over_contexts(runtime, weir_context_reserved, WEIR_MEMORY_PINNED);
    default:
        if ((size_t)counter < WEIR__LENGTH(runtime->delivery.counters))
            return atomic_load(&runtime->delivery.counters[counter]);
        return hook ? hook->counter(hook, counter) : 0;
    }
}
