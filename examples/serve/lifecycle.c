#include "lifecycle.h"

#include <stdio.h>
#include <stdlib.h>

enum { UNREADY_MS = 1000 }; /* between a fault and the stop, for health checks to see */

static void wake_workers(lifecycle *self) {
    for (size_t i = 0; i < self->worker_count; i++) worker_wake(&self->workers[i]);
}

static void reload_models(uv_work_t *work) {
    const lifecycle *self = work->data;
    for (size_t i = 0; i < self->service->model_count; i++) {
        model *each = &self->service->models[i];
        weir_error error = {0};
        if (model_reload(each, &error))
            fprintf(stderr, "weir-serve: %s keeps its old weights: %s\n", each->name, error.message);
        else
            fprintf(stderr, "weir-serve: reloaded the weights of %s\n", each->name);
    }
}

static void start_reload(lifecycle *self);

static void on_reloaded(uv_work_t *work, int status) {
    (void)status;
    lifecycle *self = work->data;
    self->is_reloading = false;
    wake_workers(self);
    if (self->must_reload_again) start_reload(self);
}

/* The files may have changed since a running reload read them, so another follows it. */
static void start_reload(lifecycle *self) {
    self->must_reload_again = self->is_reloading;
    if (self->is_reloading || self->service->stopping) return;
    self->is_reloading = true;
    uv_queue_work(self->worker_event.loop, &self->reload, reload_models, on_reloaded);
}

static void on_drain_timeout(uv_timer_t *timer) {
    (void)timer;
    fputs("weir-serve: requests were still unfinished after --drain-ms\n", stderr);
    _Exit(EXIT_FAILURE);
}

void lifecycle_stop(lifecycle *self) {
    if (self->service->stopping) return;
    listener_close(self->listener);
    self->service->stopping = true;
    wake_workers(self);
    uv_timer_start(&self->timer, on_drain_timeout, self->service->options->drain_ms, 0);
    uv_async_send(&self->worker_event); /* there may be no worker to send it */
}

static void on_signal(uv_signal_t *handle, int number) {
    lifecycle *self = handle->data;
    if (number == SIGHUP)
        start_reload(self);
    else if (number == SIGINT && self->service->stopping)
        _Exit(EXIT_FAILURE);
    else
        lifecycle_stop(self);
}

static void on_unready_timeout(uv_timer_t *timer) {
    lifecycle_stop(timer->data);
}

static void on_worker_event(uv_async_t *worker_event) {
    lifecycle *self = worker_event->data;
    weir_error error = {0};
    if (!self->has_faulted && self->worker_count && weir_context_status(self->service->context, &error)) {
        self->has_faulted = true;
        fprintf(stderr, "weir-serve: stopping after a device fault: %s\n", error.message);
        if (!self->service->stopping) uv_timer_start(&self->timer, on_unready_timeout, UNREADY_MS, 0);
    }

    if (!self->service->stopping) return;
    for (size_t i = 0; i < self->worker_count; i++)
        if (!self->workers[i].has_ended) return;
    for (; self->worker_count; self->worker_count--) worker_join(&self->workers[self->worker_count - 1]);
    uv_close((uv_handle_t *)&self->worker_event, NULL);
    uv_close((uv_handle_t *)&self->timer, NULL);
}

/* The handle is never closed, since a late signal would then kill a process that is about to exit cleanly. */
static int watch_signal(lifecycle *self, uv_loop_t *loop, uv_signal_t *handle, int number) {
    handle->data = self;
    int code = uv_signal_init(loop, handle);
    if (code) return code;
    uv_unref((uv_handle_t *)handle);
    return uv_signal_start(handle, on_signal, number);
}

int lifecycle_init(lifecycle *self, uv_loop_t *loop) {
    signal(SIGPIPE, SIG_IGN);
    self->worker_event.data = self;
    self->timer.data = self;
    self->reload.data = self;
    int code = uv_timer_init(loop, &self->timer);
    if (!code) code = uv_async_init(loop, &self->worker_event, on_worker_event);
    if (!code) code = watch_signal(self, loop, &self->terminate, SIGTERM);
    if (!code) code = watch_signal(self, loop, &self->interrupt, SIGINT);
    if (!code) code = watch_signal(self, loop, &self->hang_up, SIGHUP);
    return code;
}
