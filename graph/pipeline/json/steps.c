#include "graph/pipeline/json/steps.h"

#include "graph/pipeline/json/arguments.h"
#include "graph/pipeline/json/kernels.h"
#include "graph/pipeline/json/number.h"
#include "graph/pipeline/model/step.h"
#include "graph/pipeline/model/step_table.h"

#include <string.h>

enum { MAX_STEPS = 1 << 14 };

static bool read_axes(const weir__json_reader *reader, const weir__json_cursor *at, int64_t min,
                      weir__launch_axes *axes) {
    axes->rank = json_array_size(at->value);
    if (axes->rank < 1 || axes->rank > 3) return weir__cursor_expected(at, "an array of 1 to 3 sizes");
    for (size_t axis = 0; axis < axes->rank; axis++) {
        weir__json_cursor size = weir__cursor_element(at, axis);
        if (!weir__json_read_size(reader, &size, min, UINT32_MAX, &axes->axes[axis])) return false;
    }
    return true;
}

static bool read_launch_sizes(const weir__json_reader *reader, const weir__json_cursor *at,
                              weir__model_step *step) {
    weir__json_cursor on_trial = weir__json_on_trial(reader, at);
    weir__json_cursor grid = weir__cursor_member(&on_trial, "grid");
    weir__json_cursor block = weir__cursor_member(&on_trial, "block");
    bool has_grid = grid.value || !weir_kernel_states_grid(step->kernel);
    if (has_grid && !read_axes(reader, &grid, 0, &step->grid)) return false;
    return !block.value || read_axes(reader, &block, 1, &step->block);
}

static bool read_kernel_step(const weir__json_reader *reader, const weir__json_cursor *at,
                             weir__model_step *step) {
    if (!weir__json_start_kernel_step(reader, at, step)) return false;
    const char *const *keys = step->kernel ? WEIR__KEYS("kernel", "grid", "block", "args", "label")
                                           : WEIR__KEYS("kernel", "args", "label");
    if (!weir__cursor_check_object(at, keys)) return false;
    weir__json_cursor args = weir__cursor_member(at, "args");
    if (!weir__json_read_arguments(reader, &args, &args, step)) return false;
    return !step->kernel || read_launch_sizes(reader, at, step);
}

/* A copy or a fill has its arguments under its operator's name. */
static bool read_named_step(const weir__json_reader *reader, const weir__json_cursor *at,
                            const weir__step_operator *op, weir__model_step *step) {
    if (!weir__cursor_check_object(at, WEIR__KEYS(op->name, "label"))) return false;
    if (!weir__model_start_step(reader->model, step, op, step->location, at->reporter)) return false;
    weir__json_cursor args = weir__cursor_member(at, op->name);
    return weir__json_read_arguments(reader, &args, &args, step);
}

static weir__model_network *find_network(const weir__model *model, const weir__json_cursor *at) {
    const char *name = json_string_value(at->value);
    for (size_t i = 0; name && i < model->network_count; i++)
        if (strcmp(model->networks[i].name, name) == 0) return &model->networks[i];
    weir__word_list known = {0};
    for (size_t i = 0; i < model->network_count; i++) weir__word_list_add(&known, model->networks[i].name);
    weir__cursor_expected(at, "the name of one of the \"models\" (%s)", known.text);
    return NULL;
}

static bool read_network_step(const weir__json_reader *reader, const weir__json_cursor *at,
                              weir__model_step *step) {
    if (!weir__cursor_check_object(at, WEIR__KEYS("model", "inputs", "outputs", "label"))) return false;
    weir__json_cursor name = weir__cursor_member(at, "model");
    step->network = find_network(reader->model, &name);
    if (!step->network) return false;
    const weir__step_operator *op = &weir__step_operators[WEIR__NETWORK_STEP];
    if (!weir__model_start_step(reader->model, step, op, step->location, at->reporter)) return false;
    weir__json_cursor inputs = weir__cursor_member(at, "inputs");
    weir__json_cursor outputs = weir__cursor_member(at, "outputs");
    return weir__json_read_arguments(reader, &inputs, &outputs, step);
}

static bool read_by_kind(const weir__json_reader *reader, const weir__json_cursor *at,
                         weir__model_step *step) {
    if (json_object_get(at->value, "kernel")) return read_kernel_step(reader, at, step);
    if (json_object_get(at->value, "copy"))
        return read_named_step(reader, at, &weir__step_operators[WEIR__COPY_STEP], step);
    if (json_object_get(at->value, "fill"))
        return read_named_step(reader, at, &weir__step_operators[WEIR__FILL_STEP], step);
    if (json_object_get(at->value, "model")) return read_network_step(reader, at, step);
    if (!weir__cursor_check_object(at, WEIR__KEYS("kernel", "copy", "fill", "model", "grid", "block", "args",
                                                  "inputs", "outputs", "label")))
        return false;
    return weir__cursor_fail(at, WEIR_ERR_INVALID, "expected one of the keys (kernel, copy, fill, model)");
}

static bool read_step(const weir__json_reader *reader, const weir__json_cursor *at, weir__model_step *step) {
    step->location = weir__json_location(reader, at);
    if (!step->location || !read_by_kind(reader, at, step)) return false;
    weir__json_cursor label = weir__cursor_member(at, "label");
    if (!label.value) return true;
    step->label = weir__json_keep_text(reader, &label, "text");
    return step->label != NULL;
}

bool weir__json_read_steps(const weir__json_reader *reader, const weir__json_cursor *root) {
    weir__model *model = reader->model;
    weir__json_cursor steps = weir__cursor_member(root, "steps");
    size_t count = json_array_size(steps.value);
    if (!count) return weir__cursor_expected(&steps, "an array of at least one step");
    if (count > MAX_STEPS)
        return weir__cursor_fail(&steps, WEIR_ERR_LIMIT, "%zu steps are past the limit of %d", count,
                                 MAX_STEPS);
    if (!weir__model_reserve_steps(model, count, root->reporter)) return false;
    for (size_t i = 0; i < count; i++) {
        weir__json_cursor at = weir__cursor_element(&steps, i);
        if (!read_step(reader, &at, &model->steps[i])) return false;
    }
    return weir__model_finish_steps(model, root->reporter);
}
