/* The head of a pipeline file, and the names that its steps use. */
#include "graph/pipeline/json/pipeline.h"

#include "graph/pipeline/model/expression.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAME = 256, MAX_BATCH = 1 << 24, MAX_VARIABLES = 1 << 16 };
#define MAX_TENSOR ((size_t)1 << 40)

const char *const weir__section_keys[WEIR__SECTIONS] = {"inputs", "outputs", "weights", "temps"};

static bool check_name(const weir__place *at, const char *name) {
    const char *end = name;
    while ((unsigned char)*end >= ' ') end++;
    return (!*end && end > name && end - name <= MAX_NAME) ||
           weir__place_fail(at, WEIR_ERR_INVALID,
                            "expected a name of 1 to %d bytes, with no control characters", MAX_NAME);
}

static bool read_head(weir_pipeline *pipeline, const weir__place *root) {
    weir__place version = weir__place_member(root, "weir"), name = weir__place_member(root, "name");
    weir__place batch = weir__place_member(root, "batch"), max = weir__place_member(&batch, "max");
    /* The version comes first, since a later one would have other keys. */
    if (json_is_object(root->value) && json_number_value(version.value) != 1)
        return weir__place_expected(&version, "1, the version of the format");
    if (!weir__place_object(root, WEIR__KEYS("weir", "name", "batch", "modules", "inputs", "outputs",
                                             "weights", "temps", "steps")))
        return false;
    pipeline->name = weir__place_text(&name, "the pipeline's name");
    if (!pipeline->name || !check_name(&name, pipeline->name)) return false;
    int64_t most = 0;
    if (batch.value && !weir__place_object(&batch, WEIR__KEYS("max"))) return false;
    if (json_is_string(max.value)) return weir__place_expected(&max, "an integer from 1 to %d", MAX_BATCH);
    if (batch.value && !weir__place_integer(&max, 0, 1, MAX_BATCH, &most)) return false;
    pipeline->max_batch = (size_t)most;
    return true;
}

bool weir__pipeline_shape(const weir_pipeline *pipeline, const weir__place *root,
                          const weir__variable *variable, size_t batch, weir_tensor *tensor) {
    weir_tensor found = variable->tensor;
    weir__place section = weir__place_member(root, weir__section_keys[variable->section]);
    weir__place entry = weir__place_member(&section, found.name), shape = weir__place_member(&entry, "shape");
    found.count = 1;
    for (uint32_t axis = 0; axis < found.rank; axis++) {
        weir__place at = weir__place_element(&shape, axis);
        int64_t size;
        if (!weir__place_integer(&at, pipeline->max_batch ? batch : 0, 1, MAX_TENSOR, &size)) return false;
        found.shape[axis] = (size_t)size;
        if (__builtin_mul_overflow(found.count, found.shape[axis], &found.count) ||
            found.count > MAX_TENSOR / weir_type_size(found.type))
            return weir__place_fail(&shape, WEIR_ERR_INVALID, "expected a tensor of at most 1 TiB");
    }
    *tensor = found;
    return true;
}

static bool is_in_rows(const weir__place *shape) {
    for (size_t axis = 0; axis < json_array_size(shape->value); axis++) {
        const char *text = json_string_value(json_array_get(shape->value, axis));
        weir__expression size = {0};
        if (text) weir__expression_evaluate(text, 1, &size, NULL);
        if (axis ? size.uses_batch : !size.is_batch) return false;
    }
    return json_array_size(shape->value);
}

static bool read_tensor(weir_pipeline *pipeline, const weir__place *root, const weir__place *entry,
                        weir__variable *variable) {
    weir__place type = weir__place_member(entry, "dtype"), shape = weir__place_member(entry, "shape");
    if (!weir__place_object(entry, WEIR__KEYS("dtype", "shape")) ||
        !weir__place_type(&type, &variable->tensor.type))
        return false;
    if (!json_is_array(shape.value) || json_array_size(shape.value) > WEIR_MAX_RANK)
        return weir__place_expected(&shape, "an array of up to %d dimensions", WEIR_MAX_RANK);
    variable->tensor.rank = (uint32_t)json_array_size(shape.value);
    if (variable->section != WEIR__TEMPS && !is_in_rows(&shape)) pipeline->has_rows = false;
    weir__place at_one = weir__pipeline_root(pipeline, 1, root->error);
    weir_tensor smallest;
    return weir__pipeline_shape(pipeline, &at_one, variable, 1, &smallest);
}

static bool read_weight(const weir_pipeline *pipeline, const weir__place *entry, weir__variable *variable) {
    weir__place tensor = weir__place_member(entry, "tensor");
    if (!weir__place_object(entry, WEIR__KEYS("path", "tensor"))) return false;
    if (tensor.value && !weir__place_text(&tensor, "a tensor's name")) return false;
    variable->path = weir__pipeline_path(pipeline, entry);
    return variable->path;
}

static bool declare(weir_pipeline *pipeline, const weir__place *entry, weir__section section, size_t index) {
    if (!check_name(entry, entry->key)) return false;
    json_t *earlier = json_object_get(pipeline->variable_indices, entry->key);
    if (earlier)
        return weir__place_fail(entry, WEIR_ERR_INVALID, "expected a new name, found one of the %s",
                                weir__section_keys[pipeline->variables[json_integer_value(earlier)].section]);
    pipeline->variables[index] = (weir__variable){.tensor.name = entry->key, .section = section};
    return json_object_set_new(pipeline->variable_indices, entry->key, json_integer((json_int_t)index)) ==
               0 ||
           weir__place_no_memory(entry);
}

static bool count_variables(weir_pipeline *pipeline, const weir__place *root) {
    for (weir__section section = 0; section < WEIR__SECTIONS; section++) {
        weir__place at = weir__place_member(root, weir__section_keys[section]);
        bool left_out = !at.value && (section == WEIR__WEIGHTS || section == WEIR__TEMPS);
        if (!json_is_object(at.value) && !left_out)
            return weir__place_expected(&at, "an object of named tensors");
        if (section == WEIR__OUTPUTS && !json_object_size(at.value))
            return weir__place_expected(&at, "at least one output");
        pipeline->first[section + 1] = pipeline->first[section] + json_object_size(at.value);
        if (pipeline->first[section + 1] > MAX_VARIABLES)
            return weir__place_fail(&at, WEIR_ERR_LIMIT, "the file is past the limit of %d tensors",
                                    MAX_VARIABLES);
    }
    return true;
}

bool weir__pipeline_read_declarations(weir_pipeline *pipeline, const weir__place *root) {
    if (!read_head(pipeline, root) || !count_variables(pipeline, root)) return false;
    pipeline->variables = calloc(pipeline->first[WEIR__SECTIONS], sizeof *pipeline->variables);
    if (!pipeline->variables) return weir__place_no_memory(root);
    pipeline->has_rows = pipeline->max_batch;
    for (weir__section section = 0; section < WEIR__SECTIONS; section++) {
        weir__place at = weir__place_member(root, weir__section_keys[section]);
        WEIR__EACH_MEMBER(entry, &at) {
            size_t index = pipeline->first[section] + entry.index;
            weir__variable *variable = &pipeline->variables[index];
            if (!declare(pipeline, &entry, section, index)) return false;
            if (section == WEIR__WEIGHTS ? !read_weight(pipeline, &entry, variable)
                                         : !read_tensor(pipeline, root, &entry, variable))
                return false;
        }
    }
    return true;
}
