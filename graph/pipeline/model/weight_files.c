#include "graph/pipeline/model/weight_files.h"

#include "core/base/heap.h"
#include "core/base/shape_text.h"
#include "graph/pipeline/model/shape.h"
#include "graph/pipeline/model/weights.h"

typedef struct {
    weir_context *context;
    weir__reporter reporter;
    weir__model_tensor *tensors; /* the weights, in the file's order */
    bool is_first_load;          /* only then are they written */
    weir_weights *result;
} weight_reader;

static bool check_same_shape(const weight_reader *reader, const weir__model_tensor *tensor,
                             const weir_tensor *found) {
    const weir_tensor *loaded = &tensor->weight->loaded;
    if (weir__same_shape(loaded, found)) return true;
    return weir__model_fail(&reader->reporter, tensor->location, WEIR_ERR_INVALID,
                            "expected the shape that was loaded, %s, found %s",
                            weir__format_shape(loaded->shape, loaded->rank).text,
                            weir__format_shape(found->shape, found->rank).text);
}

/* A weight to which no step gave a type keeps the type that it has in the file. */
static void record_shape(weir__model_tensor *tensor, const weir_tensor *stored) {
    if (!tensor->type) tensor->type = stored->type;
    weir_tensor *loaded = &tensor->weight->loaded;
    *loaded = *stored;
    loaded->name = tensor->name;
    loaded->type = tensor->type;
}

static bool read_weight(const weight_reader *reader, const weir_tensor_file *file,
                        weir__model_tensor *tensor) {
    const weir__weight_source *source = tensor->weight;
    weir_error cause = {0};
    const weir_tensor *stored = weir_tensor_file_find(file, source->name, &cause);
    if (!stored) return weir__model_propagate(&reader->reporter, source->name_location, &cause);
    if (reader->is_first_load)
        record_shape(tensor, stored);
    else if (!check_same_shape(reader, tensor, stored))
        return false;
    size_t index = (size_t)(tensor - reader->tensors);
    if (weir__weights_upload(reader->result, index, &source->loaded, reader->context, file, stored, &cause))
        return weir__model_propagate(&reader->reporter, tensor->location, &cause);
    return true;
}

static weir_tensor_file *open_file(const weight_reader *reader, const weir__weight_source *source) {
    weir_error cause = {0};
    weir_tensor_file *file = weir_tensor_file_open(source->path, &cause);
    if (!file) weir__model_propagate(&reader->reporter, source->path_location, &cause);
    return file;
}

static int compare_paths(const void *left, const void *right) {
    const weir__model_tensor *a = *(weir__model_tensor *const *)left;
    const weir__model_tensor *b = *(weir__model_tensor *const *)right;
    int order = strcmp(a->weight->path, b->weight->path);
    return order ? order : (a > b) - (a < b);
}

/* Each file is opened once, so its weights all come from one version of it even if it is being replaced. */
static bool read_by_file(const weight_reader *reader) {
    size_t count = reader->result->count;
    weir__model_tensor **sorted = (weir__model_tensor **)weir__calloc(count, sizeof(weir__model_tensor *));
    if (!sorted) return weir__model_no_memory(&reader->reporter, "");
    for (size_t i = 0; i < count; i++) sorted[i] = &reader->tensors[i];
    qsort((void *)sorted, count, sizeof(weir__model_tensor *), compare_paths);

    weir_tensor_file *file = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        if (i == 0 || strcmp(sorted[i]->weight->path, sorted[i - 1]->weight->path) != 0) {
            weir_tensor_file_close(file);
            file = open_file(reader, sorted[i]->weight);
        }
        ok = file && read_weight(reader, file, sorted[i]);
    }
    weir_tensor_file_close(file);
    free((void *)sorted);
    return ok;
}

static weir_weights *read_all(const weir__model *model, bool is_first_load, weir_error *error) {
    weight_reader reader = {.context = model->context,
                            .reporter = weir__model_reporter(model, NULL, error),
                            .tensors = weir__model_section(model, WEIR__WEIGHTS),
                            .is_first_load = is_first_load,
                            .result = weir__weights_new(weir__model_section_count(model, WEIR__WEIGHTS))};
    if (!reader.result) {
        weir__model_no_memory(&reader.reporter, "");
        return NULL;
    }
    if (!read_by_file(&reader)) {
        weir_weights_free(reader.result);
        return NULL;
    }
    return reader.result;
}

bool weir__model_load_weights(weir__model *model, weir_error *error) {
    model->weights = read_all(model, true, error);
    return model->weights != NULL;
}

weir_weights *weir__model_read_weights(const weir__model *model, weir_error *error) {
    return read_all(model, false, error);
}
