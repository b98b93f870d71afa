#include "maximums.h"

#include "signature.h"

#include <string.h>

enum { DEFAULT_BATCH = 32, DEFAULT_LENGTH = 512, DEFAULT_SAMPLES = 30 * 16000, IMAGE_RANK = 4 };

/* Of a default batch's inputs and outputs. Each batch in flight has that much pinned memory. */
enum { MAX_BATCH_BYTES = 32 << 20 };

/* What a dimension with no maximum seems to count. A length is also an image's side. */
typedef enum { GIVEN, BATCH, CHANNELS, SOUND_SAMPLES, LENGTH } meaning;

typedef struct {
    const weir_pipeline *pipeline;
    size_t count;
    meaning meanings[MAX_DIMENSIONS];
    size_t sizes[MAX_DIMENSIONS];
    weir_error first_refusal;
} search;

bool starts_with_batch(const weir_pipeline *pipeline) {
    if (weir_pipeline_max_batch(pipeline)) return true;
    /* Only an ONNX file's dimension can lack a maximum, and its batch is where its first input starts. */
    return !weir_pipeline_dimension(pipeline, 0).max && weir_pipeline_axis_name(pipeline, WEIR_INPUT, 0, 0);
}

static meaning meaning_of_axis(const weir_tensor *input, size_t axis) {
    bool is_real = input->type >= WEIR_F16;
    if (axis == 0 && input->rank > 1) return BATCH;
    if (is_real && axis == 1 && input->rank == IMAGE_RANK) return CHANNELS;
    if (is_real && axis == 1 && input->rank == 2) return SOUND_SAMPLES;
    return LENGTH;
}

/* The first axis that has the dimension decides. */
static meaning guess_meaning(const search *self, size_t dimension) {
    const char *name = weir_pipeline_dimension(self->pipeline, dimension).name;
    for (size_t i = 0; i < weir_pipeline_count(self->pipeline, WEIR_INPUT); i++) {
        weir_tensor input = {0};
        weir_pipeline_describe_at(self->pipeline, WEIR_INPUT, i, self->sizes, &input, NULL);
        for (size_t axis = 0; axis < input.rank; axis++) {
            const char *found = weir_pipeline_axis_name(self->pipeline, WEIR_INPUT, i, axis);
            if (found && strcmp(found, name) == 0) return meaning_of_axis(&input, axis);
        }
    }
    return LENGTH;
}

/* Returns whether there is any such dimension. */
static bool set_sizes(search *self, meaning which, size_t size) {
    bool has_any = false;
    for (size_t i = 0; i < self->count; i++) {
        if (self->meanings[i] != which) continue;
        self->sizes[i] = size;
        has_any = true;
    }
    return has_any;
}

/* The bytes of all inputs, or of all outputs; or SIZE_MAX if the model refuses the sizes. */
static size_t bytes_at(search *self, weir_side side) {
    size_t bytes = 0;
    for (size_t i = 0; i < weir_pipeline_count(self->pipeline, side); i++) {
        weir_tensor tensor;
        if (weir_pipeline_describe_at(self->pipeline, side, i, self->sizes, &tensor, &self->first_refusal))
            return SIZE_MAX;
        bytes += tensor.count * weir_type_size(tensor.type);
    }
    return bytes;
}

static bool is_accepted(search *self) {
    return bytes_at(self, WEIR_INPUT) != SIZE_MAX && bytes_at(self, WEIR_OUTPUT) != SIZE_MAX;
}

/* A table of positions may be shorter than the default, and an image model may take only its own size. */
static bool find_longest(search *self) {
    for (size_t length = DEFAULT_LENGTH; length > 0; length--) {
        bool has_lengths = set_sizes(self, LENGTH, length);
        if (is_accepted(self)) return true;
        if (!has_lengths || self->first_refusal.status == WEIR_ERR_NO_MEMORY) break;
    }
    set_sizes(self, LENGTH, DEFAULT_LENGTH);
    return false;
}

static bool find_largest(search *self) {
    set_sizes(self, SOUND_SAMPLES, DEFAULT_SAMPLES);
    set_sizes(self, CHANNELS, 3);
    if (find_longest(self)) return true;
    return set_sizes(self, CHANNELS, 1) && find_longest(self);
}

/* Dimensions may depend on each other, as a decoder's mask is as long as its past and its new tokens. */
static bool find_sum(search *self, const weir_dimension *dimensions) {
    for (size_t sum = 0; sum < self->count; sum++) {
        for (size_t i = 0; i < self->count; i++) self->sizes[i] = i == sum ? 2 : 1;
        bool is_batch = self->meanings[sum] == BATCH || (sum == 0 && starts_with_batch(self->pipeline));
        if (!is_batch && dimensions[sum].max > 1 && is_accepted(self)) return true;
    }
    return false;
}

/* If the model refuses its largest sizes, the outputs are taken to be as large as the inputs. */
static size_t choose_batch(search *self, const weir_dimension *dimensions, bool has_largest) {
    for (size_t i = 0; i < self->count; i++) self->sizes[i] = dimensions[i].max;
    if (starts_with_batch(self->pipeline)) self->sizes[0] = 1;
    size_t rows = DEFAULT_BATCH;
    for (; rows > 1 && set_sizes(self, BATCH, rows); rows /= 2) {
        size_t inputs = bytes_at(self, WEIR_INPUT),
               outputs = has_largest ? bytes_at(self, WEIR_OUTPUT) : inputs;
        if (inputs <= MAX_BATCH_BYTES && outputs <= MAX_BATCH_BYTES - inputs) break;
    }
    return rows;
}

static weir_status take_given(const weir_pipeline *pipeline, const options *given, size_t index,
                              weir_dimension *dimension, weir_error *error) {
    *dimension = weir_pipeline_dimension(pipeline, index);
    size_t max = options_max_of(given, dimension->name);
    if (dimension->max && max > dimension->max)
        return weir_fail(error, WEIR_ERR_INVALID,
                         "--max %s=%zu is above the maximum of %zu in the file of %s", dimension->name, max,
                         dimension->max, weir_pipeline_name(pipeline));
    if (max) dimension->max = max;
    return WEIR_OK;
}

weir_status maximums_choose(const weir_pipeline *pipeline, const options *given, size_t max_batch,
                            weir_dimension *dimensions, size_t *sample, weir_error *error) {
    search self = {.pipeline = pipeline, .count = weir_pipeline_dimension_count(pipeline)};
    for (size_t i = 0; i < self.count; i++) {
        if (take_given(pipeline, given, i, &dimensions[i], error)) return error->status;
        self.sizes[i] = dimensions[i].max ? dimensions[i].max : 1;
    }
    for (size_t i = 0; i < self.count; i++)
        if (!dimensions[i].max) self.meanings[i] = guess_meaning(&self, i);
    if (max_batch && self.meanings[0] != GIVEN && starts_with_batch(pipeline)) self.meanings[0] = BATCH;
    if (starts_with_batch(pipeline)) self.sizes[0] = 1;

    bool has_largest = find_largest(&self);
    for (size_t i = 0; i < self.count; i++)
        if (!dimensions[i].max) dimensions[i].max = self.sizes[i];
    if (!has_largest && !find_sum(&self, dimensions))
        return weir_fail(error, self.first_refusal.status, "%s (--max NAME=N sets a dimension's maximum)",
                         self.first_refusal.message);
    memcpy(sample, self.sizes, self.count * sizeof *sample);
    size_t rows = max_batch ? max_batch : choose_batch(&self, dimensions, has_largest);
    for (size_t i = 0; i < self.count; i++)
        if (self.meanings[i] == BATCH) dimensions[i].max = rows;
    return WEIR_OK;
}
