/* Takes a connection's inference requests, one at a time, from body to reply: read, run, write. */
#pragma once

#include "http_reply.h"
#include "http_request.h"
#include "infer_request.h"
#include "runner.h"

typedef struct inference {
    uv_loop_t *loop;
    http_reply *reply;
    void (*on_reply)(void *data);
    void *data;

    runner *runner;
    const char *body;
    size_t json_length, binary_size;
    uint64_t started_ns;
    infer_request request;
    const void **inputs;
    void **outputs;
    bytes output_data, reply_json;
    /* The JSON that `request` was read from, if it held no data. A repeat needs no parsing. */
    bytes cached_json;
    bool has_cached_request, has_cached_reply;

    weir_future *future;
    uv_work_t work;
    bool is_on_pool, is_cancelled;
    weir_error error;
} inference;

/* Set the first four fields before this. Free it even if this fails, but never while a reply is due. */
bool inference_init(inference *self, size_t max_tensors);
void inference_free(inference *self);

/* Returns true if the reply is ready. Otherwise on_reply() is called later, and the body is borrowed until
 * then. The reply borrows from `self` until the next start or trim. */
bool inference_start(inference *self, runner *with, const http_request *request);

/* Drops what has not started. on_reply() is still called. */
void inference_cancel(inference *self);

/* Between requests, frees each buffer of more than `keep` bytes. */
void inference_trim(inference *self, size_t keep);
