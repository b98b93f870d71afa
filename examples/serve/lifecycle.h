/* What signals and a device fault do to the server. It all happens on the main loop. */
#pragma once

#include "listener.h"

typedef struct {
    service *service;
    listener *listener;
    worker *workers;
    size_t worker_count; /* that have started */

    uv_signal_t terminate, interrupt, hang_up;
    uv_async_t worker_event; /* a worker has seen a fault, or has ended */
    uv_timer_t timer;
    uv_work_t reload;
    bool is_reloading, must_reload_again, has_faulted;
} lifecycle;

/* Set the first three fields before this. Signals wait from now until the loop runs, and the loop runs until
 * the server has stopped. Returns libuv's error code. */
int lifecycle_init(lifecycle *self, uv_loop_t *loop);

/* Takes no more connections, and lets the workers finish. */
void lifecycle_stop(lifecycle *self);
