#include "inputs.h"

#include "allocate.h"
#include "shapes.h"
#include "sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BATCH_SEARCHED = 65536 };

const char *path_for(const named_files *files, const char *name) {
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].name, name) == 0) return files->items[i].path;
    return NULL;
}

static void check_name(const weir_pipeline *pipeline, const size_t *sizes, weir_side side, const char *name,
                       weir_error *error) {
    char known[400] = "none";
    size_t length = 0;
    for (size_t i = 0; i < weir_pipeline_count(pipeline, side); i++) {
        const char *candidate = describe(pipeline, side, i, sizes).name;
        if (strcmp(candidate, name) == 0) return;
        if (length < sizeof known)
            length +=
                (size_t)snprintf(known + length, sizeof known - length, "%s%s", i ? ", " : "", candidate);
    }
    weir_fail(error, WEIR_ERR_INVALID, "there is no %s '%s'; the pipeline has: %s%s",
              side == WEIR_INPUT ? "input" : "output", name, known, length < sizeof known ? "" : "...");
}

static bool open_input(input_file *input, const arguments *args, const char *name, weir_error *error) {
    *input = (input_file){.name = name, .path = path_for(&args->files[WEIR_INPUT], name)};
    if (!input->path) {
        weir_fail(error, WEIR_ERR_INVALID, "input '%s' has no file; add --in %s=FILE", name, name);
        return false;
    }
    input->file = weir_tensor_file_open(input->path, error);
    if (!input->file) return false;
    bool has_several = weir_tensor_file_at(input->file, 1) != NULL;
    input->tensor = weir_tensor_file_find(input->file, has_several ? name : NULL, error);
    return input->tensor != NULL;
}

static bool same_shape(const weir_tensor *a, const weir_tensor *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static weir_status refuse_shape(const input_file *input, const char *expected, weir_error *error) {
    return weir_fail(error, WEIR_ERR_INVALID, "input '%s': expected shape %s, found %s in %s", input->name,
                     expected, weir__format_shape(input->tensor->shape, input->tensor->rank).text,
                     input->path);
}

/* It leaves out the number of rows, which may be anything. */
static weir_status solve_sizes(input_set *inputs, const weir_pipeline *pipeline, weir_error *error) {
    weir_tensor *shapes = allocate(inputs->count, sizeof *shapes, error);
    if (!shapes) return error->status;
    for (size_t i = 0; i < inputs->count; i++) {
        shapes[i] = *inputs->files[i].tensor;
        if (weir_pipeline_has_rows(pipeline)) shapes[i].shape[0] = 1;
    }
    weir_status status = weir_pipeline_sizes_for(pipeline, shapes, inputs->sizes, error);
    free(shapes);
    return status;
}

static weir_status count_rows(input_set *inputs, const weir_pipeline *pipeline, weir_error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        const input_file *input = &inputs->files[i];
        weir_tensor expected = describe(pipeline, WEIR_INPUT, i, inputs->sizes);
        size_t rows = input->tensor->shape[0];
        expected.shape[0] = rows;
        if (!same_shape(&expected, input->tensor))
            return refuse_shape(input, shape_in_pipeline(pipeline, WEIR_INPUT, i, inputs->sizes).text, error);
        if (i && rows != inputs->rows)
            return weir_fail(error, WEIR_ERR_INVALID,
                             "input '%s': expected %zu rows, as '%s' has, found %zu in %s", input->name,
                             inputs->rows, inputs->files[0].name, rows, input->path);
        inputs->rows = rows;
    }
    return WEIR_OK;
}

static bool fits(const input_set *inputs, const weir_pipeline *pipeline, size_t batch, weir_error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        weir_tensor expected;
        if (weir_pipeline_describe(pipeline, WEIR_INPUT, i, batch, &expected, error)) return false;
        if (same_shape(&expected, inputs->files[i].tensor)) continue;
        if (!error) return false;
        char text[sizeof(weir__shape_text) + 80], note[80] = "";
        size_t max_batch = weir_pipeline_max_batch(pipeline);
        if (max_batch) snprintf(note, sizeof note, " (at batch %zu; batch.max is %zu)", batch, max_batch);
        snprintf(text, sizeof text, "%s%s", weir__format_shape(expected.shape, expected.rank).text, note);
        refuse_shape(&inputs->files[i], text, error);
        return false;
    }
    return true;
}

/* The smallest batch that fits, or else the nearest. Sizes nearly always grow with it, but need not. */
static size_t search_batch(const input_set *inputs, const weir_pipeline *pipeline) {
    size_t elements = 0;
    for (size_t i = 0; i < inputs->count; i++) elements += inputs->files[i].tensor->count;
    size_t nearest = weir_pipeline_batch_for(pipeline, elements);
    if (fits(inputs, pipeline, nearest, NULL)) return nearest;
    for (size_t batch = 1; batch <= max_batch_of(pipeline) && batch <= MAX_BATCH_SEARCHED; batch++)
        if (fits(inputs, pipeline, batch, NULL)) return batch;
    return nearest;
}

static weir_status find_batch(input_set *inputs, const weir_pipeline *pipeline, size_t given,
                              weir_error *error) {
    size_t batch = given ? given : search_batch(inputs, pipeline);
    inputs->sizes[0] = batch;
    if (!fits(inputs, pipeline, batch, error)) return error->status;
    if (!given && batch < max_batch_of(pipeline) && fits(inputs, pipeline, batch + 1, NULL))
        weir_fail(error, WEIR_ERR_INVALID, "the inputs fit both batch %zu and batch %zu; choose with --batch",
                  batch, batch + 1);
    return error->status;
}

/* --batch may choose among the sizes that fit, or give one that no input tells. */
static weir_status impose_batch(input_set *inputs, const weir_pipeline *pipeline, size_t batch,
                                weir_error *error) {
    size_t solved = inputs->sizes[0];
    if (batch) inputs->sizes[0] = batch;
    for (size_t i = 0; i < inputs->count; i++) {
        weir_tensor expected = describe(pipeline, WEIR_INPUT, i, inputs->sizes);
        if (!same_shape(&expected, inputs->files[i].tensor))
            return weir_fail(error, WEIR_ERR_INVALID, "--batch is %zu, but the inputs have %s %zu", batch,
                             weir_pipeline_dimension(pipeline, 0).name, solved);
    }
    return WEIR_OK;
}

/* A bounded batch alone can be searched for, however a shape depends on it. The library solves the rest. */
static weir_status find_sizes(input_set *inputs, const weir_pipeline *pipeline, size_t batch,
                              weir_error *error) {
    bool has_rows = weir_pipeline_has_rows(pipeline);
    bool can_search = weir_pipeline_dimension_count(pipeline) == (weir_pipeline_max_batch(pipeline) ? 1 : 0);
    if (!can_search && solve_sizes(inputs, pipeline, error)) return error->status;
    if (has_rows && inputs->count) return count_rows(inputs, pipeline, error);

    weir_status status = can_search ? find_batch(inputs, pipeline, batch, error)
                                    : impose_batch(inputs, pipeline, batch, error);
    if (has_rows) {
        inputs->rows = inputs->sizes[0];
        inputs->sizes[0] = 1;
    }
    return status;
}

static weir_status check_names(const weir_pipeline *pipeline, const size_t *sizes, weir_side side,
                               const arguments *args, weir_error *error) {
    for (size_t i = 0; i < args->files[side].count; i++)
        check_name(pipeline, sizes, side, args->files[side].items[i].name, error);
    return error->status;
}

weir_status inputs_open(input_set *inputs, const arguments *args, const weir_pipeline *pipeline,
                        weir_error *error) {
    size_t count = weir_pipeline_count(pipeline, WEIR_INPUT);
    *inputs = (input_set){.files = allocate(count, sizeof(input_file), error),
                          .sizes = default_sizes(pipeline, error),
                          .rows = 1};
    if (error->status || check_names(pipeline, inputs->sizes, WEIR_INPUT, args, error)) return error->status;
    for (size_t i = 0; i < count; i++) {
        const char *name = describe(pipeline, WEIR_INPUT, i, inputs->sizes).name;
        if (!open_input(&inputs->files[inputs->count++], args, name, error)) return error->status;
    }
    if (find_sizes(inputs, pipeline, args->batch, error)) return error->status;
    /* An ONNX model describes its outputs only at sizes that it can take. */
    if (weir_pipeline_measure_at(pipeline, inputs->sizes, NULL, NULL, error)) return error->status;
    return check_names(pipeline, inputs->sizes, WEIR_OUTPUT, args, error);
}

void inputs_close(input_set *inputs) {
    for (size_t i = 0; i < inputs->count; i++) weir_tensor_file_close(inputs->files[i].file);
    free(inputs->files);
    free(inputs->sizes);
}
