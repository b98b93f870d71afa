#include "runner.h"

#include <stdlib.h>

static weir_device_op *build(void *data, size_t rows) {
    const model *served = data;
    return weir_pipeline_op(served->pipeline, rows);
}

static weir_status describe_row(const model *served, weir_side side, size_t index, weir_batch_slot *slot,
                                weir_error *error) {
    weir_tensor tensor = {0};
    weir_status status = weir_pipeline_describe(served->pipeline, side, index, 1, &tensor, error);
    *slot = (weir_batch_slot){tensor.name, tensor.count * weir_type_size(tensor.type)};
    return status;
}

static weir_status start_batcher(runner *self, weir_runtime *runtime, weir_error *error) {
    const options *limits = self->limits;
    model *served = self->model;
    size_t inputs = served->count[WEIR_INPUT], outputs = served->count[WEIR_OUTPUT];
    weir_batch_slot *slots = calloc(inputs + outputs, sizeof *slots);
    if (!slots) return weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
    for (size_t i = 0; i < inputs; i++) describe_row(served, WEIR_INPUT, i, &slots[i], error);
    for (size_t i = 0; i < outputs; i++) describe_row(served, WEIR_OUTPUT, i, &slots[inputs + i], error);
    if (!error->status)
        self->batcher = weir_batcher_new(
            runtime,
            WEIR_BATCHER_OPTIONS(.build = build, .data = served, .inputs = slots, .input_count = inputs,
                                 .outputs = slots + inputs, .output_count = outputs,
                                 .max_rows = served->max_batch, .max_delay_us = limits->max_delay_us,
                                 .max_queued = limits->max_queue, .max_in_flight = limits->max_in_flight),
            error);
    free(slots);
    return error->status;
}

static weir_status take_latest_weights(runner *self, weir_error *error) {
    size_t reloads = self->model->reloads;
    weight_set *set = model_weights(self->model);
    if (set == self->weights) { /* it took them before the count went up */
        weight_set_release(set);
        self->reloads_seen = reloads;
        return WEIR_OK;
    }
    const weir_weights *weights = set->weights;
    if (self->batcher && weir_batcher_bind(self->batcher, weights->bindings, weights->count, error)) {
        weight_set_release(set);
        return error->status;
    }
    /* The model reads no new set while an old one is held, so there is none to replace here. */
    self->old_weights = self->weights;
    self->weights = set;
    self->lone_runs.weights = set;
    self->reloads_seen = reloads;
    return WEIR_OK;
}

weir_status runner_start(runner *self, model *served, weir_runtime *runtime, const options *limits,
                         weir_error *error) {
    self->model = served;
    self->limits = limits;
    run_queue_init(&self->lone_runs, served, runtime, limits);
    /* A pipeline with no batch is one row, so the batcher replays that too. */
    bool batches = served->count[WEIR_INPUT] && (served->has_rows || served->max_batch == 1);
    if (batches && start_batcher(self, runtime, error)) return error->status;
    return take_latest_weights(self, error);
}

void runner_stop(runner *self, uv_mutex_t *readers_lock) {
    /* The main loop takes the lock, so no call of the driver is made under it. */
    weir_batcher *batcher = self->batcher;
    uv_mutex_lock(readers_lock);
    self->batcher = NULL;
    uv_mutex_unlock(readers_lock);
    weir_unref(batcher);
    weight_set_release(self->weights);
    weight_set_release(self->old_weights);
    self->weights = NULL;
    self->old_weights = NULL;
}

static weir_status follow_reloads(runner *self, weir_error *error) {
    return self->model->reloads == self->reloads_seen ? WEIR_OK : take_latest_weights(self, error);
}

bool runner_settle_weights(runner *self) {
    weir_error error = {0};
    if (follow_reloads(self, &error)) return false; /* the next request tries again, and reports */
    if (weir_batcher_counter(self->batcher, WEIR_BATCHER_STALE_BATCHES)) return false;
    weight_set_release(self->old_weights);
    self->old_weights = NULL;
    return true;
}

runner_progress runner_read_progress(const runner *self) {
    if (!self->batcher) return (runner_progress){self->lone_runs.started, self->lone_runs.ended};
    return (runner_progress){weir_batcher_counter(self->batcher, WEIR_BATCHER_BATCHES),
                             weir_batcher_counter(self->batcher, WEIR_BATCHER_ENDED_BATCHES)};
}

uint64_t runner_queued(const runner *self) {
    if (!self->batcher) return self->lone_runs.queued;
    return weir_batcher_counter(self->batcher, WEIR_BATCHER_QUEUED);
}

weir_status runner_admit(const runner *self, weir_error *error) {
    if (self->json_requests + runner_queued(self) < self->limits->max_queue) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_LIMIT, "the queue is at its limit of %zu requests",
                     self->limits->max_queue);
}

static weir_status submit_to_batcher(runner *self, job *added, weir_error *error) {
    added->future = weir_batcher_submit(
        self->batcher, added->batch, added->inputs, added->outputs,
        WEIR_SUBMIT_OPTIONS(.on_done = added->on_done, .data = added->data, .timeout_ms = added->timeout_ms),
        error);
    return added->future ? WEIR_OK : error->status;
}

weir_status runner_submit(runner *self, job *added, weir_error *error) {
    if (follow_reloads(self, error)) return error->status;
    weir_status status = self->batcher ? submit_to_batcher(self, added, error)
                                       : run_queue_submit(&self->lone_runs, added, error);
    if (!status) self->pending++;
    return status;
}

void runner_done(runner *self, job *ended) {
    weir_unref(ended->future);
    ended->future = NULL;
    self->pending--;
}

bool runner_cancel(runner *self, job *cancelled) {
    if (cancelled->future) {
        weir_future_cancel(cancelled->future);
        return false;
    }
    run_queue_drop(&self->lone_runs, cancelled);
    runner_done(self, cancelled);
    return true;
}

void runner_record(runner *self, outcome how, uint64_t nanoseconds) {
    self->stats.outcomes[how]++;
    if (how != OUTCOME_OK) return;
    size_t bucket = 0;
    while (bucket < DURATION_BUCKETS && nanoseconds > (uint64_t)FIRST_BUCKET_NS << bucket) bucket++;
    self->stats.durations[bucket]++;
    self->stats.total_ns += nanoseconds;
}
