#include "inference.h"

#include "infer_reply.h"

#include <stdlib.h>
#include <string.h>

/* JSON takes some tenths of a microsecond for each number, so more than this goes to libuv's thread pool. */
enum { MAX_JSON_ON_LOOP = 8 << 10, MAX_ELEMENTS_ON_LOOP = 512 };

bool inference_init(inference *self, size_t max_tensors) {
    self->work.data = self;
    self->inputs = calloc(max_tensors, sizeof *self->inputs);
    self->outputs = calloc(max_tensors, sizeof *self->outputs);
    return infer_request_init(&self->request, max_tensors) && self->inputs && self->outputs;
}

void inference_free(inference *self) {
    inference_trim(self, 0);
    bytes_trim(&self->cached_json, 0);
    infer_request_free(&self->request);
    free(self->inputs);
    free(self->outputs);
}

void inference_trim(inference *self, size_t keep) {
    bytes_trim(&self->output_data, keep);
    bytes_trim(&self->request.json_data, keep);
    if (self->reply_json.capacity <= keep) return;
    bytes_trim(&self->reply_json, keep);
    self->has_cached_reply = false;
}

/* From here on, each step returns whether the reply is ready. */

static bool fail(inference *self, int status, outcome how) {
    http_reply_error(self->reply, status, "%s", self->error.message);
    runner_record(self->runner, how, 0);
    return true;
}

static bool fail_to_run(inference *self) {
    switch (self->error.status) {
    case WEIR_ERR_LIMIT:
    case WEIR_ERR_NO_MEMORY: return fail(self, 503, OUTCOME_OVERLOADED);
    case WEIR_ERR_TIMEOUT: return fail(self, 504, OUTCOME_TIMEOUT);
    case WEIR_ERR_CANCELLED: return fail(self, 503, OUTCOME_CANCELLED);
    case WEIR_ERR_FAULT: return fail(self, 503, OUTCOME_FAILED);
    default: return fail(self, 500, OUTCOME_FAILED);
    }
}

static bool fail_for_memory(inference *self) {
    weir_fail(&self->error, WEIR_ERR_NO_MEMORY, "the server is out of memory for requests");
    return fail_to_run(self);
}

static bool has_failed(inference *self) {
    if (self->is_cancelled) weir_fail(&self->error, WEIR_ERR_CANCELLED, "the client has gone");
    return self->error.status;
}

static bool send_to_pool(inference *self, uv_work_cb work, uv_after_work_cb after_work) {
    self->is_on_pool = true;
    uv_queue_work(self->loop, &self->work, work, after_work);
    return false;
}

static bool finish(inference *self) {
    if (has_failed(self)) return fail_to_run(self);
    if (self->reply_json.failed) return fail_for_memory(self);
    const infer_request *request = &self->request;
    self->has_cached_reply = !request->json_output_elements;
    http_reply_text(self->reply, 200, "application/json", &self->reply_json);
    for (size_t i = 0; i < request->wanted_count; i++) {
        const request_tensor *output = &request->outputs[request->wanted[i]];
        if (output->is_binary)
            http_reply_add_tensor(self->reply, self->output_data.data + output->offset, output->size);
    }
    runner_record(self->runner, OUTCOME_OK, uv_hrtime() - self->started_ns);
    return true;
}

static void write_json(uv_work_t *work) {
    inference *self = work->data;
    infer_reply_write(&self->reply_json, &self->request, self->output_data.data);
}

static void on_json_written(uv_work_t *work, int status) {
    (void)status; /* only a cancel fails it */
    inference *self = work->data;
    self->is_on_pool = false;
    finish(self);
    self->on_reply(self->data);
}

static bool answer(inference *self) {
    if (has_failed(self) || self->has_cached_reply) return finish(self);
    if (self->request.json_output_elements > MAX_ELEMENTS_ON_LOOP)
        return send_to_pool(self, write_json, on_json_written);
    write_json(&self->work);
    return finish(self);
}

static void on_run(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    inference *self = data;
    if (error) self->error = *error;
    weir_unref(self->future);
    self->future = NULL;
    runner_done(self->runner);
    if (answer(self)) self->on_reply(self->data);
}

static bool run(inference *self) {
    if (self->error.status == WEIR_ERR_INVALID) return fail(self, 400, OUTCOME_INVALID);
    if (has_failed(self)) return fail_to_run(self);
    const infer_request *request = &self->request;
    bytes_clear(&self->output_data);
    if (!bytes_reserve(&self->output_data, request->outputs_size)) return fail_for_memory(self);
    for (size_t i = 0; i < request->model->count[WEIR_INPUT]; i++) {
        const request_tensor *input = &request->inputs[i];
        const char *data = input->is_binary ? self->body + self->json_length : request->json_data.data;
        self->inputs[i] = data + input->offset;
    }
    for (size_t i = 0; i < request->model->count[WEIR_OUTPUT]; i++)
        self->outputs[i] = self->output_data.data + request->outputs[i].offset;
    self->future =
        runner_submit(self->runner, request->batch, self->inputs, self->outputs,
                      WEIR_SUBMIT_OPTIONS(.on_done = on_run, .data = self, .timeout_ms = request->timeout_ms),
                      &self->error);
    if (!self->future) return fail_to_run(self);
    return false;
}

static void read_json(uv_work_t *work) {
    inference *self = work->data;
    infer_request_read(&self->request, self->runner->model, self->body, self->json_length, self->binary_size,
                       &self->error);
}

static void on_json_read(uv_work_t *work, int status) {
    (void)status;
    inference *self = work->data;
    self->is_on_pool = false;
    if (run(self)) self->on_reply(self->data);
}

static bool is_repeat(const inference *self) {
    return self->has_cached_request && self->request.model == self->runner->model &&
           self->request.binary_size == self->binary_size && self->cached_json.length == self->json_length &&
           (!self->json_length || memcmp(self->cached_json.data, self->body, self->json_length) == 0);
}

static void cache_request(inference *self) {
    if (self->error.status || self->request.json_data.length) return;
    bytes_clear(&self->cached_json);
    bytes_append(&self->cached_json, self->body, self->json_length);
    self->has_cached_request = !self->cached_json.failed;
}

bool inference_start(inference *self, runner *with, const http_request *request) {
    self->runner = with;
    self->started_ns = uv_hrtime();
    self->error.status = WEIR_OK;
    self->body = request->base + request->body.at;
    self->json_length = request->json_length == SIZE_MAX ? request->body.length : request->json_length;
    self->binary_size = request->body.length - self->json_length;
    if (request->is_encoded) {
        weir_fail(&self->error, WEIR_ERR_INVALID, "Content-Encoding is not supported: send it uncompressed");
        return fail(self, 415, OUTCOME_INVALID);
    }
    if (self->json_length > request->body.length) {
        weir_fail(&self->error, WEIR_ERR_INVALID, "Inference-Header-Content-Length is past the body's end");
        return fail(self, 400, OUTCOME_INVALID);
    }
    if (is_repeat(self)) return run(self);

    self->has_cached_request = false;
    self->has_cached_reply = false;
    if (self->json_length > MAX_JSON_ON_LOOP) return send_to_pool(self, read_json, on_json_read);
    read_json(&self->work);
    cache_request(self);
    return run(self);
}

void inference_cancel(inference *self) {
    self->is_cancelled = true;
    weir_future_cancel(self->future);
    if (self->is_on_pool) uv_cancel((uv_req_t *)&self->work);
}
