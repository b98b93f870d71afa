/* What a served pipeline takes and gives: its maximums, its batch and its tensors. It does not change. */
#pragma once

#include "options.h"
#include "sources.h"

#include <weir/pipeline.h>

enum { MAX_DIMENSIONS = 256 }; /* a pipeline's limit */

#define VARIES SIZE_MAX       /* the size of an axis */
#define NO_DIMENSION SIZE_MAX /* the dimension of an axis that is not just one */

typedef struct {
    weir_tensor tensor; /* its count means nothing */
    size_t dimensions[WEIR_MAX_RANK];
} declared_tensor;

/* Its names are the pipeline's. */
typedef struct {
    weir_dimension dimensions[MAX_DIMENSIONS];
    size_t sample[MAX_DIMENSIONS]; /* sizes that the model accepts, with a batch of 1 */
    size_t dimension_count;
    const char *batch; /* the first dimension, if requests share batches; or NULL */
    const char *pad;   /* or NULL */
    weir_error why_alone;
    declared_tensor *tensors[2]; /* by weir_side */
    size_t count[2];
    size_t max_json_bytes, max_json_values, max_body_bytes; /* in one request */
} signature;

/* Its index, or NO_DIMENSION. The name may be NULL. */
size_t signature_find_dimension(const signature *self, const char *name);

/* Fills a zeroed signature. It compiles an ONNX model at many sizes, and so blocks. Free it after a failure
 * too. */
weir_status signature_find(signature *self, const weir_pipeline *pipeline, const model_file *file,
                           const options *given, weir_error *error);
void signature_free(signature *self);
