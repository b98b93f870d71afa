#include "padding.h"

#include "elements.h"

#include <weir/runtime.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 3, PADDED_LENGTH = 16, STAGING_BYTES = 4 << 20 };

/* Of the norm of the difference, over that of the result. It allows for other kernels in 16 bits. */
static const double tolerance = 0.02;

typedef struct {
    size_t count;
    weir_tensor *tensors;
    void **data;
} tensor_set;

static bool set_init(tensor_set *set, size_t count) {
    *set = (tensor_set){count, calloc(count + 1, sizeof(weir_tensor)),
                        (void **)calloc(count + 1, sizeof(void *))};
    return set->tensors && set->data;
}

static void set_free(tensor_set *set) {
    for (size_t i = 0; set->data && i < set->count; i++) free(set->data[i]);
    free(set->tensors);
    free((void *)set->data);
}

static bool allocate(tensor_set *set, size_t index, const weir_tensor *tensor) {
    set->tensors[index] = *tensor;
    set->data[index] = calloc(tensor->count + 1, weir_type_size(tensor->type));
    return set->data[index] != NULL;
}

static bool allocate_outputs(void *data, const weir_tensor *outputs, void **memory) {
    tensor_set *set = data;
    for (size_t i = 0; i < set->count; i++) {
        if (!allocate(set, i, &outputs[i])) return false;
        memory[i] = set->data[i];
    }
    return true;
}

/* Any table has the indices 0 and 1, apart from one of token types, which may have only 0. */
static double sample_value(const weir_tensor *input, bool is_first, size_t index) {
    if (strcasestr(input->name, "mask")) return 1;
    if (input->type >= WEIR_F16) return (double)(index % 7) / 4 - 0.5;
    return is_first && index % 3 != 1;
}

static weir_status make_inputs(const weir_pipeline *pipeline, const size_t *sizes, tensor_set *inputs,
                               weir_error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        weir_tensor input;
        if (weir_pipeline_describe_at(pipeline, WEIR_INPUT, i, sizes, &input, error)) return error->status;
        if (!allocate(inputs, i, &input)) return weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
        for (size_t j = 0; j < input.count; j++)
            element_store(inputs->data[i], input.type, j, sample_value(&input, i == 0, j));
    }
    return WEIR_OK;
}

typedef struct {
    weir_runtime *runtime;
    weir_pipeline *pipeline;
    const signature *served;
    size_t sizes[MAX_DIMENSIONS];
    tensor_set inputs;
} trial;

static weir_status run(const trial *self, const char *pad, tensor_set *outputs, weir_error *error) {
    weir_dimension dimensions[MAX_DIMENSIONS];
    size_t count = self->served->dimension_count, padded = signature_find_dimension(self->served, pad);
    for (size_t i = 0; i < count; i++) {
        dimensions[i] = self->served->dimensions[i];
        size_t max = i == padded ? PADDED_LENGTH : self->sizes[i];
        if (max < dimensions[i].max) dimensions[i].max = max;
    }
    WEIR_AUTO weir_batcher *batcher =
        weir_pipeline_batcher(self->runtime, self->pipeline,
                              WEIR_BATCHER_OPTIONS(.dimensions = dimensions, .dimension_count = count,
                                                   .pad = pad, .max_in_flight = 1),
                              error);
    if (!batcher) return error->status;
    WEIR_AUTO weir_future *future =
        weir_batcher_submit_at(batcher, self->sizes, (const void *const *)self->inputs.data, allocate_outputs,
                               WEIR_SUBMIT_OPTIONS(.data = outputs), error);
    return future ? weir_future_wait(future, error) : error->status;
}

static bool agree(const tensor_set *alone, const tensor_set *padded, size_t index) {
    const weir_tensor *tensor = &alone->tensors[index];
    if (tensor->count != padded->tensors[index].count) return false;
    double differences = 0, squares = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        double wanted = element_load(alone->data[index], tensor->type, i);
        double found = element_load(padded->data[index], tensor->type, i);
        if (!isfinite(wanted)) continue;
        differences += (found - wanted) * (found - wanted);
        squares += wanted * wanted;
    }
    return differences <= tolerance * tolerance * squares;
}

static weir_status compare(trial *self, tensor_set *alone, tensor_set *padded, weir_error *error) {
    const char *pad = self->served->pad;
    size_t dimension = signature_find_dimension(self->served, pad);
    memcpy(self->sizes, self->served->sample, sizeof self->sizes);
    self->sizes[dimension] = self->served->dimensions[dimension].max > LENGTH ? LENGTH : 1;
    if (make_inputs(self->pipeline, self->sizes, &self->inputs, error) || run(self, pad, padded, error) ||
        run(self, NULL, alone, error))
        return error->status;
    for (size_t i = 0; i < alone->count; i++)
        if (!agree(alone, padded, i))
            return weir_fail(error, WEIR_ERR_INVALID,
                             "padding changes its output \"%s\". It needs a mask in which 0 hides a place",
                             alone->tensors[i].name);
    return WEIR_OK;
}

weir_status padding_check(weir_context *context, weir_pipeline *pipeline, const signature *served,
                          weir_error *error) {
    weir_error cause = {0};
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(
        NULL, context, WEIR_RUNTIME_OPTIONS(.streams = 1, .staging_bytes = STAGING_BYTES), &cause);
    trial self = {runtime, pipeline, served, .sizes = {0}};
    tensor_set alone = {0}, padded = {0};
    if (!set_init(&self.inputs, served->count[WEIR_INPUT]) || !set_init(&alone, served->count[WEIR_OUTPUT]) ||
        !set_init(&padded, served->count[WEIR_OUTPUT]))
        weir_fail(&cause, WEIR_ERR_NO_MEMORY, "out of memory");
    else if (runtime)
        compare(&self, &alone, &padded, &cause);
    set_free(&self.inputs);
    set_free(&alone);
    set_free(&padded);
    if (!cause.status) return WEIR_OK;
    return weir_fail(error, cause.status, "--pad %s does not suit %s: %s", served->pad,
                     weir_pipeline_name(pipeline), cause.message);
}
