#include "lifecycle.h"

#include "log.h"

#include <stdlib.h>

enum { UNREADY_MS = 1000 }; /* between a fault and the stop, for health checks to see */

static void on_drain_timeout(uv_timer_t *timer) {
    (void)timer;
    log_line_or_drop("requests were still unfinished after --drain-ms");
    _Exit(EXIT_FAILURE);
}

void lifecycle_stop(lifecycle *self) {
    if (self->service->stopping) return;
    listener_close(self->listener);
    self->service->stopping = true;
    for (size_t i = 0; i < self->worker_count; i++) worker_wake(&self->workers[i]);
    uv_timer_start(&self->timer, on_drain_timeout, self->service->options->drain_ms, 0);
    uv_async_send(&self->worker_event); /* there may be no worker to send it */
}

static void on_signal(uv_signal_t *handle, int number) {
    lifecycle *self = handle->data;
    if (number == SIGHUP)
        reloader_request(&self->reloader);
    else if (number == SIGINT && self->service->stopping)
        _Exit(EXIT_FAILURE);
    else
        lifecycle_stop(self);
}

static void on_unready_timeout(uv_timer_t *timer) {
    lifecycle_stop(timer->data);
}

static void stop_after_failure(lifecycle *self) {
    if (!self->has_failed && !self->service->stopping)
        uv_timer_start(&self->timer, on_unready_timeout, UNREADY_MS, 0);
    self->has_failed = true;
}

static void on_stuck(void *data, const model *stuck) {
    lifecycle *self = data;
    self->service->is_stuck = true;
    log_line_or_drop("stopping, since the device is stuck: no batch of %s has ended for --stuck-ms",
                     stuck->name);
    stop_after_failure(self);
    uv_async_send(&self->worker_event); /* the last connection may have gone already */
}

static bool has_connections(const lifecycle *self) {
    if (self->service->takes_connections) return true;
    for (size_t i = 0; i < self->worker_count; i++)
        if (self->workers[i].connections.count) return true;
    return false;
}

static void on_worker_event(uv_async_t *worker_event) {
    lifecycle *self = worker_event->data;
    weir_error error = {0};
    if (!self->has_failed && self->worker_count && weir_context_status(self->service->host.context, &error)) {
        log_line_or_drop("stopping after a device fault: %s", error.message);
        stop_after_failure(self);
    }

    if (!self->service->stopping) return;
    /* The runtimes would wait for the stuck kernel. */
    if (self->service->is_stuck && !has_connections(self)) _Exit(EXIT_FAILURE);
    for (size_t i = 0; i < self->worker_count; i++)
        if (!self->workers[i].has_ended) return;
    /* A reload cannot be interrupted, and no request is left that could use it. */
    if (!reloader_close(&self->reloader)) _Exit(self->has_failed ? EXIT_FAILURE : EXIT_SUCCESS);
    for (; self->worker_count; self->worker_count--) worker_join(&self->workers[self->worker_count - 1]);
    watchdog_close(&self->watchdog);
    uv_close((uv_handle_t *)&self->worker_event, NULL);
    uv_close((uv_handle_t *)&self->timer, NULL);
}

/* The handle is never closed, since a late signal would then kill a process that is about to exit cleanly. */
static int watch_signal(lifecycle *self, uv_signal_t *handle, int number) {
    handle->data = self;
    int code = uv_signal_init(self->timer.loop, handle);
    if (code) return code;
    uv_unref((uv_handle_t *)handle);
    return uv_signal_start(handle, on_signal, number);
}

/* Loading cannot be interrupted, and has nothing that must be finished or undone. */
static void exit_during_start(int number) {
    (void)number;
    _Exit(EXIT_SUCCESS);
}

/* A parent's mask is inherited. */
static void unblock_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

int lifecycle_init(lifecycle *self, uv_loop_t *loop) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, exit_during_start);
    signal(SIGINT, exit_during_start);
    self->worker_event.data = self;
    self->timer.data = self;
    self->watchdog = (watchdog){.service = self->service, .on_stuck = on_stuck, .data = self};
    int code = uv_timer_init(loop, &self->timer);
    if (!code) code = uv_async_init(loop, &self->worker_event, on_worker_event);
    if (!code) code = reloader_init(&self->reloader, loop, self->service, self->workers);
    if (!code) code = watch_signal(self, &self->hang_up, SIGHUP);
    unblock_signals();
    return code;
}

weir_status lifecycle_start(lifecycle *self, weir_error *error) {
    int code = watch_signal(self, &self->terminate, SIGTERM);
    if (!code) code = watch_signal(self, &self->interrupt, SIGINT);
    if (code) return weir_fail(error, WEIR_ERR_LIMIT, "cannot watch for signals: %s", uv_strerror(code));
    return watchdog_start(&self->watchdog, self->timer.loop, error);
}
