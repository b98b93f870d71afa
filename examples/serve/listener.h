/* Accepts on the main loop, and passes each connection on to the worker that has the fewest. SO_REUSEPORT
 * would spread them less evenly, and would let a second server share the port unnoticed. */
#pragma once

#include "worker.h"

typedef struct {
    int socket;
    char url[80];
    uv_poll_t poll;
    uv_timer_t retry, sweep;
    connection_set connections; /* its service is NULL until the start */
    size_t max_over_limit;      /* connections that are kept, in case they are health checks */
    worker *workers;
} listener;

/* Takes the address, but refuses connections until the start. */
weir_status listener_bind(listener *self, const options *given, weir_error *error);
weir_status listener_start(listener *self, uv_loop_t *loop, service *shared, worker *workers,
                           weir_error *error);

/* Accepts the connections that are waiting, and no more. Call it once, after any bind. */
void listener_close(listener *self);
