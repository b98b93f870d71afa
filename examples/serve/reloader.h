/* Reloads the models on a thread of its own, so that no backlog of JSON delays it. The main loop makes these
 * calls. */
#pragma once

#include "worker.h"

typedef struct {
    service *service;
    worker *workers;
    uv_thread_t thread;
    uv_sem_t go; /* posted for each reload, and with `is_reading` false to end the thread */
    uv_async_t finished;
    uv_timer_t pause;
    atomic_bool is_reading; /* the thread is at work, and may be blocked for any time */
    bool has_thread, is_wanted;
    bool is_under_way; /* until the loop has heard of its end */
} reloader;

/* Returns libuv's error code. Its handles do not keep the loop alive. */
int reloader_init(reloader *self, uv_loop_t *loop, service *shared, worker *workers);

/* The files may have changed since a running reload read them, so another follows it. Any number of requests
 * meanwhile make that one. */
void reloader_request(reloader *self);

/* Call it once the service is stopping. It does nothing, and returns false, while the thread is at work. */
bool reloader_close(reloader *self);
