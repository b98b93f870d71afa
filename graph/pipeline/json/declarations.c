#include "graph/pipeline/json/declarations.h"

#include "core/base/heap.h"
#include "graph/pipeline/json/number.h"
#include "graph/pipeline/model/expression.h"
#include "graph/pipeline/tensor/json_heap.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAME_BYTES = 256, MAX_BATCH = 1 << 24, MAX_VARIABLES = 1 << 16 };

static bool check_name(const weir__json_cursor *at, const char *name) {
    size_t length = 0;
    while ((unsigned char)name[length] >= ' ') length++;
    if (name[length] == '\0' && length >= 1 && length <= MAX_NAME_BYTES) return true;
    return weir__cursor_fail(at, WEIR_ERR_INVALID,
                             "expected a name of 1 to %d bytes, with no control characters", MAX_NAME_BYTES);
}

static bool read_batch(weir_pipeline *pipeline, const weir__json_cursor *root) {
    weir__json_cursor batch = weir__cursor_member(root, "batch");
    if (!batch.value) return true;
    if (!weir__cursor_check_object(&batch, WEIR__KEYS("max"))) return false;
    weir__json_cursor max = weir__cursor_member(&batch, "max");
    if (json_is_string(max.value)) return weir__cursor_expected(&max, "an integer from 1 to %d", MAX_BATCH);
    int64_t value;
    if (!weir__cursor_read_integer(&max, 0, 1, MAX_BATCH, &value)) return false;
    pipeline->max_batch = (size_t)value;
    return true;
}

static bool read_head(weir_pipeline *pipeline, const weir__json_cursor *root) {
    /* The version is checked first, since a later version would have other keys. */
    weir__json_cursor version = weir__cursor_member(root, "weir");
    if (json_is_object(root->value) && json_number_value(version.value) != 1)
        return weir__cursor_expected(&version, "1, the version of the format");
    if (!weir__cursor_check_object(root, WEIR__KEYS("weir", "name", "batch", "modules", "inputs", "outputs",
                                                    "weights", "temps", "steps")))
        return false;
    weir__json_cursor name = weir__cursor_member(root, "name");
    pipeline->name = weir__cursor_read_text(&name, "the pipeline's name");
    if (!pipeline->name || !check_name(&name, pipeline->name)) return false;
    return read_batch(pipeline, root);
}

/* Whether `batch` is the first dimension, and appears in no other. */
static bool has_batch_rows(const weir__json_cursor *shape) {
    size_t rank = json_array_size(shape->value);
    for (size_t axis = 0; axis < rank; axis++) {
        const char *text = json_string_value(json_array_get(shape->value, axis));
        weir__evaluated_size size = {0};
        if (text) weir__size_evaluate(text, 1, &size, NULL);
        if (axis == 0 && !size.is_batch) return false;
        if (axis > 0 && size.uses_batch) return false;
    }
    return rank > 0;
}

static bool read_tensor(weir_pipeline *pipeline, const weir__json_cursor *root,
                        const weir__json_cursor *entry, weir__variable *variable) {
    weir__json_cursor type = weir__cursor_member(entry, "dtype");
    weir__json_cursor shape = weir__cursor_member(entry, "shape");
    if (!weir__cursor_check_object(entry, WEIR__KEYS("dtype", "shape")) ||
        !weir__cursor_read_type(&type, &variable->tensor.type))
        return false;
    if (!json_is_array(shape.value) || json_array_size(shape.value) > WEIR_MAX_RANK)
        return weir__cursor_expected(&shape, "an array of up to %d dimensions", WEIR_MAX_RANK);
    variable->tensor.rank = (uint32_t)json_array_size(shape.value);
    if (variable->section != WEIR__TEMPS && !has_batch_rows(&shape)) pipeline->has_rows = false;
    weir__json_cursor at_one = weir__pipeline_root(pipeline, 1, root->error);
    weir_tensor smallest;
    return weir__pipeline_shape(pipeline, &at_one, variable, 1, &smallest);
}

static bool read_weight(const weir_pipeline *pipeline, const weir__json_cursor *entry,
                        weir__variable *variable) {
    weir__json_cursor tensor = weir__cursor_member(entry, "tensor");
    if (!weir__cursor_check_object(entry, WEIR__KEYS("path", "tensor"))) return false;
    if (tensor.value && !weir__cursor_read_text(&tensor, "a tensor's name")) return false;
    variable->path = weir__pipeline_path(pipeline, entry);
    return variable->path != NULL;
}

static bool declare(weir_pipeline *pipeline, const weir__json_cursor *entry, weir__section section,
                    size_t index) {
    if (!check_name(entry, entry->key)) return false;
    json_t *earlier = json_object_get(pipeline->variable_indices, entry->key);
    if (earlier)
        return weir__cursor_fail(
            entry, WEIR_ERR_INVALID, "expected a new name, found one of the %s",
            weir__section_keys[pipeline->variables[json_integer_value(earlier)].section]);
    pipeline->variables[index] = (weir__variable){.tensor.name = entry->key, .section = section};
    if (!weir__json_set_index(pipeline->variable_indices, entry->key, index))
        return weir__cursor_no_memory(entry);
    return true;
}

static bool count_variables(weir_pipeline *pipeline, const weir__json_cursor *root) {
    for (weir__section section = 0; section < WEIR__SECTION_COUNT; section++) {
        weir__json_cursor at = weir__cursor_member(root, weir__section_keys[section]);
        bool left_out = !at.value && (section == WEIR__WEIGHTS || section == WEIR__TEMPS);
        if (!json_is_object(at.value) && !left_out)
            return weir__cursor_expected(&at, "an object of named tensors");
        if (section == WEIR__OUTPUTS && !json_object_size(at.value))
            return weir__cursor_expected(&at, "at least one output");
        pipeline->section_start[section + 1] = pipeline->section_start[section] + json_object_size(at.value);
        if (pipeline->section_start[section + 1] > MAX_VARIABLES)
            return weir__cursor_fail(&at, WEIR_ERR_LIMIT, "the file is past the limit of %d tensors",
                                     MAX_VARIABLES);
    }
    return true;
}

bool weir__pipeline_read_declarations(weir_pipeline *pipeline, const weir__json_cursor *root) {
    if (!read_head(pipeline, root) || !count_variables(pipeline, root)) return false;
    pipeline->variables = weir__calloc(weir__pipeline_variable_count(pipeline), sizeof *pipeline->variables);
    if (!pipeline->variables) return weir__cursor_no_memory(root);
    pipeline->has_rows = pipeline->max_batch > 0; /* until an input or an output shows otherwise */
    for (weir__section section = 0; section < WEIR__SECTION_COUNT; section++) {
        weir__json_cursor at = weir__cursor_member(root, weir__section_keys[section]);
        WEIR__FOR_EACH_MEMBER(entry, &at) {
            size_t index = pipeline->section_start[section] + entry.index;
            weir__variable *variable = &pipeline->variables[index];
            if (!declare(pipeline, &entry, section, index)) return false;
            if (section == WEIR__WEIGHTS) {
                if (!read_weight(pipeline, &entry, variable)) return false;
            } else {
                if (!read_tensor(pipeline, root, &entry, variable)) return false;
            }
        }
    }
    return true;
}
