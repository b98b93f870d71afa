#include "signature.h"

#include "maximums.h"
#include "no_memory.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_TRIED_SIZE = 16 };

size_t signature_find_dimension(const signature *self, const char *name) {
    for (size_t i = 0; name && i < self->dimension_count; i++)
        if (strcmp(self->dimensions[i].name, name) == 0) return i;
    return NO_DIMENSION;
}

static weir_status describe_tensors(signature *self, const weir_pipeline *pipeline, weir_side side,
                                    weir_error *error) {
    self->count[side] = weir_pipeline_count(pipeline, side);
    self->tensors[side] = calloc(self->count[side] + 1, sizeof(declared_tensor));
    if (!self->tensors[side]) return fail_for_memory(error);
    for (size_t i = 0; i < self->count[side]; i++) {
        declared_tensor *each = &self->tensors[side][i];
        if (weir_pipeline_describe_at(pipeline, side, i, self->sample, &each->tensor, error))
            return error->status;
        for (size_t axis = 0; axis < each->tensor.rank; axis++) {
            size_t dimension =
                signature_find_dimension(self, weir_pipeline_axis_name(pipeline, side, i, axis));
            each->dimensions[axis] = dimension;
            if (dimension != NO_DIMENSION && self->dimensions[dimension].max > 1)
                each->tensor.shape[axis] = VARIES;
        }
    }
    return WEIR_OK;
}

static void mark_varying_axes(signature *self, const weir_pipeline *pipeline, const size_t *sizes) {
    for (weir_side side = WEIR_INPUT; side <= WEIR_OUTPUT; side++) {
        for (size_t i = 0; i < self->count[side]; i++) {
            weir_tensor found, *known = &self->tensors[side][i].tensor;
            if (weir_pipeline_describe_at(pipeline, side, i, sizes, &found, NULL)) return;
            for (size_t axis = 0; axis < known->rank; axis++)
                if (found.shape[axis] != known->shape[axis]) known->shape[axis] = VARIES;
        }
    }
}

static void try_batches(signature *self, const weir_pipeline *pipeline, size_t *sizes) {
    if (!starts_with_batch(pipeline)) {
        mark_varying_axes(self, pipeline, sizes);
        return;
    }
    for (sizes[0] = 1; sizes[0] < self->dimensions[0].max; sizes[0] *= 2)
        mark_varying_axes(self, pipeline, sizes);
    sizes[0] = self->dimensions[0].max;
    mark_varying_axes(self, pipeline, sizes);
}

/* Returns whether any size was large enough for that. */
static bool halve(size_t *sizes, size_t count, size_t least) {
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        if (sizes[i] / 2 < least) continue;
        sizes[i] /= 2;
        has_changed = true;
    }
    return has_changed;
}

/* An ONNX file need not say which axes of its outputs vary. Trying a range of sizes also loads the kernels
 * that requests will need, so that none waits for the driver's compiler. */
static void try_sizes(signature *self, const weir_pipeline *pipeline) {
    size_t sizes[MAX_DIMENSIONS], first = starts_with_batch(pipeline) ? 1 : 0;
    memcpy(sizes, self->sample, sizeof sizes);
    /* Among several, a small size may be the channels of an image, which cannot change. */
    size_t least = self->dimension_count == first + 1 ? 1 : MIN_TRIED_SIZE;
    try_batches(self, pipeline, sizes);
    while (halve(sizes + first, self->dimension_count - first, least)) {
        try_batches(self, pipeline, sizes);
        least = MIN_TRIED_SIZE;
    }
}

/* A parsed value takes up to 80 times the memory of its text, so a request is limited to what the model can
 * use, with a wide margin. */
static void set_request_limits(signature *self, const weir_pipeline *pipeline) {
    size_t sizes[MAX_DIMENSIONS];
    for (size_t i = 0; i < self->dimension_count; i++) sizes[i] = self->dimensions[i].max;
    size_t elements = 0, bytes = 0, values = 0; /* values are the elements and the arrays that nest them */
    for (size_t i = 0; i < self->count[WEIR_INPUT]; i++) {
        weir_tensor tensor;
        if (weir_pipeline_describe_at(pipeline, WEIR_INPUT, i, sizes, &tensor, NULL)) continue;
        elements += tensor.count;
        bytes += tensor.count * weir_type_size(tensor.type);
        for (size_t depth = 0, at_depth = 1; depth < tensor.rank; depth++) {
            at_depth *= tensor.shape[depth];
            values += at_depth;
        }
    }
    self->max_json_bytes = (1 << 20) + 64 * elements;
    self->max_json_values = (1 << 16) + 2 * values;
    self->max_body_bytes = self->max_json_bytes + bytes;
}

static void choose_batch(signature *self, const weir_pipeline *pipeline, batching_mode how) {
    if (how == BATCHING_OFF)
        weir_fail(&self->why_alone, WEIR_ERR_INVALID, "--batching is off");
    else if (how == BATCHING_ON && starts_with_batch(pipeline))
        self->batch = self->dimensions[0].name;
    else
        self->batch = weir_pipeline_find_batch(pipeline, self->sample, &self->why_alone);
}

static weir_status choose_padding(signature *self, const model_file *file, const options *given,
                                  weir_error *error) {
    for (size_t i = 0; i < given->pad_count; i++) {
        size_t padded = signature_find_dimension(self, given->pads[i]);
        if (padded == NO_DIMENSION || self->dimensions[padded].name == self->pad) continue;
        if (self->pad)
            return weir_fail(error, WEIR_ERR_INVALID,
                             "%s: only one dimension can be padded, not both %s and %s", file->path,
                             self->pad, given->pads[i]);
        self->pad = self->dimensions[padded].name;
    }
    return WEIR_OK;
}

weir_status signature_find(signature *self, const weir_pipeline *pipeline, const model_file *file,
                           const options *given, weir_error *error) {
    self->dimension_count = weir_pipeline_dimension_count(pipeline);
    if (maximums_choose(pipeline, given, file->max_batch, self->dimensions, self->sample, error) ||
        describe_tensors(self, pipeline, WEIR_INPUT, error) ||
        describe_tensors(self, pipeline, WEIR_OUTPUT, error))
        return error->status;
    choose_batch(self, pipeline, given->batching);
    if (choose_padding(self, file, given, error)) return error->status;
    try_sizes(self, pipeline);
    set_request_limits(self, pipeline);
    return WEIR_OK;
}

void signature_free(signature *self) {
    free(self->tensors[WEIR_INPUT]);
    free(self->tensors[WEIR_OUTPUT]);
}
