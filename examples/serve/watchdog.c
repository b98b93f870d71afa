#include "watchdog.h"

#include "no_memory.h"

#include <stdlib.h>

enum { MAX_PERIOD_MS = 1000, MIN_CHECKS = 8 };

static size_t runner_count(const service *shared) {
    return shared->model_count * shared->options->threads;
}

/* It adds up its own periods and reads no clock, so a process that was suspended does not look stuck. */
static void on_check(uv_timer_t *timer) {
    watchdog *self = timer->data;
    service *shared = self->service;
    const model *stuck = NULL;
    uv_mutex_lock(&shared->runners_lock);
    for (size_t i = 0; i < runner_count(shared); i++) {
        runner_watch *watch = &self->watches[i];
        uint64_t ended = runner_counter(&shared->runners[i], WEIR_BATCHER_ENDED_BATCHES);
        bool is_silent =
            runner_counter(&shared->runners[i], WEIR_BATCHER_BATCHES) > ended && ended == watch->ended;
        watch->ended = ended;
        watch->silent_ms = is_silent ? watch->silent_ms + uv_timer_get_repeat(timer) : 0;
        /* The batch may have started at the very end of its first period. */
        if (watch->silent_ms >= shared->options->stuck_ms + uv_timer_get_repeat(timer))
            stuck = shared->runners[i].model;
    }
    uv_mutex_unlock(&shared->runners_lock);
    if (!stuck) return;
    uv_timer_stop(timer);
    self->on_stuck(self->data, stuck);
}

weir_status watchdog_start(watchdog *self, uv_loop_t *loop, weir_error *error) {
    size_t stuck_ms = self->service->options->stuck_ms;
    if (!stuck_ms) return WEIR_OK;
    self->watches = calloc(runner_count(self->service), sizeof *self->watches);
    if (!self->watches) return fail_for_memory(error);
    size_t period_ms = stuck_ms / MIN_CHECKS + 1;
    if (period_ms > MAX_PERIOD_MS) period_ms = MAX_PERIOD_MS;
    uv_timer_init(loop, &self->timer);
    self->timer.data = self;
    uv_timer_start(&self->timer, on_check, period_ms, period_ms);
    return WEIR_OK;
}

void watchdog_close(watchdog *self) {
    if (self->watches) uv_close((uv_handle_t *)&self->timer, NULL);
    free(self->watches);
}
