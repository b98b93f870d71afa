#include "inference.h"

#include "infer_reply.h"
#include "json_text.h"

#include <stdlib.h>
#include <string.h>

/* JSON takes some tenths of a microsecond for each number, so more than this goes to libuv's thread pool. */
enum { MAX_JSON_ON_LOOP = 8 << 10, MAX_ELEMENTS_ON_LOOP = 512 };

static void on_run(weir_future *future, const weir_error *error, void *data);

bool inference_init(inference *self, size_t max_tensors) {
    self->work.data = self;
    self->job = (job){.inputs = (const void **)calloc(max_tensors, sizeof(void *)),
                      .outputs = (void **)calloc(max_tensors, sizeof(void *)),
                      .on_done = on_run,
                      .data = self};
    return infer_request_init(&self->request, max_tensors) && self->job.inputs && self->job.outputs;
}

void inference_free(inference *self) {
    inference_trim(self, 0);
    bytes_trim(&self->cached_json, 0);
    infer_request_free(&self->request);
    free((void *)self->job.inputs);
    free((void *)self->job.outputs);
}

void inference_trim(inference *self, size_t keep) {
    bytes_trim(&self->output_data, keep);
    bytes_trim(&self->request.json_data, keep);
    if (self->request.id.capacity > keep) {
        bytes_trim(&self->request.id, keep);
        self->has_cached_request = false;
    }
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

/* Words the error of a request that was stopped. Returns whether the request has any error. */
static bool settle_error(inference *self) {
    if (!self->stopped_by) return self->error.status;
    self->error.status = WEIR_OK; /* weir reports each of these as a cancel */
    if (self->stopped_by == WEIR_ERR_TIMEOUT)
        weir_fail(&self->error, WEIR_ERR_TIMEOUT, "the request's timeout passed while it waited");
    else if (self->stopped_by == WEIR_ERR_FAULT)
        weir_fail(&self->error, WEIR_ERR_FAULT, "the device is stuck");
    else
        weir_fail(&self->error, WEIR_ERR_CANCELLED, "the client has gone");
    return true;
}

static bool send_to_pool(inference *self, uv_work_cb work, uv_after_work_cb after_work) {
    self->stage = ON_THREAD_POOL;
    self->runner->json_requests++;
    uv_queue_work(self->loop, &self->work, work, after_work);
    return false;
}

static void return_from_pool(inference *self) {
    self->stage = NOT_WAITING;
    self->runner->json_requests--;
}

static uint64_t elapsed_ms(const inference *self, uint64_t now_ns) {
    return now_ns > self->started_ns ? (now_ns - self->started_ns) / 1000000 : 0;
}

static bool finish(inference *self) {
    if (settle_error(self)) return fail_to_run(self);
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
    return_from_pool(self);
    finish(self);
    self->on_reply(self->data);
}

static bool answer(inference *self) {
    if (settle_error(self) || self->has_cached_reply) return finish(self);
    if (self->request.json_output_elements > MAX_ELEMENTS_ON_LOOP)
        return send_to_pool(self, write_json, on_json_written);
    write_json(&self->work);
    return finish(self);
}

static void on_run(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    inference *self = data;
    if (error) self->error = *error;
    self->stage = NOT_WAITING;
    runner_done(self->runner, &self->job);
    if (answer(self)) self->on_reply(self->data);
}

static bool run(inference *self, uint64_t waited_ms) {
    if (self->error.status == WEIR_ERR_INVALID) return fail(self, 400, OUTCOME_INVALID);
    const infer_request *request = &self->request;
    self->timeout_ms = request->timeout_ms;
    if (!self->stopped_by && self->timeout_ms && waited_ms >= self->timeout_ms)
        self->stopped_by = WEIR_ERR_TIMEOUT;
    if (settle_error(self)) return fail_to_run(self);
    bytes_clear(&self->output_data);
    if (!bytes_reserve(&self->output_data, request->outputs_size)) return fail_for_memory(self);
    for (size_t i = 0; i < request->model->count[WEIR_INPUT]; i++) {
        const request_tensor *input = &request->inputs[i];
        const char *data = input->is_binary ? self->body + self->json_length : request->json_data.data;
        self->job.inputs[i] = data + input->offset;
    }
    for (size_t i = 0; i < request->model->count[WEIR_OUTPUT]; i++)
        self->job.outputs[i] = self->output_data.data + request->outputs[i].offset;
    self->job.batch = request->batch;
    self->job.timeout_ms = self->timeout_ms ? self->timeout_ms - (uint32_t)waited_ms : 0;
    if (runner_submit(self->runner, &self->job, &self->error)) return fail_to_run(self);
    self->stage = WITH_RUNNER;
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
    return_from_pool(self);
    if (run(self, elapsed_ms(self, uv_hrtime()))) self->on_reply(self->data);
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

bool inference_refuse_body(inference *self, runner *with, const http_request *request) {
    self->runner = with;
    self->error.status = WEIR_OK;
    if (request->is_encoded) {
        weir_fail(&self->error, WEIR_ERR_INVALID, "Content-Encoding is not supported: send it uncompressed");
        return fail(self, 415, OUTCOME_INVALID);
    }
    size_t length = request->stated_length ? request->stated_length : request->body.length;
    if (length > with->model->max_body_bytes) {
        weir_fail(&self->error, WEIR_ERR_INVALID, "the body is more than this model's limit of %zu bytes",
                  with->model->max_body_bytes);
        return fail(self, 400, OUTCOME_INVALID);
    }
    size_t budget = self->service->options->max_buffered;
    if (length <= budget || length <= HTTP_MAX_HEAD) return false; /* a connection always has room for that */
    weir_fail(&self->error, WEIR_ERR_INVALID, "the body is more than all the buffers' limit of %zu bytes",
              budget);
    return fail(self, 413, OUTCOME_INVALID);
}

bool inference_start(inference *self, const http_request *request) {
    self->started_ns = uv_hrtime();
    self->stopped_by = self->service->is_stuck ? WEIR_ERR_FAULT : WEIR_OK;
    self->body = request->base + request->body.at;
    self->json_length = request->json_length == SIZE_MAX ? request->body.length : request->json_length;
    self->binary_size = request->body.length - self->json_length;
    if (self->json_length > request->body.length) {
        weir_fail(&self->error, WEIR_ERR_INVALID, "Inference-Header-Content-Length is past the body's end");
        return fail(self, 400, OUTCOME_INVALID);
    }
    if (settle_error(self) || runner_admit(self->runner, &self->error)) return fail_to_run(self);
    if (is_repeat(self)) return run(self, 0);

    self->has_cached_request = false;
    self->has_cached_reply = false;
    if (self->json_length > MAX_JSON_ON_LOOP) {
        self->timeout_ms = infer_timeout_ms(json_text_find_timeout(self->body, self->json_length));
        return send_to_pool(self, read_json, on_json_read);
    }
    read_json(&self->work);
    cache_request(self);
    return run(self, 0);
}

/* JSON that a thread has begun is not interrupted. */
static bool stop(inference *self, weir_status why) {
    if (self->stopped_by) return false;
    self->stopped_by = why;
    if (self->stage == ON_THREAD_POOL) uv_cancel((uv_req_t *)&self->work);
    if (self->stage != WITH_RUNNER || !runner_cancel(self->runner, &self->job)) return false;
    self->stage = NOT_WAITING;
    return finish(self);
}

bool inference_cancel(inference *self) {
    return stop(self, WEIR_ERR_CANCELLED);
}

bool inference_check(inference *self, uint64_t now_ns) {
    if (self->service->is_stuck) return stop(self, WEIR_ERR_FAULT);
    bool is_timed_by_weir = self->job.future != NULL;
    if (is_timed_by_weir || !self->timeout_ms || elapsed_ms(self, now_ns) < self->timeout_ms) return false;
    return stop(self, WEIR_ERR_TIMEOUT);
}
