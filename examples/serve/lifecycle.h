/* What signals, a device fault and a stuck kernel do to the server. It all happens on the main loop. */
#pragma once

#include "listener.h"
#include "reloader.h"
#include "watchdog.h"

typedef struct {
    service *service;
    listener *listener;
    worker *workers;
    size_t worker_count; /* that have started */

    uv_signal_t terminate, interrupt, hang_up;
    uv_async_t worker_event; /* a worker has seen a fault, has closed its last connection, or has ended */
    uv_timer_t timer;
    reloader reloader;
    watchdog watchdog;
    bool has_failed;
} lifecycle;

/* Set the first three fields before this. From now on SIGHUP waits until the loop runs, while SIGTERM and
 * SIGINT end the process at once. The loop runs until the server has stopped. Returns libuv's error code. */
int lifecycle_init(lifecycle *self, uv_loop_t *loop);

/* Call it once the workers have started, before any connection is taken. Signals then stop the server in an
 * orderly way. */
weir_status lifecycle_start(lifecycle *self, weir_error *error);

/* Takes no more connections, and lets the workers finish. */
void lifecycle_stop(lifecycle *self);
