/* What a pipeline says about itself. */
#include "graph/pipeline/json/pipeline.h"

#include "core/base/heap.h"
#include "core/base/util.h"
#include "graph/pipeline/json/number.h"

#include <stdio.h>

#define MAX_TENSOR_BYTES ((size_t)1 << 40)

const char *const weir__section_keys[WEIR__SECTION_COUNT] = {"inputs", "outputs", "weights", "temps"};

weir__json_cursor weir__pipeline_root(const weir_pipeline *pipeline, size_t batch, weir_error *error) {
    return (weir__json_cursor){.value = pipeline->document,
                               .file = pipeline->file,
                               .batch = pipeline->max_batch ? batch : 0,
                               .error = error};
}

char *weir__pipeline_path(const weir_pipeline *pipeline, const weir__json_cursor *entry) {
    weir__json_cursor at = weir__cursor_member(entry, "path");
    const char *given = weir__cursor_read_text(&at, "a file's path");
    if (!given) return NULL;
    char *path;
    if (weir__allocation_must_fail() ||
        asprintf(&path, "%s%s", *given == '/' ? "" : pipeline->folder, given) < 0) {
        weir__cursor_no_memory(&at);
        return NULL;
    }
    return path;
}

bool weir__pipeline_shape(const weir_pipeline *pipeline, const weir__json_cursor *root,
                          const weir__variable *variable, size_t batch, weir_tensor *tensor) {
    weir_tensor found = variable->tensor;
    weir__json_cursor section = weir__cursor_member(root, weir__section_keys[variable->section]);
    weir__json_cursor entry = weir__cursor_member(&section, found.name);
    weir__json_cursor shape = weir__cursor_member(&entry, "shape");
    found.count = 1;
    for (uint32_t axis = 0; axis < found.rank; axis++) {
        weir__json_cursor at = weir__cursor_element(&shape, axis);
        int64_t size;
        if (!weir__cursor_read_integer(&at, pipeline->max_batch ? batch : 0, 1, MAX_TENSOR_BYTES, &size))
            return false;
        found.shape[axis] = (size_t)size;
        if (__builtin_mul_overflow(found.count, found.shape[axis], &found.count) ||
            found.count > MAX_TENSOR_BYTES / weir_type_size(found.type))
            return weir__cursor_fail(&shape, WEIR_ERR_INVALID, "expected a tensor of at most 1 TiB");
    }
    *tensor = found;
    return true;
}

weir__json_cursor weir__pipeline_step_arguments(const weir__pipeline_step *step,
                                                const weir__json_cursor *at) {
    static const char *const keys[] = {
        [WEIR__KERNEL_STEP] = "args", [WEIR__COPY_STEP] = "copy", [WEIR__FILL_STEP] = "fill"};
    return weir__cursor_member(at, keys[step->kind]);
}

const char *weir_pipeline_name(const weir_pipeline *pipeline) {
    return pipeline ? pipeline->name : "";
}

size_t weir_pipeline_max_batch(const weir_pipeline *pipeline) {
    return pipeline ? pipeline->max_batch : 0;
}

bool weir_pipeline_has_rows(const weir_pipeline *pipeline) {
    return pipeline && pipeline->has_rows;
}

static weir__section section_of(weir_side side) {
    return side == WEIR_INPUT ? WEIR__INPUTS : WEIR__OUTPUTS;
}

size_t weir_pipeline_count(const weir_pipeline *pipeline, weir_side side) {
    if (!pipeline || (side != WEIR_INPUT && side != WEIR_OUTPUT)) return 0;
    return pipeline->section_start[section_of(side) + 1] - pipeline->section_start[section_of(side)];
}

bool weir__pipeline_check_batch(const weir_pipeline *pipeline, size_t batch, weir_error *error) {
    if (!pipeline) {
        weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
        return false;
    }
    if (batch == 1 || (batch && batch <= pipeline->max_batch)) return true;
    weir__json_cursor root = weir__pipeline_root(pipeline, 0, error);
    weir__json_cursor at = weir__cursor_member(&root, "batch");
    if (!pipeline->max_batch)
        return weir__cursor_fail(&root, WEIR_ERR_INVALID,
                                 "expected a batch of 1, since the file has no \"batch\" key, found %zu",
                                 batch);
    return weir__cursor_fail(&at, WEIR_ERR_INVALID, "expected a batch from 1 to %zu, found %zu",
                             pipeline->max_batch, batch);
}

weir_status weir_pipeline_describe(const weir_pipeline *pipeline, weir_side side, size_t index, size_t batch,
                                   weir_tensor *tensor, weir_error *error) {
    if (!pipeline || !tensor) return weir_fail(error, WEIR_ERR_INVALID, "the pipeline or the tensor is NULL");
    if (!weir__pipeline_check_batch(pipeline, batch, error)) return WEIR_ERR_INVALID;
    weir__json_cursor root = weir__pipeline_root(pipeline, batch, error);
    size_t count = weir_pipeline_count(pipeline, side);
    if (index >= count)
        return weir_fail(error, WEIR_ERR_INVALID, "%s: %s: expected an index below %zu, found %zu",
                         pipeline->file, weir__section_keys[section_of(side)], count, index);
    const weir__variable *variable = &pipeline->variables[pipeline->section_start[section_of(side)] + index];
    return weir__pipeline_shape(pipeline, &root, variable, batch, tensor) ? WEIR_OK : WEIR_ERR_INVALID;
}

static bool inputs_have_at_least(const weir_pipeline *pipeline, size_t batch, size_t elements) {
    weir_tensor input = {0};
    for (size_t i = 0; i < weir_pipeline_count(pipeline, WEIR_INPUT); i++)
        if (!weir_pipeline_describe(pipeline, WEIR_INPUT, i, batch, &input, NULL))
            elements -= WEIR__MIN(input.count, elements);
    return elements == 0;
}

size_t weir_pipeline_batch_for(const weir_pipeline *pipeline, size_t elements) {
    if (!pipeline) return 0;
    size_t low = 1, high = pipeline->max_batch;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (inputs_have_at_least(pipeline, middle, elements))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
