/* Making, closing and freeing a runtime. */
#include "async/sched/run.h"
#include "async/trace/trace.h"

#include <sys/timerfd.h>
#include <unistd.h>

enum { DEFAULT_HARDWARE_QUEUES = 8, DEFAULT_MAX_PENDING = 65536, MAX_COPIERS = 8 };
#define MAX_POLL_US (INT64_MAX / 1000)

void weir__runtime_free(weir_runtime *runtime) {
    weir__crew_destroy(&runtime->sleepers);
    weir__crew_destroy(&runtime->copiers);
    weir__crew_destroy(&runtime->builders);
    weir__inbox_destroy(&runtime->inbox);
    weir__trace_free(runtime->trace);
    weir__lanes_prune(runtime, true);
    weir__staging_destroy(runtime);
    weir__runs_drop_spares(runtime);
    weir__arena_cache_free(&runtime->arena_cache);
    if (runtime->ticker >= 0) close(runtime->ticker);
    free(runtime->walk.frames);
    free((void *)runtime->deadlines);
    if (runtime->options.destroy_data) runtime->options.destroy_data(runtime->options.data);
    weir__sites_free(runtime);
    weir_unref(runtime->context);
    free(runtime);
}

/* Nobody else will turn a runtime's own loop once it is released. No callbacks are left by then. */
static bool wind_down(weir__deferred_release *release) {
    weir_runtime *runtime = WEIR__CONTAINER(release, weir_runtime, wind_down);
    if (uv_run(runtime->loop, UV_RUN_NOWAIT)) return false;
    uv_loop_close(runtime->loop);
    weir__runtime_free(runtime);
    return true;
}

static void destroy(void *object) {
    weir_runtime *runtime = object;
    if (weir__forked()) return; /* its threads are the parent's */
    runtime->released = true;
    if (runtime->owns_loop) {

        if (!wind_down(&runtime->wind_down)) weir__defer_release(&runtime->wind_down, wind_down);
    } else if (!runtime->turning && weir__is_idle(runtime)) {
        if (runtime->handles) weir__detach(runtime);
        weir__runtime_free(runtime);
    }
}

/* Streams beyond the driver's queues would share them, and wait for each other unseen. */
static uint32_t hardware_queues(void) {
    const char *setting = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    long queues = setting ? strtol(setting, NULL, 10) : 0;
    return queues > 0 ? (uint32_t)WEIR__MIN(queues, WEIR__MAX_STREAMS) : DEFAULT_HARDWARE_QUEUES;
}

static weir_status settle_options(weir_runtime_options *options, weir_error *error) {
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
    if (!options->streams) options->streams = WEIR__MIN(queues, DEFAULT_HARDWARE_QUEUES);
    if (options->policy == WEIR_POLICY_SINGLE && !options->choose_stream) options->streams = 1;
    if (!options->max_pending) options->max_pending = DEFAULT_MAX_PENDING;
    return WEIR_OK;
}

static uint64_t first_poll_ns(int64_t poll_us) {
    if (poll_us == WEIR_POLL_ALWAYS) return UINT64_MAX;
    return poll_us > 0 ? (uint64_t)WEIR__MIN(poll_us, MAX_POLL_US) * 1000 : 0;
}

static void init_parts(weir_runtime *runtime) {
    weir__link *lists[] = {&runtime->runs,      &runtime->spare_runs,  &runtime->retiring,
                           &runtime->futures,   &runtime->due_futures, &runtime->due_runs,
                           &runtime->due_calls, &runtime->tasks};
    for (size_t i = 0; i < WEIR__LENGTH(lists); i++) weir__list_init(lists[i]);
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++)
        weir__list_init(&runtime->runnable[priority]);
    runtime->id = weir__new_owner_id();
    runtime->stamp = 1;
    runtime->ticker = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    long half_the_cores = sysconf(_SC_NPROCESSORS_ONLN) / 2;
    weir__inbox_init(&runtime->inbox);
    weir__crew_init(&runtime->sleepers, "weir-wait", &runtime->inbox, SIZE_MAX);
    weir__crew_init(&runtime->copiers, "weir-copy", &runtime->inbox,
                    (size_t)WEIR__MAX(WEIR__MIN(half_the_cores, MAX_COPIERS), 2));
    weir__crew_init(&runtime->builders, "weir-build", &runtime->inbox, 2);
}

static weir_status open_own_loop(weir_runtime *runtime, weir_error *error) {
    int failure = uv_loop_init(&runtime->own_loop);
    if (failure) return WEIR__FAIL(error, WEIR_ERR_NO_MEMORY, "cannot make a loop: %s", uv_strerror(failure));
    runtime->loop = &runtime->own_loop;
    runtime->owns_loop = true;
    return WEIR_OK;
}

weir_runtime *weir_runtime_new(struct uv_loop_s *loop, weir_context *context,
                               const weir_runtime_options *given, weir_error *error) {
    weir_runtime_options options;
    if (WEIR__READ_OPTIONS(weir_runtime_options, &options, given, error)) return NULL;
    bool valid = !weir__context_check(context, error) && !settle_options(&options, error);
    weir_runtime *runtime = valid ? weir__object_new(sizeof *runtime, destroy, error) : NULL;
    if (!runtime) {
        if (options.destroy_data) options.destroy_data(options.data);
        return NULL;
    }
    runtime->context = weir_ref(context);
    runtime->options = options;
    runtime->poll_ns = first_poll_ns(options.poll_us);
    runtime->loop = loop;
    init_parts(runtime);

    weir_error cause = {0};
    if (!weir__staging_init(runtime, &cause) && !weir__site_add(runtime, context, &cause) &&
        (loop || !open_own_loop(runtime, &cause)))
        return runtime;
    weir__propagate(error, &cause, NULL);
    weir_unref(runtime);
    return NULL;
}

weir_status weir__runtime_check(weir_runtime *runtime, weir_error *error) {
    if (!runtime) return WEIR__INVALID(error, "the runtime is NULL");
    weir_status status = weir__context_check(runtime->context, error);
    for (size_t i = 1; !status && i < runtime->contexts.count; i++)
        status = weir__context_check(runtime->contexts.at[i], error);
    return status;
}

weir_status weir__check_open(const weir_runtime *runtime, weir_error *error) {
    return runtime->closing ? weir__refuse_closed(error) : WEIR_OK;
}

weir_status weir__refuse_closed(weir_error *error) {
    return WEIR__FAIL(error, WEIR_ERR_CLOSED, "the runtime is closed");
}

weir_status weir_runtime_close(weir_runtime *runtime, weir_close_mode mode, void (*on_closed)(void *data),
                               void *data, weir_error *error) {
    if (!runtime || weir__forked()) return weir__runtime_check(runtime, error);
    if ((unsigned)mode > WEIR_CLOSE_CANCEL)
        return WEIR__INVALID(error, "%d is not a weir_close_mode", (int)mode);
    if (runtime->closing && on_closed) return weir__refuse_closed(error);
    if (!runtime->closing) {
        weir_status status = weir__attach(runtime, error);
        if (status) return status;
        runtime->closing = true;
        runtime->on_closed = on_closed;
        runtime->closed_data = data;
        weir_ref(runtime); /* until its handles are closed */
        weir__inbox_close(&runtime->inbox);
        weir__wake(runtime);
    }
    runtime->cancelling |= mode == WEIR_CLOSE_CANCEL;
    for (weir_future *future = WEIR__FIRST(&runtime->futures, weir_future, link);
         future && runtime->cancelling; future = WEIR__NEXT(&runtime->futures, future, weir_future, link))
        weir_future_cancel(future);
    return WEIR_OK;
}

weir_context *weir_runtime_context(const weir_runtime *runtime) {
    return runtime ? runtime->context : NULL;
}

static uint64_t total(const weir_runtime *runtime, size_t (*measure)(weir_context *, weir_memory),
                      weir_memory memory) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < runtime->contexts.count; i++) bytes += measure(runtime->contexts.at[i], memory);
    return bytes;
}

uint64_t weir_runtime_counter(const weir_runtime *runtime, weir_runtime_counter_id counter) {
    if (!runtime) return 0;
    switch (counter) {
    case WEIR_RUNTIME_DEVICE_IN_USE: return total(runtime, weir_context_in_use, WEIR_MEMORY_DEVICE);
    case WEIR_RUNTIME_DEVICE_RESERVED: return total(runtime, weir_context_reserved, WEIR_MEMORY_DEVICE);
    case WEIR_RUNTIME_PINNED_IN_USE: return total(runtime, weir_context_in_use, WEIR_MEMORY_PINNED);
    case WEIR_RUNTIME_PINNED_RESERVED: return total(runtime, weir_context_reserved, WEIR_MEMORY_PINNED);
    default:
        return (size_t)counter < WEIR__LENGTH(runtime->counters) ? atomic_load(&runtime->counters[counter])
                                                                 : 0;
    }
}
