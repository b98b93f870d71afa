#include "reloader.h"

#include "announce.h"
#include "log.h"

enum { PAUSE_MS = 100 }; /* between reloads, which bounds the log and the loops' work in a storm of signals */

static void reload_models(void *data) {
    reloader *self = data;
    service *shared = self->service;
    for (model *each = shared->models; each < shared->models + shared->model_count; each++) {
        weir_error error = {0};
        model_reload(each, &error);
        for (size_t i = 0; i < shared->options->threads; i++) worker_wake(&self->workers[i]);
        if (error.status)
            log_line("%s stays as it was: %s", each->name, error.message);
        else
            announce_model(each, "reloaded");
    }
    self->is_reading = false;
    uv_async_send(&self->finished);
}

static void start_if_wanted(reloader *self) {
    if (!self->is_wanted || self->has_thread || self->service->stopping) return;
    if (uv_is_active((uv_handle_t *)&self->pause)) return;
    self->is_wanted = false;
    self->is_reading = true;
    int code = uv_thread_create(&self->thread, reload_models, self);
    self->has_thread = code == 0;
    if (!code) return;
    self->is_reading = false;
    for (size_t i = 0; i < self->service->model_count; i++) self->service->models[i].failed_reloads++;
    log_line_or_drop("cannot start a reload: %s", uv_strerror(code));
}

static void join(reloader *self) {
    if (self->has_thread) uv_thread_join(&self->thread);
    self->has_thread = false;
}

static void on_pause_over(uv_timer_t *timer) {
    start_if_wanted(timer->data);
}

static void on_finished(uv_async_t *finished) {
    reloader *self = finished->data;
    join(self);
    uv_timer_start(&self->pause, on_pause_over, PAUSE_MS, 0);
}

int reloader_init(reloader *self, uv_loop_t *loop, service *shared, worker *workers) {
    *self = (reloader){.service = shared, .workers = workers, .finished.data = self, .pause.data = self};
    int code = uv_timer_init(loop, &self->pause);
    if (!code) code = uv_async_init(loop, &self->finished, on_finished);
    if (code) return code;
    uv_unref((uv_handle_t *)&self->pause);
    uv_unref((uv_handle_t *)&self->finished);
    return 0;
}

void reloader_request(reloader *self) {
    self->is_wanted = true;
    start_if_wanted(self);
}

bool reloader_close(reloader *self) {
    if (self->is_reading) return false;
    join(self);
    uv_close((uv_handle_t *)&self->finished, NULL);
    uv_close((uv_handle_t *)&self->pause, NULL);
    return true;
}
