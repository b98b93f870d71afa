#include "async/thread/loop.h"

#include "core/base/error.h"
#include "core/base/heap.h"

#include <sys/timerfd.h>
#include <unistd.h>

enum { NS_PER_MS = 1000000 };

/* They are apart from the loop, because libuv needs them until they have closed. */
typedef struct weir__loop_handles {
    uv_idle_t poll;
    uv_async_t wake;
    uv_timer_t timer;
    uv_poll_t tick;
    bool has_tick;    /* it costs system calls, so it is added only when first needed */
    uint64_t tick_ns; /* its period, or 0 */
    int closing_count;
    void (*on_closed)(void *data);
    void *closed_data;
} loop_handles;

void weir__loop_init(weir__loop *loop, uv_loop_t *uv, void (*on_turn)(weir__loop *loop)) {
    loop->uv = uv;
    loop->on_turn = on_turn;
    loop->tick_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    weir__inbox_init(&loop->inbox);
}

weir_status weir__loop_open_own(weir__loop *loop, weir_error *error) {
    int failure = uv_loop_init(&loop->own_uv);
    if (failure) return WEIR__FAIL(error, WEIR_ERR_NO_MEMORY, "cannot make a loop: %s", uv_strerror(failure));
    loop->uv = &loop->own_uv;
    loop->owns_uv = true;
    return WEIR_OK;
}

bool weir__loop_try_close_own(weir__loop *loop) {
    if (uv_run(loop->uv, UV_RUN_NOWAIT)) return false;
    uv_loop_close(loop->uv);
    return true;
}

void weir__loop_destroy(weir__loop *loop) {
    WEIR__ASSERT(!weir__loop_is_attached(loop));
    weir__inbox_destroy(&loop->inbox);
    if (loop->tick_fd >= 0) close(loop->tick_fd);
}

static void on_poll(uv_idle_t *handle) {
    weir__loop *loop = handle->data;
    loop->on_turn(loop);
}

static void on_wake(uv_async_t *handle) {
    weir__loop *loop = handle->data;
    loop->on_turn(loop);
}

static void on_timer(uv_timer_t *handle) {
    weir__loop *loop = handle->data;
    loop->on_turn(loop);
}

static bool is_polling(const weir__loop *loop) {
    return uv_is_active((const uv_handle_t *)&loop->handles->poll);
}

static void on_tick(uv_poll_t *handle, int status, int events);

/* If it fails, `tick_ns` stays as it was. */
static void set_ticking(weir__loop *loop, uint64_t period_ns) {
    loop_handles *handles = loop->handles;
    if (handles->tick_ns == period_ns || loop->tick_fd < 0) return;
    if (!handles->has_tick) {
        if (uv_poll_init(loop->uv, &handles->tick, loop->tick_fd)) return;
        handles->has_tick = true;
        handles->tick.data = loop;
        uv_poll_start(&handles->tick, UV_READABLE, on_tick);
    }
    struct timespec period = {.tv_nsec = (long)period_ns};
    if (timerfd_settime(loop->tick_fd, 0, &(struct itimerspec){period, period}, NULL) == 0)
        handles->tick_ns = period_ns;
}

static void on_tick(uv_poll_t *handle, int status, int events) {
    (void)status, (void)events;
    weir__loop *loop = handle->data;
    uint64_t ticks;
    if (read(loop->tick_fd, &ticks, sizeof ticks) <= 0) return;
    if (is_polling(loop))
        set_ticking(loop, 0); /* ticks would only interrupt it */
    else
        loop->on_turn(loop);
}

weir_status weir__loop_attach(weir__loop *loop, weir_error *error) {
    if (weir__loop_is_attached(loop)) return WEIR_OK;
    loop_handles *handles = weir__malloc(sizeof *handles);
    if (!handles) return weir__no_memory(error);
    int failure = uv_async_init(loop->uv, &handles->wake, on_wake);
    if (failure) {
        free(handles);
        return WEIR__FAIL(error, WEIR_ERR_NO_MEMORY, "cannot add a handle to the loop: %s",
                          uv_strerror(failure));
    }
    uv_idle_init(loop->uv, &handles->poll);
    uv_timer_init(loop->uv, &handles->timer);
    handles->poll.data = loop;
    handles->wake.data = loop;
    handles->timer.data = loop;
    handles->has_tick = false;
    handles->tick_ns = 0;
    handles->closing_count = 0;
    loop->handles = handles;
    loop->inbox.wake = &handles->wake;
    weir__loop_wake(loop);
    return WEIR_OK;
}

static void on_handle_closed(uv_handle_t *handle) {
    loop_handles *handles = handle->data;
    handles->closing_count--;
    if (handles->closing_count) return;
    if (handles->on_closed) handles->on_closed(handles->closed_data);
    free(handles);
}

static void close_handle(loop_handles *handles, uv_handle_t *handle) {
    handle->data = handles;
    handles->closing_count++;
    uv_close(handle, on_handle_closed);
}

void weir__loop_detach(weir__loop *loop, void (*on_closed)(void *data), void *data) {
    set_ticking(loop, 0);
    loop_handles *handles = loop->handles;
    loop->handles = NULL;
    handles->on_closed = on_closed;
    handles->closed_data = data;
    close_handle(handles, (uv_handle_t *)&handles->poll);
    close_handle(handles, (uv_handle_t *)&handles->wake);
    close_handle(handles, (uv_handle_t *)&handles->timer);
    if (handles->has_tick) close_handle(handles, (uv_handle_t *)&handles->tick);
}

void weir__loop_wake(weir__loop *loop) {
    WEIR__ASSERT(weir__loop_is_attached(loop));
    if (is_polling(loop)) return;
    uv_idle_start(&loop->handles->poll, on_poll);
    /* The program's own loop may be about to sleep on the descriptor, with no time limit. */
    if (loop->fd_watched && !loop->dispatching) uv_async_send(&loop->handles->wake);
}

void weir__loop_sleep(weir__loop *loop, uint64_t nanoseconds) {
    loop_handles *handles = loop->handles;
    if (!nanoseconds) {
        uv_idle_start(&handles->poll, on_poll);
        return;
    }
    uv_idle_stop(&handles->poll);
    /* libuv starts to watch a new tick handle only when it next polls, so the first sleep uses the timer too.
     */
    bool tick_is_watched = handles->has_tick;
    set_ticking(loop, nanoseconds <= WEIR__LONG_TICK_NS ? WEIR__MAX(nanoseconds, WEIR__TICK_NS) : 0);
    if (handles->tick_ns && tick_is_watched) return;
    uv_update_time(loop->uv); /* timers count from the loop's cached time */
    uv_timer_start(&handles->timer, on_timer, (nanoseconds + NS_PER_MS - 1) / NS_PER_MS, 0);
}

int weir__loop_dispatch(weir__loop *loop) {
    WEIR__ASSERT(loop->owns_uv && !loop->dispatching);
    loop->dispatching = true;
    bool alive = uv_run(loop->uv, UV_RUN_NOWAIT);
    loop->dispatching = false;
    uv_update_time(loop->uv);
    return alive ? uv_backend_timeout(loop->uv) : -1;
}

static void do_nothing(uv_idle_t *handle) {
    (void)handle;
}

int weir__loop_watch_fd(weir__loop *loop, bool may_dispatch) {
    if (!loop->fd_watched && may_dispatch) {
        /* libuv adds its wake-up to the descriptor only when a live loop first polls. */
        uv_idle_t keep_alive;
        uv_idle_init(loop->uv, &keep_alive);
        uv_idle_start(&keep_alive, do_nothing);
        weir__loop_dispatch(loop);
        uv_close((uv_handle_t *)&keep_alive, NULL);
        weir__loop_dispatch(loop);
    }
    loop->fd_watched = true;
    if (weir__loop_is_attached(loop)) uv_async_send(&loop->handles->wake);
    return uv_backend_fd(loop->uv);
}
