/* Accepts on the main loop, and gives each socket to the worker with the fewest connections. SO_REUSEPORT
 * would spread them less evenly, and would let a second server share the port unnoticed. */
#pragma once

#include "worker.h"

typedef struct {
    int socket;
    char url[80];
    uv_poll_t poll;
    uv_timer_t retry;
    service *service;
    worker *workers;
} listener;

/* Takes the address, but refuses connections until the start. */
weir_status listener_bind(listener *self, const options *given, weir_error *error);
weir_status listener_start(listener *self, uv_loop_t *loop, service *shared, worker *workers,
                           weir_error *error);

/* Hands over the connections that are waiting, and takes no more. Call it once, after any bind. */
void listener_close(listener *self);
