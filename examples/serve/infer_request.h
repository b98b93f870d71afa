/* The JSON of an inference request, checked against its model. */
#pragma once

#include "bytes.h"
#include "model.h"

#include <jansson.h>

typedef struct {
    weir_tensor tensor;
    size_t size;
    /* In bytes: of an input in the request's binary data or in `json_data`, and of an output in the outputs.
     */
    size_t offset;
    bool is_binary;
    const json_t *entry; /* its object in the request, while that is read */
} request_tensor;

typedef struct {
    const model *model;
    size_t batch;
    uint32_t timeout_ms;
    bytes id;                         /* with its terminator, or empty if there is none */
    request_tensor *inputs, *outputs; /* in the model's order */
    size_t *wanted, wanted_count;     /* the outputs to send, in the reply's order */
    size_t binary_size, outputs_size;
    size_t json_output_elements;
    bytes json_data;
} infer_request;

/* Free it even if this fails. */
bool infer_request_init(infer_request *self, size_t max_tensors);
void infer_request_free(infer_request *self);

/* Microseconds as a timeout for weir. One that is too long to matter becomes 0, for none. */
uint32_t infer_timeout_ms(int64_t microseconds);

/* Replaces the last request. With no JSON, all `binary_size` bytes are the model's only input. Any thread. */
weir_status infer_request_read(infer_request *self, const model *served, const char *json, size_t json_length,
                               size_t binary_size, weir_error *error);
