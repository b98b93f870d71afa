#include "reloader.h"

#include "announce.h"
#include "log.h"

enum { PAUSE_MS = 100 }; /* between reloads, which bounds the log and the loops' work in a storm of signals */

static void reload_models(reloader *self) {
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
}

/* One thread does every reload. A new one could get another of malloc's arenas, and what the last model freed
 * would stay resident in the old. */
static void work(void *data) {
    reloader *self = data;
    for (;;) {
        uv_sem_wait(&self->go);
        if (!self->is_reading) return;
        reload_models(self);
        self->is_reading = false;
        uv_async_send(&self->finished);
    }
}

static void start_if_wanted(reloader *self) {
    if (!self->is_wanted || self->is_under_way || self->service->stopping) return;
    if (uv_is_active((uv_handle_t *)&self->pause)) return;
    self->is_wanted = false;
    int code = self->has_thread ? 0 : uv_thread_create(&self->thread, work, self);
    if (code) {
        for (size_t i = 0; i < self->service->model_count; i++) self->service->models[i].failed_reloads++;
        log_line_or_drop("cannot start a reload: %s", uv_strerror(code));
        return;
    }
    self->has_thread = self->is_under_way = true;
    self->is_reading = true;
    uv_sem_post(&self->go);
}

static void on_pause_over(uv_timer_t *timer) {
    start_if_wanted(timer->data);
}

static void on_finished(uv_async_t *finished) {
    reloader *self = finished->data;
    self->is_under_way = false;
    uv_timer_start(&self->pause, on_pause_over, PAUSE_MS, 0);
}

int reloader_init(reloader *self, uv_loop_t *loop, service *shared, worker *workers) {
    *self = (reloader){.service = shared, .workers = workers, .finished.data = self, .pause.data = self};
    int code = uv_sem_init(&self->go, 0);
    if (!code) code = uv_timer_init(loop, &self->pause);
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
    if (self->has_thread) {
        uv_sem_post(&self->go);
        uv_thread_join(&self->thread);
    }
    uv_sem_destroy(&self->go);
    uv_close((uv_handle_t *)&self->finished, NULL);
    uv_close((uv_handle_t *)&self->pause, NULL);
    return true;
}
