#include "worker.h"

#include "connection.h"
#include "timeouts.h"

#include <weir/runtime.h>

static void shut_down(worker *self) {
    uv_mutex_lock(&self->lock);
    self->wake_is_closed = true;
    uv_mutex_unlock(&self->lock);
    uv_close((uv_handle_t *)&self->wake, NULL);
    uv_close((uv_handle_t *)&self->sweep, NULL);
    connection_set_close(&self->connections);

    service *shared = self->connections.service;
    for (size_t i = 0; i < shared->model_count; i++) runner_stop(&self->connections.runners[i]);
    if (self->runtime) weir_runtime_close(self->runtime, WEIR_CLOSE_DRAIN, NULL, NULL, NULL);
}

static bool settle_runners(worker *self) {
    bool is_settled = true;
    for (size_t i = 0; i < self->connections.service->model_count; i++)
        if (!runner_settle(&self->connections.runners[i])) is_settled = false;
    return is_settled;
}

static void on_sweep(uv_timer_t *timer) {
    worker *self = timer->data;
    const service *shared = self->connections.service;
    timeouts_check(&self->connections);
    bool is_settled = settle_runners(self);
    /* Read these before the count. Once no more sockets can arrive, a count of 0 is final. */
    bool stopping = shared->stopping, more_may_come = shared->takes_connections;
    if (self->connections.count) return;
    if (!stopping && is_settled) uv_timer_stop(timer);
    if (!stopping || more_may_come) return;
    shut_down(self);
    uv_async_send(self->worker_event);
}

static void on_wake(uv_async_t *wake) {
    worker *self = wake->data;
    uv_mutex_lock(&self->lock);
    bytes sockets = self->inbox;
    self->inbox = (bytes){.guaranteed = SIZE_MAX};
    uv_mutex_unlock(&self->lock);

    connection_set *set = &self->connections;
    const open_socket *taken = (const open_socket *)sockets.data;
    for (size_t i = 0; i < sockets.length / sizeof *taken; i++) connection_open(set, taken[i], false);
    bytes_trim(&sockets, 0);
    settle_runners(self);
    if (!uv_is_active((uv_handle_t *)&self->sweep))
        uv_timer_start(&self->sweep, on_sweep, 0, TIMEOUTS_PERIOD_MS);
}

static void on_fault(const weir_error *error, void *data) {
    (void)error; /* the context keeps it */
    worker *self = data;
    uv_async_send(self->worker_event);
}

static void work(void *data) {
    worker *self = data;
    service *shared = self->connections.service;
    connection_set_init(&self->connections);
    self->runtime = weir_runtime_new(&self->loop, shared->host.context,
                                     WEIR_RUNTIME_OPTIONS(.on_fault = on_fault, .data = self), &self->error);
    if (self->error.status) shut_down(self);
    uv_sem_post(&self->started);

    uv_run(&self->loop, UV_RUN_DEFAULT);
    self->has_ended = true;
    uv_async_send(self->worker_event);
}

weir_status worker_start(worker *self, service *shared, runner *runners, uv_async_t *worker_event,
                         weir_error *error) {
    *self = (worker){.connections = {.loop = &self->loop, .service = shared, .runners = runners},
                     .worker_event = worker_event,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .wake.data = self,
                     .sweep.data = self,
                     .inbox.guaranteed = SIZE_MAX};
    int code = uv_loop_init(&self->loop);
    if (!code) code = uv_async_init(&self->loop, &self->wake, on_wake);
    if (!code) code = uv_timer_init(&self->loop, &self->sweep);
    if (!code) code = uv_sem_init(&self->started, 0);
    if (!code) code = uv_thread_create(&self->thread, work, self);
    if (code) return weir_fail(error, WEIR_ERR_LIMIT, "cannot start a loop: %s", uv_strerror(code));
    uv_sem_wait(&self->started);
    if (!self->error.status) return WEIR_OK;
    worker_join(self);
    return weir_fail(error, self->error.status, "%s", self->error.message);
}

bool worker_adopt(worker *self, open_socket moved) {
    uv_mutex_lock(&self->lock);
    bytes_append(&self->inbox, &moved, sizeof moved);
    bool has_room = !self->inbox.failed;
    if (has_room) self->connections.count++;
    uv_mutex_unlock(&self->lock);
    worker_wake(self);
    return has_room;
}

void worker_wake(worker *self) {
    uv_mutex_lock(&self->lock);
    if (!self->wake_is_closed) uv_async_send(&self->wake);
    uv_mutex_unlock(&self->lock);
}

void worker_join(worker *self) {
    uv_thread_join(&self->thread);
    uv_sem_destroy(&self->started);
    uv_loop_close(&self->loop);
}
