#include "sizes.h"

#include "allocate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXAMPLE_SIZE = 128, EXAMPLE_IMAGE_SIZE = 224, IMAGE_RANK = 4 };

#define NOT_GIVEN SIZE_MAX

bool has_batch(const weir_pipeline *pipeline) {
    if (weir_pipeline_max_batch(pipeline)) return true;
    /* Only an ONNX file's dimension can lack a maximum, and its batch is where its first input starts. */
    return !weir_pipeline_dimension(pipeline, 0).max && weir_pipeline_axis_name(pipeline, WEIR_INPUT, 0, 0);
}

bool has_other_dimensions(const weir_pipeline *pipeline) {
    return weir_pipeline_dimension_count(pipeline) > (has_batch(pipeline) ? 1 : 0);
}

size_t max_batch_of(const weir_pipeline *pipeline) {
    size_t max_batch = weir_pipeline_max_batch(pipeline);
    return max_batch ? max_batch : 1;
}

/* Its index, or the number of dimensions if there is no such name or it is NULL. */
static size_t find_dimension(const weir_pipeline *pipeline, const char *name) {
    size_t count = weir_pipeline_dimension_count(pipeline);
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(weir_pipeline_dimension(pipeline, i).name, name) == 0) return i;
    return count;
}

static bool needs_example(const weir_pipeline *pipeline, size_t dimension) {
    bool is_batch = dimension == 0 && has_batch(pipeline);
    return !is_batch && !weir_pipeline_dimension(pipeline, dimension).max;
}

/* There is always a first element, so that a pipeline with no dimensions can be given a batch of 1. */
static size_t *allocate_sizes(const weir_pipeline *pipeline, weir_error *error) {
    return allocate(weir_pipeline_dimension_count(pipeline) + 1, sizeof(size_t), error);
}

/* Whether the dimension is the height or the width of an input that looks like images. */
static bool is_image_side(const weir_pipeline *pipeline, size_t dimension, const size_t *sizes) {
    for (size_t i = 0; i < weir_pipeline_count(pipeline, WEIR_INPUT); i++) {
        weir_tensor input;
        if (weir_pipeline_describe_at(pipeline, WEIR_INPUT, i, sizes, &input, NULL)) continue;
        if (input.rank != IMAGE_RANK) continue;
        const char *height = weir_pipeline_axis_name(pipeline, WEIR_INPUT, i, IMAGE_RANK - 2);
        const char *width = weir_pipeline_axis_name(pipeline, WEIR_INPUT, i, IMAGE_RANK - 1);
        if (!height || !width) continue; /* such as past keys */
        if (find_dimension(pipeline, height) == dimension || find_dimension(pipeline, width) == dimension)
            return true;
    }
    return false;
}

size_t *default_sizes(const weir_pipeline *pipeline, weir_error *error) {
    size_t count = weir_pipeline_dimension_count(pipeline);
    size_t *sizes = allocate_sizes(pipeline, error);
    if (!sizes) return NULL;
    for (size_t i = 0; i < count; i++)
        sizes[i] = needs_example(pipeline, i) ? EXAMPLE_SIZE : weir_pipeline_dimension(pipeline, i).max;
    if (has_batch(pipeline)) sizes[0] = 1;
    for (size_t i = 0; i < count; i++)
        if (needs_example(pipeline, i) && is_image_side(pipeline, i, sizes)) sizes[i] = EXAMPLE_IMAGE_SIZE;
    return sizes;
}

size_t *copy_sizes(const weir_pipeline *pipeline, const size_t *sizes, weir_error *error) {
    size_t *copy = allocate_sizes(pipeline, error);
    if (copy) memcpy(copy, sizes, weir_pipeline_dimension_count(pipeline) * sizeof *copy);
    return copy;
}

static void add_to_list(sizes_text *list, const char *name, const char *rest) {
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s%s", used ? ", " : "", name, rest);
}

static void add_size_to_list(sizes_text *list, const char *name, size_t size) {
    char number[24];
    snprintf(number, sizeof number, " %zu", size);
    add_to_list(list, name, number);
}

sizes_text format_sizes(const weir_pipeline *pipeline, const size_t *sizes) {
    sizes_text list = {""};
    for (size_t i = 0; i < weir_pipeline_dimension_count(pipeline); i++)
        add_size_to_list(&list, weir_pipeline_dimension(pipeline, i).name, sizes[i]);
    return *list.text ? list : (sizes_text){"batch 1"};
}

static weir_status refuse_name(const weir_pipeline *pipeline, const char *name, weir_error *error) {
    sizes_text known = {""};
    for (size_t i = 0; i < weir_pipeline_dimension_count(pipeline); i++)
        add_to_list(&known, weir_pipeline_dimension(pipeline, i).name, "");
    return weir_fail(error, WEIR_ERR_INVALID, "there is no dimension '%s'; the pipeline has: %s", name,
                     *known.text ? known.text : "none");
}

static weir_status read_given_sizes(const arguments *args, const weir_pipeline *pipeline, size_t *given,
                                    weir_error *error) {
    for (size_t i = 0; i < weir_pipeline_dimension_count(pipeline); i++) given[i] = NOT_GIVEN;
    if (args->batch) given[0] = args->batch;
    for (const named_size *each = args->sizes.items; each < args->sizes.items + args->sizes.count; each++) {
        size_t index = find_dimension(pipeline, each->name);
        if (index == weir_pipeline_dimension_count(pipeline)) return refuse_name(pipeline, each->name, error);
        if (given[index] != NOT_GIVEN && given[index] != each->size)
            return weir_fail(error, WEIR_ERR_INVALID, "--batch is %zu, but --size gives %s as %zu",
                             args->batch, each->name, each->size);
        given[index] = each->size;
    }
    return WEIR_OK;
}

static weir_status settle_sizes(const weir_pipeline *pipeline, const size_t *given, size_t *sizes,
                                weir_error *error) {
    sizes_text examples = {""};
    bool has_defaults = false;
    for (size_t i = 0; i < weir_pipeline_dimension_count(pipeline); i++) {
        if (given[i] != NOT_GIVEN) {
            sizes[i] = given[i];
            continue;
        }
        has_defaults = true;
        if (needs_example(pipeline, i))
            add_size_to_list(&examples, weir_pipeline_dimension(pipeline, i).name, sizes[i]);
    }
    if (*examples.text) fprintf(stderr, "weir: using example sizes: %s\n", examples.text);

    weir_error why = {0};
    if (weir_pipeline_measure_at(pipeline, sizes, NULL, NULL, &why) == WEIR_OK) return WEIR_OK;
    bool others_may_work = has_defaults && why.status != WEIR_ERR_NO_MEMORY;
    return weir_fail(error, why.status, "%.440s%s", why.message,
                     others_may_work ? "; give sizes that suit it with --size NAME=N" : "");
}

size_t *choose_sizes(const arguments *args, const weir_pipeline *pipeline, weir_error *error) {
    size_t *sizes = default_sizes(pipeline, error), *given = allocate_sizes(pipeline, error);
    if (!error->status) read_given_sizes(args, pipeline, given, error);
    if (!error->status) settle_sizes(pipeline, given, sizes, error);
    free(given);
    if (!error->status) return sizes;
    free(sizes);
    return NULL;
}
