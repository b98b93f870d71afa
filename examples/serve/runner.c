#include "runner.h"

void runner_init(runner *self, model *served, size_t loop, uv_mutex_t *readers_lock) {
    self->model = served;
    self->loop = loop;
    self->readers_lock = readers_lock;
    self->current = &self->deployments[0];
    self->previous = &self->deployments[1];
}

static bool is_gauge(weir_batcher_counter_id counter) {
    return counter == WEIR_BATCHER_QUEUED || counter == WEIR_BATCHER_SHAPES ||
           counter == WEIR_BATCHER_GRAPH_BYTES;
}

/* The main loop takes the lock, so the batcher is not released under it. */
static void retire(runner *self, deployment *old) {
    weir_batcher *batcher = old->batcher;
    uv_mutex_lock(self->readers_lock);
    for (weir_batcher_counter_id id = 0; (int)id < BATCHER_COUNTERS; id++)
        if (!is_gauge(id)) self->retired[id] += weir_batcher_counter(batcher, id);
    *old = (deployment){0};
    uv_mutex_unlock(self->readers_lock);
    weir_unref(batcher);
}

void runner_stop(runner *self) {
    retire(self, self->previous);
    retire(self, self->current);
}

deployment *runner_current(runner *self) {
    size_t loads = self->model->loads;
    if (loads == self->loads_seen) return self->current;
    self->loads_seen = loads;
    deployment fresh = {.load = self->current->load + 1};
    fresh.batcher = model_batcher(self->model, self->loop, &fresh.revision);
    if (fresh.batcher == self->current->batcher) {
        weir_unref(fresh.batcher);
        return self->current;
    }
    /* The model loads no revision while an old one is held, so this place is free. */
    deployment *place = self->previous;
    uv_mutex_lock(self->readers_lock);
    *place = fresh;
    uv_mutex_unlock(self->readers_lock);
    self->previous = self->current;
    self->current = place;
    return place;
}

/* A batch whose requests have gone may still be on the device, where the watchdog must see it. */
static bool is_idle(const deployment *old) {
    return !old->requests && weir_batcher_counter(old->batcher, WEIR_BATCHER_BATCHES) ==
                                 weir_batcher_counter(old->batcher, WEIR_BATCHER_ENDED_BATCHES);
}

bool runner_settle(runner *self) {
    runner_current(self);
    if (!is_idle(self->previous)) return false;
    if (self->previous->batcher) retire(self, self->previous);
    return true;
}

uint64_t runner_counter(const runner *self, weir_batcher_counter_id counter) {
    return self->retired[counter] + weir_batcher_counter(self->deployments[0].batcher, counter) +
           weir_batcher_counter(self->deployments[1].batcher, counter);
}

uint64_t runner_read_counter(const runner *from, size_t which) {
    return runner_counter(from, (weir_batcher_counter_id)which);
}

uint64_t runner_read_stat(const runner *from, size_t which) {
    return *(const _Atomic uint64_t *)((const char *)&from->stats + which);
}

weir_status runner_admit(const runner *self, weir_error *error) {
    size_t max_queue = self->model->host->options->max_queue;
    if (self->json_requests + runner_counter(self, WEIR_BATCHER_QUEUED) < max_queue) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_LIMIT, "the queue is at its limit of %zu requests", max_queue);
}

/* Only the loop writes, so this needs no locked instruction. */
static void add(_Atomic uint64_t *total, uint64_t more) {
    atomic_store_explicit(total, atomic_load_explicit(total, memory_order_relaxed) + more,
                          memory_order_relaxed);
}

void runner_record_failure(runner *self, outcome how, uint64_t nanoseconds) {
    add(&self->stats.outcomes[how], 1);
    add(&self->stats.failed_ns, nanoseconds);
}

void runner_record_success(runner *self, size_t rows, const request_times *times) {
    runner_stats *stats = &self->stats;
    uint64_t nanoseconds = times->answered - times->arrived;
    size_t bucket = 0;
    while (bucket < DURATION_BUCKETS && nanoseconds > (uint64_t)FIRST_BUCKET_NS << bucket) bucket++;
    add(&stats->outcomes[OUTCOME_OK], 1);
    add(&stats->durations[bucket], 1);
    add(&stats->total_ns, nanoseconds);
    add(&stats->reading_ns, times->submitted - times->arrived);
    add(&stats->writing_ns, times->answered - times->ran);
    add(&stats->rows, rows);
    atomic_store_explicit(&stats->last_ns, times->answered, memory_order_relaxed);
}
