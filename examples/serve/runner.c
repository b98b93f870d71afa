#include "runner.h"

#include <stdlib.h>

static weir_device_op *build(void *data, size_t rows) {
    const model *served = data;
    return weir_pipeline_op(served->pipeline, rows);
}

static weir_status describe_slot(const model *served, weir_side side, size_t index, size_t batch,
                                 weir_batch_slot *slot, weir_error *error) {
    weir_tensor tensor = {0};
    weir_status status = weir_pipeline_describe(served->pipeline, side, index, batch, &tensor, error);
    *slot = (weir_batch_slot){tensor.name, tensor.count * weir_type_size(tensor.type)};
    return status;
}

static weir_status start_batcher(runner *self, const options *limits, weir_error *error) {
    model *served = self->model;
    size_t inputs = served->count[WEIR_INPUT], outputs = served->count[WEIR_OUTPUT];
    weir_batch_slot *slots = calloc(inputs + outputs, sizeof *slots);
    if (!slots) return weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
    for (size_t i = 0; i < inputs; i++) describe_slot(served, WEIR_INPUT, i, 1, &slots[i], error);
    for (size_t i = 0; i < outputs; i++) describe_slot(served, WEIR_OUTPUT, i, 1, &slots[inputs + i], error);
    if (!error->status)
        self->batcher = weir_batcher_new(
            self->runtime,
            WEIR_BATCHER_OPTIONS(.build = build, .data = served, .inputs = slots, .input_count = inputs,
                                 .outputs = slots + inputs, .output_count = outputs,
                                 .max_rows = served->max_batch, .max_delay_us = limits->max_delay_us,
                                 .max_queued = limits->max_queue, .max_in_flight = limits->max_in_flight),
            error);
    free(slots);
    return error->status;
}

weir_status runner_start(runner *self, model *served, weir_runtime *runtime, const options *limits,
                         weir_error *error) {
    self->model = served;
    self->runtime = runtime;
    self->max_pending = limits->max_queue + limits->max_in_flight;
    /* A pipeline with no batch is one row, so the batcher replays that too. */
    bool batches = served->count[WEIR_INPUT] && (served->has_rows || served->max_batch == 1);
    return batches ? start_batcher(self, limits, error) : WEIR_OK;
}

void runner_stop(runner *self) {
    weir_unref(self->batcher);
    weight_set_release(self->weights);
    self->batcher = NULL;
    self->weights = NULL;
}

weir_status runner_refresh(runner *self, weir_error *error) {
    size_t reloads = self->model->reloads;
    if (reloads == self->reloads_seen) return WEIR_OK;
    weight_set *set = model_weights(self->model);
    const weir_weights *weights = set->weights;
    weir_status status =
        self->batcher ? weir_batcher_bind(self->batcher, weights->bindings, weights->count, error) : WEIR_OK;
    if (status) {
        weight_set_release(set);
        return status;
    }
    weight_set_release(self->weights);
    self->weights = set;
    self->reloads_seen = reloads;
    return WEIR_OK;
}

static weir_future *submit_alone(runner *self, size_t batch, const void *const *inputs, void *const *outputs,
                                 const weir_submit_options *submit, weir_error *error) {
    if (self->pending >= self->max_pending) {
        weir_fail(error, WEIR_ERR_LIMIT, "the queue is full");
        return NULL;
    }
    const model *served = self->model;
    weir_device_op *op = weir_pipeline_op(served->pipeline, batch);
    if (self->weights) op = weir_op_bind(op, self->weights->weights->bindings, self->weights->weights->count);
    weir_batch_slot slot;
    for (size_t i = 0; i < served->count[WEIR_INPUT]; i++)
        if (!describe_slot(served, WEIR_INPUT, i, batch, &slot, error))
            op = WEIR_BIND(op, weir_bind_host_const(slot.name, inputs[i], slot.row_bytes));
    for (size_t i = 0; i < served->count[WEIR_OUTPUT]; i++)
        if (!describe_slot(served, WEIR_OUTPUT, i, batch, &slot, error))
            op = WEIR_BIND(op, weir_bind_host(slot.name, outputs[i], slot.row_bytes));
    return weir_submit(self->runtime, op, submit, error);
}

weir_future *runner_submit(runner *self, size_t batch, const void *const *inputs, void *const *outputs,
                           const weir_submit_options *submit, weir_error *error) {
    if (runner_refresh(self, error)) return NULL;
    weir_future *future = self->batcher
                              ? weir_batcher_submit(self->batcher, batch, inputs, outputs, submit, error)
                              : submit_alone(self, batch, inputs, outputs, submit, error);
    if (future) self->pending++;
    return future;
}

void runner_done(runner *self) {
    self->pending--;
}

void runner_record(runner *self, outcome how, uint64_t nanoseconds) {
    self->stats.outcomes[how]++;
    if (how != OUTCOME_OK) return;
    size_t bucket = 0;
    while (bucket < DURATION_BUCKETS && nanoseconds > (uint64_t)FIRST_BUCKET_NS << bucket) bucket++;
    self->stats.durations[bucket]++;
    self->stats.total_ns += nanoseconds;
}
