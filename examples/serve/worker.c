#include "worker.h"

#include <weir/runtime.h>

enum { SWEEP_MS = 50 };

static void shut_down(worker *self) {
    uv_mutex_lock(&self->lock);
    self->wake_is_closed = true;
    uv_mutex_unlock(&self->lock);
    uv_close((uv_handle_t *)&self->wake, NULL);
    uv_close((uv_handle_t *)&self->sweep, NULL);

    service *shared = self->connections.service;
    uv_mutex_lock(&shared->runners_lock);
    for (size_t i = 0; i < shared->model_count; i++) runner_stop(&self->connections.runners[i]);
    uv_mutex_unlock(&shared->runners_lock);
    if (self->runtime) weir_runtime_close(self->runtime, WEIR_CLOSE_DRAIN, NULL, NULL, NULL);
}

static void on_sweep(uv_timer_t *timer) {
    worker *self = timer->data;
    connection_sweep(&self->connections);
    /* Read this before the count. Once it is set no more sockets arrive, so a count of 0 is final. */
    bool stopping = self->connections.service->stopping;
    if (self->connections.count) return;
    uv_timer_stop(timer);
    if (stopping) shut_down(self);
}

static void on_wake(uv_async_t *wake) {
    worker *self = wake->data;
    uv_mutex_lock(&self->lock);
    bytes sockets = self->inbox;
    self->inbox = (bytes){0};
    uv_mutex_unlock(&self->lock);

    connection_set *set = &self->connections;
    const accepted_socket *taken = (const accepted_socket *)sockets.data;
    for (size_t i = 0; i < sockets.length / sizeof *taken; i++)
        connection_open(set, taken[i].socket, taken[i].is_over_limit);
    bytes_trim(&sockets, 0);
    /* This lets go of old weights on an idle loop. If it fails, the next request tries again and reports. */
    for (size_t i = 0; i < set->service->model_count; i++) runner_refresh(&set->runners[i], NULL);
    if (!uv_is_active((uv_handle_t *)&self->sweep)) uv_timer_start(&self->sweep, on_sweep, 0, SWEEP_MS);
}

static void on_fault(const weir_error *error, void *data) {
    (void)error; /* the context keeps it */
    worker *self = data;
    uv_async_send(self->worker_event);
}

static void work(void *data) {
    worker *self = data;
    service *shared = self->connections.service;
    self->runtime = weir_runtime_new(&self->loop, shared->context,
                                     WEIR_RUNTIME_OPTIONS(.on_fault = on_fault, .data = self), &self->error);
    for (size_t i = 0; i < shared->model_count && !self->error.status; i++)
        runner_start(&self->connections.runners[i], &shared->models[i], self->runtime, shared->options,
                     &self->error);
    if (self->error.status) shut_down(self);
    uv_sem_post(&self->started);

    uv_run(&self->loop, UV_RUN_DEFAULT);
    weir_unref(self->runtime);
    self->has_ended = true;
    uv_async_send(self->worker_event);
}

weir_status worker_start(worker *self, service *shared, runner *runners, uv_async_t *worker_event,
                         weir_error *error) {
    *self = (worker){.connections = {.loop = &self->loop, .service = shared, .runners = runners},
                     .worker_event = worker_event,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .wake.data = self,
                     .sweep.data = self};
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

bool worker_adopt(worker *self, accepted_socket accepted) {
    uv_mutex_lock(&self->lock);
    bytes_append(&self->inbox, &accepted, sizeof accepted);
    bool has_room = !self->inbox.failed;
    if (has_room) connection_count_incoming(&self->connections, accepted.is_over_limit);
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
