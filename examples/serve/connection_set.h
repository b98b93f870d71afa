/* One loop's connections. Every connection starts on the main loop, which runs no inference and so is never
 * busy for long. That loop answers a first request if it is a GET or a HEAD, as a health check is, and passes
 * the connection on to a worker for anything more. Everything here belongs to the loop's thread. */
#pragma once

#include "bytes.h"
#include "service.h"

#include <sys/queue.h>

typedef struct connection connection;
typedef TAILQ_HEAD(connection_list, connection) connection_list;

/* A socket on its way to a loop, and the bytes of its next request that have been read already. */
typedef struct {
    int socket;
    bytes input;
} open_socket;

typedef struct {
    uv_loop_t *loop;
    service *service;
    runner *runners; /* NULL on the main loop */
    /* On the main loop only. It takes the socket and its bytes. */
    void (*pass_on)(void *data, open_socket moved);
    void *data;

    connection_list all;
    connection_list over_limit; /* that are open, the oldest first */
    connection_list deferred;   /* that go on in the loop's next turn */
    size_t over_limit_count, deferred_count;
    uv_idle_t next_turn;
    size_t refusals_seen;
    atomic_size_t count; /* including those that are on their way to the loop */
} connection_set;
