#include "padding.h"

#include "elements.h"
#include "no_memory.h"

#include <weir/runtime.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STAGING_BYTES = 4 << 20 };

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

/* What the integer inputs hold, apart from masks. Each suits more models than the one before, and shows less:
 * a table of token types may have only 0. */
typedef enum { IDS_AND_ONES, IDS_AND_ZEROS, BITS_AND_ZEROS, PATTERN_COUNT } pattern;

typedef struct {
    weir_pipeline *pipeline;
    const signature *served;
    size_t dimension; /* that is padded */
    double tolerance; /* of the norm of a difference, over that of the result */
    weir_batcher *plain, *padding;
    pattern pattern;
    size_t sizes[MAX_DIMENSIONS];
    bool has_seen_values; /* that are finite and not 0 */
} trial;

static double sample_value(const trial *self, const weir_tensor *input, bool is_first, size_t index) {
    size_t varied = index * 5 + self->sizes[self->dimension];
    if (strcasestr(input->name, "mask") || input->type == WEIR_BOOL) return 1;
    if (input->type >= WEIR_F16) return (double)(varied % 7) / 4 - 0.9;
    if (!is_first) return self->pattern == IDS_AND_ONES;
    return self->pattern == BITS_AND_ZEROS ? varied % 3 != 0 : (double)(2 + varied % 8);
}

static weir_status make_inputs(const trial *self, tensor_set *inputs, weir_error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        weir_tensor input;
        if (weir_pipeline_describe_at(self->pipeline, WEIR_INPUT, i, self->sizes, &input, error))
            return error->status;
        if (!allocate(inputs, i, &input)) return fail_for_memory(error);
        for (size_t j = 0; j < input.count; j++)
            element_store(inputs->data[i], input.type, j, sample_value(self, &input, i == 0, j));
    }
    return WEIR_OK;
}

static weir_status run(const trial *self, weir_batcher *batcher, const tensor_set *inputs,
                       tensor_set *outputs, weir_error *error) {
    WEIR_AUTO weir_future *future =
        weir_batcher_submit_at(batcher, self->sizes, (const void *const *)inputs->data, allocate_outputs,
                               WEIR_SUBMIT_OPTIONS(.data = outputs), error);
    return future ? weir_future_wait(future, error) : error->status;
}

static bool agree(trial *self, const tensor_set *alone, const tensor_set *padded, size_t index) {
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
    if (squares > 0) self->has_seen_values = true;
    return differences <= self->tolerance * self->tolerance * squares;
}

typedef enum { AGREES, DIFFERS, FAILS_ALONE } verdict;

static verdict compare(trial *self, tensor_set *inputs, tensor_set *alone, tensor_set *padded,
                       weir_error *error) {
    if (make_inputs(self, inputs, error) || run(self, self->plain, inputs, alone, error)) return FAILS_ALONE;
    if (run(self, self->padding, inputs, padded, error)) return DIFFERS;
    for (size_t i = 0; i < alone->count; i++) {
        if (agree(self, alone, padded, i)) continue;
        weir_fail(error, WEIR_ERR_INVALID, "padding changes its output \"%s\"", alone->tensors[i].name);
        return DIFFERS;
    }
    return AGREES;
}

static verdict try_pattern(trial *self, weir_error *error) {
    tensor_set inputs = {0}, alone = {0}, padded = {0};
    const size_t *count = self->served->count;
    verdict found = DIFFERS;
    if (set_init(&inputs, count[WEIR_INPUT]) && set_init(&alone, count[WEIR_OUTPUT]) &&
        set_init(&padded, count[WEIR_OUTPUT]))
        found = compare(self, &inputs, &alone, &padded, error);
    else
        fail_for_memory(error);
    set_free(&inputs);
    set_free(&alone);
    set_free(&padded);
    return found;
}

static verdict try_length(trial *self, size_t length, weir_error *error) {
    self->sizes[self->dimension] = length;
    verdict found = FAILS_ALONE;
    for (self->pattern = 0; found == FAILS_ALONE && self->pattern < PATTERN_COUNT; self->pattern++) {
        *error = (weir_error){0};
        found = try_pattern(self, error);
    }
    return found;
}

/* A model may refuse short requests. The long one shows that it can take the padding of its longest. */
static weir_status try_lengths(trial *self, weir_error *error) {
    static const size_t short_lengths[] = {1, 2, 3, 5, 9};
    const weir_dimension *padded = &self->served->dimensions[self->dimension];
    weir_error cause;
    for (size_t i = 0; i < sizeof short_lengths / sizeof *short_lengths && short_lengths[i] < padded->max;
         i++)
        if (try_length(self, short_lengths[i], &cause) == DIFFERS)
            return weir_fail(error, cause.status, "at a length of %zu, %s", short_lengths[i], cause.message);
    size_t length = padded->max - 1;
    if (try_length(self, length, &cause) != AGREES)
        return weir_fail(error, cause.status, "at a length of %zu, %s; a lower --max %s may help", length,
                         cause.message, padded->name);
    if (self->has_seen_values) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID,
                     "its outputs for sample requests are all 0, which shows nothing");
}

static weir_batcher *make_batcher(const trial *self, weir_runtime *runtime, const char *pad,
                                  weir_error *error) {
    weir_dimension dimensions[MAX_DIMENSIONS];
    size_t count = self->served->dimension_count;
    for (size_t i = 0; i < count; i++) {
        dimensions[i] = self->served->dimensions[i];
        if (i != self->dimension) dimensions[i].max = self->sizes[i];
    }
    return weir_pipeline_batcher(runtime, self->pipeline,
                                 WEIR_BATCHER_OPTIONS(.dimensions = dimensions, .dimension_count = count,
                                                      .pad = pad, .max_in_flight = 1, .max_graph_bytes = 1),
                                 error);
}

/* Other lengths get other kernels, which round in other ways. A file may have 16 bits of its own. */
static double tolerance_of(weir_type precision) {
    if (precision == WEIR_BF16) return 0.03;
    return precision == WEIR_F32 ? 0.001 : 0.005;
}

weir_status padding_check(weir_context *context, weir_pipeline *pipeline, const signature *served,
                          weir_type precision, const char *path, weir_error *error) {
    trial self = {pipeline, served, signature_find_dimension(served, served->pad),
                  .tolerance = tolerance_of(precision)};
    memcpy(self.sizes, served->sample, sizeof self.sizes);
    weir_error cause = {0};
    WEIR_AUTO weir_runtime *runtime =
        weir_runtime_new(NULL, context,
                         WEIR_RUNTIME_OPTIONS(.streams = 1, .staging_bytes = STAGING_BYTES,
                                              .graph_cache_entries = WEIR_GRAPH_CACHE_OFF),
                         &cause);
    if (runtime) self.padding = make_batcher(&self, runtime, served->pad, &cause);
    if (self.padding) self.plain = make_batcher(&self, runtime, NULL, &cause);
    if (self.plain) try_lengths(&self, &cause);
    weir_unref(self.plain);
    weir_unref(self.padding);
    if (!cause.status) return WEIR_OK;
    return weir_fail(error, cause.status, "--pad %s does not suit %s: %s", served->pad, path, cause.message);
}
