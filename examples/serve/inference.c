#include "inference.h"

#include "infer_reply.h"
#include "json_text.h"
#include "no_memory.h"

#include <stdlib.h>
#include <string.h>

/* JSON takes some tenths of a microsecond for each number, so more than this goes to libuv's thread pool. So
 * does all that is compressed. */
enum { MAX_JSON_ON_LOOP = 8 << 10, MAX_ELEMENTS_ON_LOOP = 512 };

void inference_free(inference *self) {
    inference_trim(self, 0);
    bytes_trim(&self->cached_json, 0);
    infer_request_free(&self->request);
}

void inference_trim(inference *self, size_t keep) {
    bytes_trim(&self->inflated, keep);
    bytes_trim(&self->deflated, keep);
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

static void leave_deployment(inference *self) {
    self->deployment->requests--;
    self->deployment = NULL;
}

/* From here on, each step returns whether the reply is ready. */

static bool fail(inference *self, int status, outcome how) {
    if (!self->deployment) {
        http_reply_error(self->reply, status, "%s", self->error.message);
        runner_record_failure(self->runner, how, 0);
        return true;
    }
    http_reply_error(self->reply, status, "%s", revision_message(self->deployment->revision, &self->error));
    runner_record_failure(self->runner, how, uv_hrtime() - self->times.arrived);
    leave_deployment(self);
    return true;
}

static bool fail_by_status(inference *self) {
    switch (self->error.status) {
    case WEIR_ERR_INVALID: return fail(self, 400, OUTCOME_INVALID);
    case WEIR_ERR_LIMIT:
    case WEIR_ERR_NO_MEMORY: return fail(self, 503, OUTCOME_OVERLOADED);
    case WEIR_ERR_TIMEOUT: return fail(self, 504, OUTCOME_TIMEOUT);
    case WEIR_ERR_CANCELLED: return fail(self, 503, OUTCOME_CANCELLED);
    case WEIR_ERR_FAULT: return fail(self, 503, OUTCOME_FAILED);
    default: return fail(self, 500, OUTCOME_FAILED);
    }
}

static void note_no_memory(inference *self) {
    self->error.status = WEIR_OK;
    fail_for_memory(&self->error);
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
    self->work.data = self;
    uv_queue_work(self->loop, &self->work, work, after_work);
    return false;
}

static void return_from_pool(inference *self) {
    self->stage = NOT_WAITING;
    self->runner->json_requests--;
}

static uint64_t elapsed_ms(const inference *self, uint64_t now_ns) {
    return now_ns > self->times.arrived ? (now_ns - self->times.arrived) / 1000000 : 0;
}

static bool finish(inference *self) {
    if (settle_error(self)) return fail_by_status(self);
    self->has_cached_reply = !self->request.json_output_elements;
    self->times.answered = uv_hrtime();
    size_t rows = self->deployment->revision->signature.batch ? self->request.sizes[0] : 1;
    runner_record_success(self->runner, rows, &self->times);
    leave_deployment(self);
    return true;
}

/* The connection leaves its reply alone while one is due, so this may be on any thread. */
static void write_reply(inference *self) {
    const infer_request *request = &self->request;
    if (!self->has_cached_reply) infer_reply_write(&self->reply_json, request, self->output_data.data);
    if (self->reply_json.failed || !http_reply_reserve(self->reply, request->wanted_count)) {
        note_no_memory(self);
        return;
    }
    http_reply_text(self->reply, 200, "application/json", &self->reply_json);
    for (size_t i = 0; i < request->wanted_count; i++) {
        const request_tensor *output = &request->outputs[request->wanted[i]];
        if (output->is_binary)
            http_reply_add_tensor(self->reply, self->output_data.data + output->offset, output->size);
    }
    if (self->reply_coding && !http_reply_compress(self->reply, self->reply_coding, &self->deflated))
        note_no_memory(self);
}

static void write_on_pool(uv_work_t *work) {
    write_reply(work->data);
}

static void on_written(uv_work_t *work, int status) {
    (void)status; /* only a cancel fails it */
    inference *self = work->data;
    return_from_pool(self);
    finish(self);
    self->on_reply(self->data);
}

static bool answer(inference *self) {
    if (settle_error(self)) return fail_by_status(self);
    if (self->request.json_output_elements > MAX_ELEMENTS_ON_LOOP || self->reply_coding)
        return send_to_pool(self, write_on_pool, on_written);
    write_reply(self);
    return finish(self);
}

static bool allocate_outputs(void *data, const weir_tensor *outputs, void **memory) {
    inference *self = data;
    self->times.ran = uv_hrtime();
    bytes_clear(&self->output_data);
    if (!bytes_reserve(&self->output_data, infer_request_lay_out(&self->request, outputs))) return false;
    for (size_t i = 0; i < self->request.revision->signature.count[WEIR_OUTPUT]; i++)
        memory[i] = self->output_data.data + self->request.outputs[i].offset;
    return true;
}

static void on_run(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    inference *self = data;
    if (error) self->error = *error;
    if (error && self->output_data.failed) note_no_memory(self);
    self->stage = NOT_WAITING;
    weir_unref(self->future);
    self->future = NULL;
    self->runner->pending--;
    if (answer(self)) self->on_reply(self->data);
}

static bool run(inference *self, uint64_t waited_ms) {
    if (self->error.status == WEIR_ERR_INVALID) return fail_by_status(self);
    if (self->body_coding && self->error.status == WEIR_ERR_LIMIT) return fail(self, 413, OUTCOME_INVALID);
    infer_request *request = &self->request;
    self->timeout_ms = request->timeout_ms;
    if (!self->stopped_by && self->timeout_ms && waited_ms >= self->timeout_ms)
        self->stopped_by = WEIR_ERR_TIMEOUT;
    if (settle_error(self)) return fail_by_status(self);
    bytes_clear(&self->output_data);
    self->times.submitted = uv_hrtime();
    uint32_t timeout_ms = self->timeout_ms ? self->timeout_ms - (uint32_t)waited_ms : 0;
    self->future = weir_batcher_submit_at(
        self->deployment->batcher, request->sizes,
        infer_request_inputs(request, self->body + self->json_length), allocate_outputs,
        WEIR_SUBMIT_OPTIONS(.on_done = on_run, .data = self, .timeout_ms = timeout_ms), &self->error);
    if (!self->future) return fail_by_status(self);
    self->runner->pending++;
    self->stage = WITH_BATCHER;
    return false;
}

/* Inference-Header-Content-Length counts bytes as they are once inflated. */
static weir_status find_json(inference *self) {
    if (self->json_length == SIZE_MAX) self->json_length = self->body_length;
    if (self->json_length <= self->body_length) return WEIR_OK;
    return weir_fail(&self->error, WEIR_ERR_INVALID,
                     "Inference-Header-Content-Length is past the body's end");
}

static weir_status inflate_body(inference *self) {
    size_t of_model = self->deployment->revision->signature.max_body_bytes;
    size_t of_server = self->service->options->max_body;
    if (compression_inflate(&self->inflated, self->body, self->body_length,
                            of_model < of_server ? of_model : of_server, &self->error))
        return self->error.status;
    self->body = self->inflated.data;
    self->body_length = self->inflated.length;
    return find_json(self);
}

static void read_request(inference *self) {
    if (self->body_coding && inflate_body(self)) return;
    infer_request_read(&self->request, self->deployment->revision, self->body, self->json_length,
                       self->body_length - self->json_length, &self->error);
}

static void read_on_pool(uv_work_t *work) {
    read_request(work->data);
}

static void on_read(uv_work_t *work, int status) {
    (void)status;
    inference *self = work->data;
    return_from_pool(self);
    if (run(self, elapsed_ms(self, uv_hrtime()))) self->on_reply(self->data);
}

static bool is_repeat(const inference *self) {
    return self->has_cached_request && self->cached_runner == self->runner &&
           self->cached_load == self->deployment->load && self->cached_json.length == self->json_length &&
           self->request.binary_size == self->body_length - self->json_length &&
           (!self->json_length || memcmp(self->cached_json.data, self->body, self->json_length) == 0);
}

static void cache_request(inference *self) {
    if (self->error.status || self->request.json_data.length) return;
    bytes_clear(&self->cached_json);
    bytes_append(&self->cached_json, self->body, self->json_length);
    self->cached_runner = self->runner;
    self->cached_load = self->deployment->load;
    self->has_cached_request = !self->cached_json.failed;
}

bool inference_refuse_body(inference *self, runner *with, const http_request *request) {
    self->runner = with;
    self->error.status = WEIR_OK;
    if (request->body_coding == CODING_UNKNOWN) {
        weir_fail(&self->error, WEIR_ERR_INVALID, "Content-Encoding must be gzip or deflate, once");
        return fail(self, 415, OUTCOME_INVALID);
    }
    size_t length = request->stated_length ? request->stated_length : request->body.length;
    size_t max_bytes = runner_current(with)->revision->signature.max_body_bytes;
    if (length > max_bytes) {
        weir_fail(&self->error, WEIR_ERR_INVALID, "the body is more than this model's limit of %zu bytes",
                  max_bytes);
        return fail(self, 400, OUTCOME_INVALID);
    }
    size_t budget = self->service->options->max_buffered;
    if (length <= budget || length <= HTTP_MAX_HEAD) return false; /* a connection always has room for that */
    weir_fail(&self->error, WEIR_ERR_INVALID, "the body is more than all the buffers' limit of %zu bytes",
              budget);
    return fail(self, 413, OUTCOME_INVALID);
}

bool inference_start(inference *self, const http_request *request) {
    self->times.arrived = uv_hrtime();
    self->deployment = runner_current(self->runner);
    self->deployment->requests++;
    self->stopped_by = self->service->is_stuck ? WEIR_ERR_FAULT : WEIR_OK;
    self->body = request->base + request->body.at;
    self->body_length = request->body.length;
    self->json_length = request->json_length;
    self->body_coding = request->body_coding;
    self->reply_coding = request->reply_coding;
    if (!self->body_coding && find_json(self)) return fail_by_status(self);
    if (settle_error(self) || runner_admit(self->runner, &self->error)) return fail_by_status(self);
    if (!self->body_coding && is_repeat(self)) return run(self, 0);

    self->has_cached_request = false;
    self->has_cached_reply = false;
    if (self->body_coding || self->json_length > MAX_JSON_ON_LOOP) {
        self->timeout_ms =
            self->body_coding ? 0 : infer_timeout_ms(json_text_find_timeout(self->body, self->json_length));
        return send_to_pool(self, read_on_pool, on_read);
    }
    read_request(self);
    cache_request(self);
    return run(self, 0);
}

/* Work that a thread has begun is not interrupted. */
static void stop(inference *self, weir_status why) {
    if (self->stopped_by) return;
    self->stopped_by = why;
    if (self->stage == ON_THREAD_POOL) uv_cancel((uv_req_t *)&self->work);
    weir_future_cancel(self->future);
}

void inference_cancel(inference *self) {
    stop(self, WEIR_ERR_CANCELLED);
}

void inference_check(inference *self, uint64_t now_ns) {
    if (self->service->is_stuck)
        stop(self, WEIR_ERR_FAULT);
    else if (self->stage == ON_THREAD_POOL && self->timeout_ms &&
             elapsed_ms(self, now_ns) >= self->timeout_ms)
        stop(self, WEIR_ERR_TIMEOUT);
}
