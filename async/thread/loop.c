/* The runtime's place on a libuv loop. It has handles there only while it has work, so an idle runtime lets
 * uv_run() return, and can be released after the loop is gone. */
#include "async/sched/run.h"

#include <sys/timerfd.h>
#include <unistd.h>

typedef struct weir__handles {
    uv_idle_t poll;
    uv_async_t wake;
    uv_timer_t timer;
    uv_poll_t tick;
    bool has_tick, ticking; /* it costs system calls, so it is added only when first needed */
    int open;
    weir_runtime *closed; /* a reference, if these are the last handles of a runtime that is being closed */
} handles;

static void on_handle_closed(uv_handle_t *handle) {
    handles *all = handle->data;
    if (--all->open) return;
    weir_runtime *runtime = all->closed;
    free(all);
    if (runtime && runtime->on_closed) runtime->on_closed(runtime->closed_data);
    weir_unref(runtime);
}

static void on_tick(uv_poll_t *handle, int status, int events);

/* Returns whether the ticker is running. */
static bool set_ticking(weir_runtime *runtime, bool wanted) {
    handles *all = runtime->handles;
    if (all->ticking == wanted || runtime->ticker < 0) return all->ticking;
    if (!all->has_tick) {
        if (uv_poll_init(runtime->loop, &all->tick, runtime->ticker)) return false;
        all->has_tick = true;
        all->tick.data = runtime;
        uv_poll_start(&all->tick, UV_READABLE, on_tick);
    }
    struct timespec period = {.tv_nsec = wanted ? WEIR__NAP_NS : 0};
    if (timerfd_settime(runtime->ticker, 0, &(struct itimerspec){period, period}, NULL) == 0)
        all->ticking = wanted;
    return all->ticking;
}

void weir__detach(weir_runtime *runtime) {
    set_ticking(runtime, false);
    handles *all = runtime->handles;
    runtime->handles = NULL;
    if (runtime->closing && !runtime->closed) all->closed = runtime;
    runtime->closed = runtime->closing;
    uv_handle_t *each[] = {(uv_handle_t *)&all->poll, (uv_handle_t *)&all->wake, (uv_handle_t *)&all->timer,
                           (uv_handle_t *)&all->tick};
    for (size_t i = 0; i < WEIR__LENGTH(each) - !all->has_tick; i++) {
        each[i]->data = all;
        all->open++;
        uv_close(each[i], on_handle_closed);
    }
    weir__lanes_prune(runtime, false);
    weir__runs_drop_spares(runtime);
}

static void on_poll(uv_idle_t *handle);
static void on_timer(uv_timer_t *handle);

static void take_turn(weir_runtime *runtime) {
    if (runtime->turning) return; /* a callback is running the loop itself */
    uint64_t rest = weir__turn(runtime);
    if (rest == WEIR__IDLE) {
        weir__detach(runtime);
        if (runtime->released && !runtime->owns_loop) weir__runtime_free(runtime);
    } else if (rest == 0) {
        uv_idle_start(&runtime->handles->poll, on_poll);
    } else {
        uv_idle_stop(&runtime->handles->poll);
        /* The first time, libuv has yet to add the ticker to its descriptor, so the timer stands in. */
        bool was_watched = runtime->handles->has_tick;
        if (set_ticking(runtime, rest <= WEIR__NAP_NS) && was_watched) return;
        uv_update_time(runtime->loop); /* timers count from the loop's cached time */
        uv_timer_start(&runtime->handles->timer, on_timer, (rest + 999999) / 1000000, 0);
    }
}

static void on_poll(uv_idle_t *handle) {
    take_turn(handle->data);
}

static void on_wake(uv_async_t *handle) {
    take_turn(handle->data);
}

static void on_timer(uv_timer_t *handle) {
    take_turn(handle->data);
}

static void on_tick(uv_poll_t *handle, int status, int events) {
    (void)status, (void)events;
    weir_runtime *runtime = handle->data;
    uint64_t ticks;
    if (read(runtime->ticker, &ticks, sizeof ticks) <= 0) return;
    if (uv_is_active((uv_handle_t *)&runtime->handles->poll))
        set_ticking(runtime, false); /* it is polling anyway, and ticks would only interrupt it */
    else
        take_turn(runtime);
}

weir_status weir__attach(weir_runtime *runtime, weir_error *error) {
    if (runtime->handles) return WEIR_OK;
    handles *all = weir__malloc(sizeof *all);
    if (!all) return weir__no_memory(error);
    int failure = uv_async_init(runtime->loop, &all->wake, on_wake);
    if (failure) {
        free(all);
        return WEIR__FAIL(error, WEIR_ERR_NO_MEMORY, "cannot add a handle to the loop: %s",
                          uv_strerror(failure));
    }
    uv_idle_init(runtime->loop, &all->poll);
    uv_timer_init(runtime->loop, &all->timer);
    all->poll.data = all->wake.data = all->timer.data = runtime;
    all->has_tick = all->ticking = false;
    all->open = 0;
    all->closed = NULL;
    runtime->handles = all;
    runtime->inbox.wake = &all->wake;
    weir__wake(runtime);
    return WEIR_OK;
}

void weir__wake(weir_runtime *runtime) {
    if (uv_is_active((uv_handle_t *)&runtime->handles->poll)) return;
    uv_idle_start(&runtime->handles->poll, on_poll);
    /* The program's own loop may be about to sleep on the descriptor, with no time limit. */
    if (runtime->fd_watched && !runtime->dispatching) uv_async_send(&runtime->handles->wake);
}

weir_status weir__check_may_block(const weir_runtime *runtime, weir_error *error) {
    if (!runtime->turning && !runtime->scheduling) return WEIR_OK;
    return WEIR__INVALID(error, "a callback cannot wait for its own runtime: submit with a callback instead");
}

weir_status weir_future_wait(weir_future *future, weir_error *error) {
    if (!future || future->called_back) return weir_future_status(future, error);
    weir_status status = weir__check_may_block(future->runtime, error);
    if (!status && weir__forked()) status = weir__context_check(future->runtime->context, error);
    if (status) return status;

    WEIR_AUTO weir_future *kept = weir_ref(future); /* a callback may release the caller's */
    WEIR_AUTO weir_runtime *runtime = weir_ref(future->runtime);
    /* It goes on to the end of the deliveries, so that the run has let go of its buffers and its data. */
    while (!kept->called_back || (kept->runtime && weir__has_deliveries(runtime))) {
        uint64_t rest = weir__turn(runtime);
        if (rest && !kept->called_back) weir__inbox_wait(&runtime->inbox, rest);
    }
    weir__wake(runtime);
    if (runtime->owns_loop && runtime->loop->active_reqs.count) weir_runtime_dispatch(runtime);
    return weir_future_status(kept, error);
}

int weir_runtime_dispatch(weir_runtime *runtime) {
    if (!runtime || !runtime->owns_loop) return -1;
    if (runtime->dispatching || runtime->turning) return 0;
    WEIR_AUTO weir_runtime *kept = weir_ref(runtime);
    kept->dispatching = true;
    bool alive = uv_run(kept->loop, UV_RUN_NOWAIT);
    kept->dispatching = false;
    uv_update_time(kept->loop);
    return alive ? uv_backend_timeout(kept->loop) : -1;
}

static void do_nothing(uv_idle_t *handle) {
    (void)handle;
}

int weir_runtime_fd(weir_runtime *runtime) {
    if (!runtime || !runtime->owns_loop) return -1;
    WEIR_AUTO weir_runtime *kept = weir_ref(runtime); /* a callback may release the caller's */
    if (!kept->fd_watched && !runtime->dispatching && !runtime->turning) {
        /* libuv adds its wake-up to the descriptor only when a live loop first polls. */
        uv_idle_t alive;
        uv_idle_init(runtime->loop, &alive);
        uv_idle_start(&alive, do_nothing);
        weir_runtime_dispatch(runtime);
        uv_close((uv_handle_t *)&alive, NULL);
        weir_runtime_dispatch(runtime);
    }
    runtime->fd_watched = true;
    if (runtime->handles) uv_async_send(&runtime->handles->wake);
    return uv_backend_fd(runtime->loop);
}
