/* Notices a kernel that does not end. It runs on the main loop. */
#pragma once

#include "service.h"

typedef struct {
    uint64_t ended;   /* batches, at the last check */
    size_t silent_ms; /* for which the runner has had a batch on the device, and none has ended */
} runner_watch;

typedef struct {
    service *service;
    void (*on_stuck)(void *data, const model *stuck); /* called once at most */
    void *data;

    uv_timer_t timer;
    runner_watch *watches; /* one for each runner; NULL unless it has started */
} watchdog;

/* Set the first three fields before this. It does nothing if --stuck-ms is 0. */
weir_status watchdog_start(watchdog *self, uv_loop_t *loop, weir_error *error);
void watchdog_close(watchdog *self);
