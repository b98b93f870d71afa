/* Reads a pipeline's weights, at the load and again on request. */
#include "graph/pipeline/json/weights.h"

#include "core/base/heap.h"
#include "core/base/shape_text.h"
#include "graph/pipeline/model/weights.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    weir_context *context;
    weir__json_cursor section;
    weir__variable *variables; /* the weights, in the file's order */
    bool is_first_load;        /* only then are the variables written */
    weir_weights *result;
} weight_reader;

static bool check_same_shape(const weir__json_cursor *entry, const weir_tensor *loaded,
                             const weir_tensor *found) {
    if (found->rank == loaded->rank && memcmp(found->shape, loaded->shape, found->rank * sizeof(size_t)) == 0)
        return true;
    return weir__cursor_fail(entry, WEIR_ERR_INVALID, "expected the shape that was loaded, %s, found %s",
                             weir__format_shape(loaded->shape, loaded->rank).text,
                             weir__format_shape(found->shape, found->rank).text);
}

/* A weight to which no step gave a type keeps the type that it has in the file. */
static void record_shape(weir__variable *weight, const weir_tensor *stored) {
    weir_tensor tensor = *stored;
    tensor.name = weight->tensor.name;
    if (weight->tensor.type) tensor.type = weight->tensor.type;
    weight->tensor = tensor;
}

static bool read_weight(const weight_reader *reader, const weir__json_cursor *entry,
                        const weir_tensor_file *file, weir__variable *weight) {
    weir_error cause = {0};
    weir__json_cursor name = weir__cursor_member(entry, "tensor");
    const weir_tensor *stored = weir_tensor_file_find(file, json_string_value(name.value), &cause);
    if (!stored) return weir__cursor_propagate(&name, &cause);
    if (reader->is_first_load)
        record_shape(weight, stored);
    else if (!check_same_shape(entry, &weight->tensor, stored))
        return false;
    size_t index = (size_t)(weight - reader->variables);
    if (weir__weights_upload(reader->result, index, &weight->tensor, reader->context, file, stored, &cause))
        return weir__cursor_propagate(entry, &cause);
    return true;
}

static weir_tensor_file *open_file(const weir__json_cursor *entry, const weir__variable *weight) {
    weir_error cause = {0};
    weir_tensor_file *file = weir_tensor_file_open(weight->path, &cause);
    if (!file) {
        weir__json_cursor path = weir__cursor_member(entry, "path");
        weir__cursor_propagate(&path, &cause);
    }
    return file;
}

static int compare_paths(const void *left, const void *right) {
    const weir__variable *a = *(weir__variable *const *)left, *b = *(weir__variable *const *)right;
    int order = strcmp(a->path, b->path);
    return order ? order : (a > b) - (a < b);
}

/* Each file is opened once, so its weights all come from one version of it even if it is being replaced. */
static bool read_by_file(const weight_reader *reader) {
    size_t count = reader->result->count;
    weir__variable **sorted = (weir__variable **)weir__calloc(count + 1, sizeof(weir__variable *));
    if (!sorted) return weir__cursor_no_memory(&reader->section);
    for (size_t i = 0; i < count; i++) sorted[i] = &reader->variables[i];
    qsort((void *)sorted, count, sizeof(weir__variable *), compare_paths);

    weir_tensor_file *file = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        weir__json_cursor entry = weir__cursor_member(&reader->section, sorted[i]->tensor.name);
        if (i == 0 || strcmp(sorted[i]->path, sorted[i - 1]->path) != 0) {
            weir_tensor_file_close(file);
            file = open_file(&entry, sorted[i]);
        }
        ok = file && read_weight(reader, &entry, file, sorted[i]);
    }
    weir_tensor_file_close(file);
    free((void *)sorted);
    return ok;
}

static weir_weights *read_all(const weir_pipeline *pipeline, const weir__json_cursor *root,
                              bool is_first_load) {
    weight_reader reader = {.context = pipeline->context,
                            .section = weir__cursor_member(root, "weights"),
                            .variables = pipeline->variables + pipeline->section_start[WEIR__WEIGHTS],
                            .is_first_load = is_first_load};
    reader.result = weir__weights_new(json_object_size(reader.section.value));
    if (!reader.result) {
        weir__cursor_no_memory(&reader.section);
        return NULL;
    }
    if (!read_by_file(&reader)) {
        weir_weights_free(reader.result);
        return NULL;
    }
    return reader.result;
}

bool weir__pipeline_load_weights(weir_pipeline *pipeline, const weir__json_cursor *root) {
    pipeline->weights = read_all(pipeline, root, true);
    return pipeline->weights != NULL;
}

weir_weights *weir_pipeline_read_weights(const weir_pipeline *pipeline, weir_error *error) {
    if (!pipeline) {
        weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
        return NULL;
    }
    weir__json_cursor root = weir__pipeline_root(pipeline, 0, error);
    return read_all(pipeline, &root, false);
}

weir_weights *weir_pipeline_take_weights(weir_pipeline *pipeline, weir_error *error) {
    if (!pipeline) {
        weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
        return NULL;
    }
    weir_weights *weights = pipeline->weights;
    if (!weights)
        weir_fail(error, WEIR_ERR_INVALID, "%s: its weights have been taken already", pipeline->file);
    pipeline->weights = NULL;
    return weights;
}
