#include "graph/pipeline/json/declarations.h"

#include "graph/pipeline/json/number.h"
#include "graph/pipeline/model/dimensions.h"
#include "graph/pipeline/model/rows.h"
#include "graph/pipeline/model/shape.h"

#include <string.h>

enum { MAX_NAME_BYTES = 256, MAX_DIMENSION_SIZE = 1 << 24, MAX_TENSORS = 1 << 16 };

static bool check_name(const weir__json_cursor *at, const char *name) {
    size_t length = 0;
    while ((unsigned char)name[length] >= ' ') length++;
    if (name[length] == '\0' && length >= 1 && length <= MAX_NAME_BYTES) return true;
    return weir__cursor_fail(at, WEIR_ERR_INVALID,
                             "expected a name of 1 to %d bytes, with no control characters", MAX_NAME_BYTES);
}

static bool read_head(const weir__json_reader *reader, const weir__json_cursor *root) {
    /* The version is checked first, since a later version would have other keys. */
    weir__json_cursor version = weir__cursor_member(root, "weir");
    if (json_is_object(root->value) && json_number_value(version.value) != 1)
        return weir__cursor_expected(&version, "1, the version of the format");
    if (!weir__cursor_check_object(root,
                                   WEIR__KEYS("weir", "name", "batch", "dimensions", "modules", "models",
                                              "inputs", "outputs", "weights", "temps", "steps")))
        return false;
    weir__json_cursor name = weir__cursor_member(root, "name");
    reader->model->name = weir__json_keep_text(reader, &name, "the pipeline's name");
    return reader->model->name && check_name(&name, reader->model->name);
}

/* The entry's key is its name. */
static bool read_dimension(weir__model *model, const weir__json_cursor *entry) {
    if (!weir__cursor_check_object(entry, WEIR__KEYS("max"))) return false;
    weir__json_cursor at = weir__cursor_member(entry, "max");
    int64_t max;
    if (!weir__cursor_read_integer(&at, 1, MAX_DIMENSION_SIZE, &max)) return false;
    return weir__model_add_dimension(model, (weir_dimension){entry->key, (size_t)max},
                                     weir__cursor_path(entry).text, entry->reporter);
}

static bool check_dimension_name(const weir__json_cursor *entry) {
    if (!check_name(entry, entry->key)) return false;
    weir__scanner scanner = weir__scan(entry->key);
    if (weir__scan_name_length(&scanner) != strlen(entry->key))
        return weir__cursor_fail(
            entry, WEIR_ERR_INVALID,
            "expected a name of letters, digits and '_' that does not start with a digit");
    if (strcmp(entry->key, "batch") == 0)
        return weir__cursor_fail(entry, WEIR_ERR_INVALID,
                                 "expected another name, since \"batch\" is a key beside \"dimensions\"");
    return true;
}

static bool read_dimensions(weir__json_reader *reader, const weir__json_cursor *root) {
    weir__model *model = reader->model;
    weir__json_cursor batch = weir__cursor_member(root, "batch");
    weir__json_cursor others = weir__cursor_member(root, "dimensions");
    model->has_batch = batch.value != NULL;
    if (model->has_batch && !read_dimension(model, &batch)) return false;
    if (others.value && !json_is_object(others.value))
        return weir__cursor_expected(&others, "an object of named dimensions");
    WEIR__FOR_EACH_MEMBER(entry, &others) {
        if (!check_dimension_name(&entry) || !read_dimension(model, &entry)) return false;
    }
    if (!weir__model_limit_dimensions(model, reader->options, root->reporter)) return false;
    reader->trial = weir__model_reporter(model, reader->trial_sizes, root->reporter->error);
    return weir__model_sizes_at_batch(model, 1, reader->trial_sizes, root->reporter->error);
}

static bool read_shape(const weir__json_reader *reader, const weir__json_cursor *at,
                       weir__model_tensor *tensor) {
    if (!json_is_array(at->value) || json_array_size(at->value) > WEIR_MAX_RANK)
        return weir__cursor_expected(at, "an array of up to %d dimensions", WEIR_MAX_RANK);
    tensor->rank = (uint32_t)json_array_size(at->value);
    tensor->axes = weir__model_alloc(reader->model, tensor->rank, sizeof *tensor->axes, at->reporter);
    tensor->shape_location = weir__json_location(reader, at);
    if (!tensor->axes || !tensor->shape_location) return false;

    weir__json_cursor on_trial = weir__json_on_trial(reader, at);
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        weir__json_cursor size = weir__cursor_element(&on_trial, axis);
        if (!weir__json_read_size(reader, &size, 1, WEIR__MAX_MODEL_TENSOR_BYTES, &tensor->axes[axis]))
            return false;
    }
    weir_tensor shape;
    return weir__model_shape(reader->model, tensor, &reader->trial, &shape);
}

static bool read_tensor(const weir__json_reader *reader, const weir__json_cursor *entry,
                        weir__model_tensor *tensor) {
    if (!weir__cursor_check_object(entry, WEIR__KEYS("dtype", "shape"))) return false;
    weir__json_cursor type = weir__cursor_member(entry, "dtype");
    weir__json_cursor shape = weir__cursor_member(entry, "shape");
    return weir__cursor_read_type(&type, &tensor->type) && read_shape(reader, &shape, tensor);
}

static bool read_weight(const weir__json_reader *reader, const weir__json_cursor *entry,
                        weir__model_tensor *tensor) {
    if (!weir__cursor_check_object(entry, WEIR__KEYS("path", "tensor"))) return false;
    weir__json_cursor path = weir__cursor_member(entry, "path");
    weir__json_cursor name = weir__cursor_member(entry, "tensor");
    weir__weight_source *source = weir__model_alloc(reader->model, 1, sizeof *source, entry->reporter);
    if (!source) return false;
    tensor->weight = source;
    if (name.value) {
        source->name = weir__json_keep_text(reader, &name, "a tensor's name");
        if (!source->name) return false;
    }
    source->path = weir__json_file_path(reader, entry);
    source->path_location = weir__json_location(reader, &path);
    source->name_location = weir__json_location(reader, &name);
    return source->path && source->path_location && source->name_location;
}

static bool read_entry(const weir__json_reader *reader, const weir__json_cursor *entry,
                       weir__section section) {
    if (!check_name(entry, entry->key)) return false;
    const char *name = weir__model_text(reader->model, entry->reporter, "%s", entry->key);
    const char *location = weir__json_location(reader, entry);
    if (!name || !location) return false;
    weir__model_tensor *tensor =
        weir__model_declare(reader->model, section, entry->index, name, location, entry->reporter);
    if (!tensor) return false;
    return section == WEIR__WEIGHTS ? read_weight(reader, entry, tensor) : read_tensor(reader, entry, tensor);
}

static bool reserve_tensors(weir__model *model, const weir__json_cursor *root) {
    size_t counts[WEIR__SECTION_COUNT], total = 0;
    for (weir__section section = 0; section < WEIR__SECTION_COUNT; section++) {
        weir__json_cursor at = weir__cursor_member(root, weir__section_names[section]);
        bool left_out = !at.value && (section == WEIR__WEIGHTS || section == WEIR__TEMPS);
        if (!json_is_object(at.value) && !left_out)
            return weir__cursor_expected(&at, "an object of named tensors");
        counts[section] = json_object_size(at.value);
        if (section == WEIR__OUTPUTS && !counts[section])
            return weir__cursor_expected(&at, "at least one output");
        total += counts[section];
        if (total > MAX_TENSORS)
            return weir__cursor_fail(&at, WEIR_ERR_LIMIT, "the file is past the limit of %d tensors",
                                     MAX_TENSORS);
    }
    return weir__model_reserve_tensors(model, counts, root->reporter);
}

bool weir__json_read_declarations(weir__json_reader *reader, const weir__json_cursor *root) {
    if (!read_head(reader, root) || !read_dimensions(reader, root)) return false;
    if (!reserve_tensors(reader->model, root)) return false;
    for (weir__section section = 0; section < WEIR__SECTION_COUNT; section++) {
        weir__json_cursor at = weir__cursor_member(root, weir__section_names[section]);
        WEIR__FOR_EACH_MEMBER(entry, &at) {
            if (!read_entry(reader, &entry, section)) return false;
        }
    }
    reader->model->has_rows = weir__model_has_rows(reader->model);
    return true;
}
