/* From a step's "MODULE.KERNEL" to its operator. */
#include "graph/pipeline/json/kernels.h"

#include "graph/pipeline/model/step.h"
#include "graph/pipeline/model/step_table.h"

#include <string.h>

static size_t count_given(const weir__step_operator *op, const weir__json_cursor *args) {
    size_t count = 0;
    for (size_t i = 0; i < op->param_count; i++)
        if (json_object_get(args->value, op->params[i].name)) count++;
    return count;
}

/* Of a step's forms, the first that knows the most of its arguments. NULL if there is no such step. */
static const weir__step_operator *find_nn_operator(const char *name, const weir__json_cursor *args) {
    const weir__step_operator *best = NULL;
    for (const weir__step_operator *op = weir__step_operators; op->name; op++) {
        if (!op->is_nn || strcmp(op->name, name) != 0) continue;
        if (!best || count_given(op, args) > count_given(best, args)) best = op;
    }
    return best;
}

static bool refuse_nn_name(const weir__json_cursor *at) {
    weir__word_list known = {0};
    const char *previous = "";
    for (const weir__step_operator *op = weir__step_operators; op->name; op++) {
        if (op->is_nn && strcmp(op->name, previous) != 0) weir__word_list_add(&known, op->name);
        previous = op->name;
    }
    return weir__cursor_expected(at, "a kernel of nn (%s)", known.text);
}

/* The value starts with the module's name, which has `length` bytes. */
static weir_module *find_module(const weir__json_reader *reader, const weir__json_cursor *at, size_t length) {
    const char *text = json_string_value(at->value);
    for (size_t i = 0; i < reader->module_count; i++) {
        const char *name = reader->modules[i].name;
        if (strncmp(name, text, length) == 0 && name[length] == '\0') return reader->modules[i].module;
    }
    weir__word_list known = {.text = "nn"};
    for (size_t i = 0; i < reader->module_count; i++) weir__word_list_add(&known, reader->modules[i].name);
    weir__cursor_expected(at, "a kernel of one of the modules (%s)", known.text);
    return NULL;
}

static bool find_in_module(weir_module *module, const weir__json_cursor *at, const char *name,
                           weir__model_step *step) {
    weir_error cause = {0};
    step->kernel = weir_module_kernel(module, name, &cause);
    if (!step->kernel && cause.status != WEIR_ERR_INVALID) return weir__cursor_propagate(at, &cause);
    if (!step->kernel) {
        weir__word_list known = {0};
        for (size_t i = 0; i < weir_module_kernel_count(module); i++)
            weir__word_list_add(&known, weir_module_kernel_name(module, i));
        return weir__cursor_expected(at, "a kernel of that module (%s)", known.text);
    }
    if (weir_kernel_param_count(step->kernel) > 0 && !*weir_kernel_signature(step->kernel))
        return weir__cursor_expected(at, "a kernel that is among its module's \"signatures\"");
    return true;
}

/* Replaces a generic kernel by its instance for the step's tensors. */
static bool choose_instance(const weir__json_reader *reader, const weir__json_cursor *args,
                            weir__model_step *step) {
    const char *key = weir_kernel_generic_param(step->kernel);
    if (!key) return true;
    weir__json_cursor at = weir__cursor_member(args, key);
    const weir__model_tensor *tensor = weir__json_find_tensor(reader, &at);
    if (!tensor) return false;
    if (!tensor->type)
        return weir__cursor_fail(
            &at, WEIR_ERR_INVALID,
            "the weight \"%s\" has no type yet; expected the step to name an instance of %s", tensor->name,
            weir_kernel_name(step->kernel));
    weir_error cause = {0};
    weir_kernel *instance = weir_kernel_instance(step->kernel, tensor->type, &cause);
    if (!instance) return weir__cursor_propagate(&at, &cause);
    weir_unref(step->kernel);
    step->kernel = instance;
    return true;
}

bool weir__json_start_kernel_step(const weir__json_reader *reader, const weir__json_cursor *at,
                                  weir__model_step *step) {
    weir__json_cursor name = weir__cursor_member(at, "kernel"), args = weir__cursor_member(at, "args");
    const char *text = json_string_value(name.value), *dot = text ? strchr(text, '.') : NULL;
    if (!dot) return weir__cursor_expected(&name, "MODULE.KERNEL, such as \"nn.linear\"");

    const weir__step_operator *op = &weir__step_operators[WEIR__LAUNCH_STEP];
    if (strncmp(text, "nn.", 3) == 0) {
        op = find_nn_operator(dot + 1, &args);
        if (!op) return refuse_nn_name(&name);
    } else {
        weir_module *module = find_module(reader, &name, (size_t)(dot - text));
        if (!module || !find_in_module(module, &name, dot + 1, step)) return false;
        if (!choose_instance(reader, &args, step)) return false;
    }
    return weir__model_start_step(reader->model, step, op, weir__cursor_path(&name).text, at->reporter);
}
