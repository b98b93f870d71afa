/* The JSON of an inference request, checked against its model. */
#pragma once

#include "bytes.h"
#include "model.h"

#include <jansson.h>

typedef struct {
    weir_tensor tensor; /* an output has its shape once the request has run */
    size_t size;
    /* In bytes: of an input in the request's binary data or in `json_data`, and of an output in the outputs.
     */
    size_t offset;
    bool is_binary;
    const json_t *entry; /* its object in the request, while that is read */
} request_tensor;

/* It starts as {0}. */
typedef struct {
    const revision *revision;
    uint32_t timeout_ms;
    bytes id; /* with its terminator, or empty if there is none */
    size_t binary_size, json_output_elements, wanted_count;
    bytes json_data;

    bytes arrays;                     /* has the memory of the rest */
    size_t *sizes;                    /* by dimension */
    request_tensor *inputs, *outputs; /* in the model's order */
    size_t *wanted;                   /* the outputs to send, in the reply's order */
    weir_tensor *given;               /* the shapes of the inputs, as the request has them */
    const void **input_data;
} infer_request;

void infer_request_free(infer_request *self);

/* Microseconds as a timeout for weir. One that is too long to matter becomes 0, for none. */
uint32_t infer_timeout_ms(int64_t microseconds);

/* Replaces the last request. With no JSON, all `binary_size` bytes are the model's only input. The revision
 * must be alive for every later use. Any thread. */
weir_status infer_request_read(infer_request *self, const revision *served, const char *json,
                               size_t json_length, size_t binary_size, weir_error *error);

/* Where each input lies, given the request's binary data. */
const void *const *infer_request_inputs(infer_request *self, const char *binary);

/* Takes the shapes of the outputs, and lays them end to end. Returns their bytes. */
size_t infer_request_lay_out(infer_request *self, const weir_tensor *outputs);
