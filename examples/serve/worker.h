/* A thread with its own loop, runtime, runners and connections. The main thread makes these calls,
 * but any may wake it. */
#pragma once

#include "connection_set.h"

typedef struct {
    uv_thread_t thread;
    uv_loop_t loop;
    uv_async_t wake;
    uv_timer_t sweep;
    uv_sem_t started;
    weir_error error;
    weir_runtime *runtime; /* whoever started the worker releases it, after the join */
    connection_set connections;
    uv_async_t *worker_event;
    atomic_bool has_ended;

    uv_mutex_t lock; /* guards the rest */
    bytes inbox;     /* an array of open_socket */
    bool wake_is_closed;
} worker;

/* Blocks until it has its runtime. It sends `worker_event` when the device faults, when it has closed its
 * last connection in a stop, and when it has ended. Join it unless this fails. */
weir_status worker_start(worker *self, service *shared, runner *runners, uv_async_t *worker_event,
                         weir_error *error);

/* Gives it a socket; false if memory has run out. Call it only while the service takes connections. */
bool worker_adopt(worker *self, open_socket moved);

/* Makes it look for new revisions. If the service is stopping, it ends after its last connection. */
void worker_wake(worker *self);

void worker_join(worker *self);
