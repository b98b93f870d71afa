#include "ticker.h"

#include <sys/timerfd.h>
#include <unistd.h>

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    struct ticker *ticker = poll->data;
    uint64_t ticks;
    if (read(ticker->fd, &ticks, sizeof ticks) != sizeof ticks) return;
    for (uint64_t now = uv_hrtime(); ticks--; ticker->next_ns += TICK_NS)
        samples_add(ticker->lateness_ms, (double)(int64_t)(now - ticker->next_ns) / 1e6);
    if (ticker->on_tick) ticker->on_tick(ticker->data);
}

void ticker_start(struct ticker *ticker, uv_loop_t *loop) {
    const uint64_t second = 1000000000;
    ticker->next_ns = uv_hrtime() + TICK_NS;
    struct itimerspec schedule = {
        .it_value = {(time_t)(ticker->next_ns / second), (long)(ticker->next_ns % second)},
        .it_interval = {.tv_nsec = TICK_NS}};
    ticker->fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (ticker->fd < 0 || timerfd_settime(ticker->fd, TFD_TIMER_ABSTIME, &schedule, NULL) ||
        uv_poll_init(loop, &ticker->poll, ticker->fd) ||
        uv_poll_start(&ticker->poll, UV_READABLE, on_readable))
        die("cannot start a timer");
    ticker->poll.data = ticker;
}

void ticker_stop(struct ticker *ticker) {
    uv_close((uv_handle_t *)&ticker->poll, NULL);
    close(ticker->fd);
}
