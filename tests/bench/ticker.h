/* A 1 ms timer on the loop, which notes how late it is. It is a timerfd: a uv_timer_t counts whole
 * milliseconds, and that rounding alone would look like up to 1 ms of lateness. Every tick is a sample, also
 * those that a stall made the loop miss. */
#pragma once

#include "bench.h"

enum { TICK_NS = 1000000 };

struct ticker {
    struct samples *lateness_ms;
    void (*on_tick)(void *data); /* or NULL */
    void *data;

    uv_poll_t poll;
    int fd;
    uint64_t next_ns;
};

/* The caller has set the first three fields. It keeps the loop alive until it is stopped. */
void ticker_start(struct ticker *ticker, uv_loop_t *loop);
void ticker_stop(struct ticker *ticker);
