/* Takes a connection's inference requests, one at a time, from body to reply: read, run, write. */
#pragma once

#include "http_reply.h"
#include "http_request.h"
#include "infer_request.h"
#include "service.h"

typedef enum { NOT_WAITING, ON_THREAD_POOL, WITH_BATCHER } inference_stage;

typedef struct inference {
    uv_loop_t *loop;
    service *service;
    http_reply *reply;
    void (*on_reply)(void *data);
    void *data;

    runner *runner;
    deployment *deployment; /* from the start until the reply is ready; otherwise NULL */
    const char *body;
    size_t body_length, json_length;
    content_coding body_coding, reply_coding;
    request_times times;
    infer_request request;
    weir_future *future;
    bytes inflated, output_data, reply_json, deflated;

    /* The JSON that `request` was read from, if it held no data. A repeat needs no parsing. */
    bytes cached_json;
    const runner *cached_runner;
    size_t cached_load;
    bool has_cached_request, has_cached_reply;

    inference_stage stage;
    uv_work_t work;
    uint32_t timeout_ms;    /* from its arrival, as far as it is known yet; 0 for none */
    weir_status stopped_by; /* a cancel, the timeout or a stuck device; or WEIR_OK */
    weir_error error;       /* the thread pool's while it has the request */
} inference;

/* It starts with the first five fields set, and the rest zero. Never free it while a reply is due. */
void inference_free(inference *self);

/* Call it once a request has its head, and again as its body grows. If it returns true, the reply is ready
 * and the body is not needed. */
bool inference_refuse_body(inference *self, runner *with, const http_request *request);

/* Takes the complete request, and returns true if the reply is ready. Otherwise on_reply() is called later,
 * and the body is borrowed until then. The reply borrows from `self` until the next start or trim. */
bool inference_start(inference *self, const http_request *request);

/* Drops what has not started. */
void inference_cancel(inference *self);

/* Call it now and then while a reply is due. It gives up if the device is stuck, or if the timeout has passed
 * in the thread pool's queue. */
void inference_check(inference *self, uint64_t now_ns);

/* Between requests, frees each buffer of more than `keep` bytes. */
void inference_trim(inference *self, size_t keep);
