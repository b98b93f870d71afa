#include "run_queue.h"

static uint64_t now_ms(void) {
    return uv_hrtime() / 1000000;
}

void run_queue_init(run_queue *self, const model *served, weir_runtime *runtime, const options *limits) {
    self->model = served;
    self->runtime = runtime;
    self->limits = limits;
    TAILQ_INIT(&self->waiting);
}

static weir_device_op *bind_tensors(weir_device_op *op, const model *served, weir_side side,
                                    const job *with) {
    for (size_t i = 0; i < served->count[side]; i++) {
        weir_tensor tensor;
        /* Where this fails, the op is an error already. */
        if (weir_pipeline_describe(served->pipeline, side, i, with->batch, &tensor, NULL)) continue;
        size_t size = tensor.count * weir_type_size(tensor.type);
        if (side == WEIR_INPUT)
            op = WEIR_BIND(op, weir_bind_host_const(tensor.name, with->inputs[i], size));
        else
            op = WEIR_BIND(op, weir_bind_host(tensor.name, with->outputs[i], size));
    }
    return op;
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    run_slot *slot = data;
    slot->job->on_done(future, error, slot->job->data);
}

static void start_waiting_jobs(run_queue *self);

static void on_retired(void *data) {
    run_slot *slot = data;
    weight_set_release(slot->weights);
    slot->weights = NULL;
    slot->queue->ended++;
    start_waiting_jobs(slot->queue);
}

static bool has_free_slot(const run_queue *self) {
    return self->started - self->ended < self->limits->max_in_flight;
}

static weir_status start(run_queue *self, job *next, uint32_t timeout_ms, weir_error *error) {
    run_slot *slot = self->slots;
    while (slot->weights) slot++;
    const weir_weights *weights = self->weights->weights;
    weir_device_op *op = weir_pipeline_op(self->model->pipeline, next->batch);
    op = weir_op_bind(op, weights->bindings, weights->count);
    op = bind_tensors(op, self->model, WEIR_INPUT, next);
    op = bind_tensors(op, self->model, WEIR_OUTPUT, next);
    next->future = weir_submit(self->runtime, op,
                               WEIR_SUBMIT_OPTIONS(.on_done = on_done, .on_retired = on_retired, .data = slot,
                                                   .timeout_ms = timeout_ms),
                               error);
    if (!next->future) return error->status;
    *slot = (run_slot){.queue = self, .job = next, .weights = weight_set_retain(self->weights)};
    self->started++;
    return WEIR_OK;
}

static void start_waiting_jobs(run_queue *self) {
    while (!TAILQ_EMPTY(&self->waiting) && has_free_slot(self)) {
        job *next = TAILQ_FIRST(&self->waiting);
        run_queue_drop(self, next);
        uint64_t waited_ms = next->timeout_ms ? now_ms() - next->queued_ms : 0;
        weir_error error = {0};
        if (next->timeout_ms && waited_ms >= next->timeout_ms)
            weir_fail(&error, WEIR_ERR_TIMEOUT, "the request's timeout passed while it waited");
        else
            start(self, next, next->timeout_ms - (uint32_t)waited_ms, &error);
        if (error.status) next->on_done(NULL, &error, next->data);
    }
}

weir_status run_queue_submit(run_queue *self, job *added, weir_error *error) {
    if (TAILQ_EMPTY(&self->waiting) && has_free_slot(self))
        return start(self, added, added->timeout_ms, error);
    if (self->queued >= self->limits->max_queue)
        return weir_fail(error, WEIR_ERR_LIMIT, "the queue is at its limit of %zu requests",
                         self->limits->max_queue);
    added->future = NULL;
    added->queued_ms = now_ms();
    TAILQ_INSERT_TAIL(&self->waiting, added, link);
    self->queued++;
    return WEIR_OK;
}

void run_queue_drop(run_queue *self, job *dropped) {
    TAILQ_REMOVE(&self->waiting, dropped, link);
    self->queued--;
}
