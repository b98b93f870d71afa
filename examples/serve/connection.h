/* One loop's connections. Each takes its requests one at a time. That keeps replies in order, and gives
 * back-pressure: the server stops reading from a client that does not read its replies. Everything here
 * belongs to the loop's thread. */
#pragma once

#include "service.h"

#include <sys/queue.h>

typedef struct {
    uv_loop_t *loop;
    service *service;
    runner *runners;
    LIST_HEAD(, connection) all;
    atomic_size_t count; /* including those that are on their way to the loop */
} connection_set;

/* Counts a socket before it is handed over. This alone may be called from any thread. */
void connection_count_incoming(connection_set *set, bool is_over_limit);

/* Takes the socket. A connection that is over the limit gets 503 and is closed. */
void connection_open(connection_set *set, int socket, bool is_over_limit);

/* Call it several times a second. It ends the connections whose time is up. */
void connection_sweep(connection_set *set);
