/* Reads a pipeline's weights into sealed buffers, at the load and again on request. */
#include "graph/pipeline/json/pipeline.h"

#include <weir/buffer.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It has its own copy of the names, after the bindings, so that it can outlive the pipeline. */
typedef struct {
    weir_weights weights;
    weir_binding bindings[];
} weight_set;

typedef struct {
    char text[WEIR_MAX_RANK * sizeof "18446744073709551615, " + sizeof "[]"];
} shape_text;

static shape_text write_shape(const weir_tensor *tensor) {
    shape_text shape = {"["};
    size_t used = 1;
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%zu", axis ? ", " : "",
                                 tensor->shape[axis]);
    shape.text[used] = ']';
    return shape;
}

static weight_set *new_set(const weir__variable *weights, size_t count) {
    size_t bytes = sizeof(weight_set) + count * sizeof(weir_binding);
    for (size_t i = 0; i < count; i++) bytes += strlen(weights[i].tensor.name) + 1;
    weight_set *set = calloc(1, bytes);
    if (!set) return NULL;
    set->weights = (weir_weights){set->bindings, count};
    char *names = (char *)(set->bindings + count);
    for (size_t i = 0; i < count; i++) {
        set->bindings[i].name = names;
        names = stpcpy(names, weights[i].tensor.name) + 1;
    }
    return set;
}

void weir_weights_free(weir_weights *weights) {
    for (size_t i = 0; weights && i < weights->count; i++) weir_unref(weights->bindings[i].arg.as.buffer);
    free(weights);
}

/* At the load, `learned` takes the tensor's shape. After it, that is NULL and the shape must be the same. */
static bool read_weight(weir_context *context, const weir__place *entry, const weir_tensor_file *file,
                        const weir_tensor *wanted, weir_tensor *learned, weir_binding *binding) {
    weir_error cause = {0};
    const char *name = json_string_value(json_object_get(entry->value, "tensor"));
    const weir_tensor *stored = weir_tensor_file_find(file, name, &cause);
    if (!stored) {
        weir__place at = weir__place_member(entry, "tensor");
        return weir__place_pass_on(&at, &cause);
    }
    weir_tensor tensor = *stored;
    tensor.name = wanted->name;
    if (wanted->type) tensor.type = wanted->type;
    if (learned)
        *learned = tensor;
    else if (tensor.rank != wanted->rank ||
             memcmp(tensor.shape, wanted->shape, tensor.rank * sizeof(size_t)) != 0)
        return weir__place_fail(entry, WEIR_ERR_INVALID, "expected the shape that was loaded, %s, found %s",
                                write_shape(wanted).text, write_shape(&tensor).text);
    weir_buffer *buffer = weir_buffer_new(context, tensor.type, tensor.count, &cause);
    *binding = weir_bind_buffer(binding->name, buffer);
    return (buffer && !weir_tensor_upload(file, stored, buffer, &cause) &&
            !weir_buffer_seal(buffer, &cause)) ||
           weir__place_pass_on(entry, &cause);
}

static int by_path(const void *left, const void *right) {
    const weir__variable *a = *(weir__variable *const *)left, *b = *(weir__variable *const *)right;
    int order = strcmp(a->path, b->path);
    return order ? order : (a > b) - (a < b);
}

/* Each file is opened once, so its weights all come from one version of it even if it is being replaced. */
static bool fill_set(const weir_pipeline *pipeline, const weir__place *section, weir__variable *const *order,
                     bool learn, weight_set *set) {
    const weir__variable *first = pipeline->variables + pipeline->first[WEIR__WEIGHTS];
    weir_tensor_file *file = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < set->weights.count; i++) {
        weir__variable *weight = order[i];
        weir__place entry = weir__place_member(section, weight->tensor.name),
                    path = weir__place_member(&entry, "path");
        weir_error cause = {0};
        if (!i || strcmp(weight->path, order[i - 1]->path) != 0) {
            weir_tensor_file_close(file);
            file = weir_tensor_file_open(weight->path, &cause);
        }
        ok = file ? read_weight(pipeline->context, &entry, file, &weight->tensor,
                                learn ? &weight->tensor : NULL, &set->bindings[weight - first])
                  : weir__place_pass_on(&path, &cause);
    }
    weir_tensor_file_close(file);
    return ok;
}

static weir_weights *read_all(const weir_pipeline *pipeline, const weir__place *root, bool learn) {
    weir__place section = weir__place_member(root, "weights");
    weir__variable *weights = pipeline->variables + pipeline->first[WEIR__WEIGHTS];
    size_t count = json_object_size(section.value);
    weight_set *set = new_set(weights, count);
    weir__variable **order = (weir__variable **)calloc(count + 1, sizeof(weir__variable *));
    bool ok = false;
    if (set && order) {
        for (size_t i = 0; i < count; i++) order[i] = &weights[i];
        qsort((void *)order, count, sizeof(weir__variable *), by_path);
        ok = fill_set(pipeline, &section, order, learn, set);
    } else {
        weir__place_no_memory(&section);
    }
    free((void *)order);
    if (ok) return &set->weights;
    if (set) weir_weights_free(&set->weights);
    return NULL;
}

bool weir__pipeline_load_weights(weir_pipeline *pipeline, const weir__place *root) {
    pipeline->weights = read_all(pipeline, root, true);
    return pipeline->weights;
}

weir_weights *weir_pipeline_read_weights(const weir_pipeline *pipeline, weir_error *error) {
    if (!pipeline) {
        weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
        return NULL;
    }
    weir__place root = weir__pipeline_root(pipeline, 0, error);
    return read_all(pipeline, &root, false);
}
