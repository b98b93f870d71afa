/* Reads the steps: finds their kernels and tensors, and checks types and the flow of data. Sizes come later.
 */
#include "graph/pipeline/json/pipeline.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 1 << 14 };

weir__place weir__step_arguments(const weir__pipeline_step *step, const weir__place *at) {
    static const char *const keys[] = {
        [WEIR__KERNEL_STEP] = "args", [WEIR__COPY_STEP] = "copy", [WEIR__FILL_STEP] = "fill"};
    return weir__place_member(at, keys[step->kind]);
}

static bool find_built_in(weir_pipeline *pipeline, const weir__place *at, const char *name,
                          weir__pipeline_step *step) {
    const weir__nn_kernel *kernel = weir__nn_kernels;
    while (kernel->name && strcmp(kernel->name, name) != 0) kernel++;
    if (!kernel->name) {
        weir__words known = {0};
        for (kernel = weir__nn_kernels; kernel->name; kernel++) weir__words_add(&known, kernel->name);
        return weir__place_expected(at, "a kernel of nn (%s)", known.text);
    }
    step->built_in = kernel;
    weir_error cause = {0};
    if (!pipeline->nn) pipeline->nn = weir__nn_load(pipeline->context, &cause);
    return pipeline->nn || weir__place_pass_on(at, &cause);
}

static bool find_in_module(weir_module *module, const weir__place *at, const char *name,
                           weir__pipeline_step *step) {
    weir_error cause = {0};
    step->kernel = weir_module_kernel(module, name, &cause);
    if (!step->kernel && cause.status != WEIR_ERR_INVALID) return weir__place_pass_on(at, &cause);
    if (!step->kernel) {
        weir__words known = {0};
        for (size_t i = 0; i < weir_module_kernel_count(module); i++)
            weir__words_add(&known, weir_module_kernel_name(module, i));
        return weir__place_expected(at, "a kernel of that module (%s)", known.text);
    }
    return !weir_kernel_param_count(step->kernel) || *weir_kernel_signature(step->kernel) ||
           weir__place_expected(at, "a kernel that is among its module's \"signatures\"");
}

static bool find_kernel(weir_pipeline *pipeline, const weir__place *at, weir__pipeline_step *step) {
    const char *text = json_string_value(at->value), *dot = text ? strchr(text, '.') : NULL;
    if (!dot) return weir__place_expected(at, "MODULE.KERNEL, such as \"nn.linear\"");
    if (strncmp(text, "nn.", 3) == 0) return find_built_in(pipeline, at, dot + 1, step);
    char *prefix = strndup(text, (size_t)(dot - text));
    if (!prefix) return weir__place_no_memory(at);
    json_t *index = json_object_get(pipeline->module_indices, prefix);
    free(prefix);
    if (index) return find_in_module(pipeline->modules[json_integer_value(index)], at, dot + 1, step);
    weir__words known = {"nn"};
    weir__place modules = {.value = pipeline->module_indices};
    WEIR__EACH_MEMBER(module, &modules) weir__words_add(&known, module.key);
    return weir__place_expected(at, "a kernel of one of the modules (%s)", known.text);
}

static bool set_params(const weir__place *at, weir__pipeline_step *step, const weir__nn_param *params,
                       size_t count) {
    step->arguments = calloc(count + 1, sizeof *step->arguments);
    if (!step->arguments) return weir__place_no_memory(at);
    step->argument_count = count;
    for (size_t i = 0; i < count; i++) step->arguments[i].param = params[i];
    return true;
}

static bool read_kernel(weir_pipeline *pipeline, const weir__place *at, weir__pipeline_step *step) {
    weir__place name = weir__place_member(at, "kernel");
    if (!find_kernel(pipeline, &name, step)) return false;
    if (step->built_in)
        return weir__place_object(at, WEIR__KEYS("kernel", "args", "label")) &&
               set_params(at, step, step->built_in->params, step->built_in->param_count);
    weir__nn_param params[WEIR__MAX_ARGUMENTS];
    size_t count = weir_kernel_param_count(step->kernel);
    if (count > WEIR__MAX_ARGUMENTS)
        return weir__place_expected(&name, "a kernel of up to %d parameters", WEIR__MAX_ARGUMENTS);
    for (size_t i = 0; i < count; i++) {
        params[i] = (weir__nn_param){.name = weir_kernel_param_name(step->kernel, i),
                                     .type = weir_kernel_param_type(step->kernel, i),
                                     .mode = weir_kernel_param_mode(step->kernel, i)};
        if (!params[i].mode && !weir_type_size(params[i].type))
            return weir__place_fail(&name, WEIR_ERR_UNSUPPORTED,
                                    "expected a kernel that takes numbers and buffers, but '%s' is %s",
                                    params[i].name, weir_type_name(params[i].type));
    }
    return weir__place_object(at, WEIR__KEYS("kernel", "grid", "block", "args", "label")) &&
           set_params(at, step, params, count);
}

static bool read_kind(weir_pipeline *pipeline, const weir__place *at, weir__pipeline_step *step) {
    static const weir__nn_param copy[] = {{.name = "to", .mode = WEIR_MODE_OUT},
                                          {.name = "from", .mode = WEIR_MODE_IN}};
    static const weir__nn_param fill[] = {{.name = "to", .mode = WEIR_MODE_OUT}, {.name = "value"}};
    if (json_object_get(at->value, "kernel")) return read_kernel(pipeline, at, step);
    if (json_object_get(at->value, "copy")) {
        step->kind = WEIR__COPY_STEP;
        return weir__place_object(at, WEIR__KEYS("copy", "label")) && set_params(at, step, copy, 2);
    }
    if (json_object_get(at->value, "fill")) {
        step->kind = WEIR__FILL_STEP;
        return weir__place_object(at, WEIR__KEYS("fill", "label")) && set_params(at, step, fill, 2);
    }
    return weir__place_object(at, WEIR__KEYS("kernel", "copy", "fill", "grid", "block", "args", "label")) &&
           weir__place_fail(at, WEIR_ERR_INVALID, "expected one of the keys (kernel, copy, fill)");
}

static weir__variable *find_variable(const weir_pipeline *pipeline, const weir__place *at) {
    const char *name = json_string_value(at->value);
    json_t *index = name ? json_object_get(pipeline->variable_indices, name) : NULL;
    if (index) return &pipeline->variables[json_integer_value(index)];
    weir__words known = {0};
    for (size_t i = 0; i < pipeline->first[WEIR__SECTIONS]; i++)
        weir__words_add(&known, pipeline->variables[i].tensor.name);
    weir__place_expected(at, "the name of an input, output, weight or temp (%s)", known.text);
    return NULL;
}

static bool check_type(const weir__place *at, size_t step, weir_type wanted, weir__variable *variable) {
    weir_tensor *tensor = &variable->tensor;
    if (wanted && !tensor->type) {
        tensor->type = wanted;
        variable->typed_by_step = step;
    }
    if (!wanted || tensor->type == wanted) return true;
    if (variable->section != WEIR__WEIGHTS)
        return weir__place_fail(at, WEIR_ERR_INVALID, "expected a tensor of %s, but \"%s\" is of %s",
                                weir_type_name(wanted), tensor->name, weir_type_name(tensor->type));
    return weir__place_fail(
        at, WEIR_ERR_INVALID,
        "expected a tensor of %s, but steps[%zu] takes the weight \"%s\" as %s; declare it "
        "again under another name",
        weir_type_name(wanted), variable->typed_by_step, tensor->name, weir_type_name(tensor->type));
}

static bool check_flow(const weir__place *at, weir_mode mode, const weir__variable *variable) {
    if (variable->section == WEIR__WEIGHTS)
        return mode == WEIR_MODE_IN ||
               weir__place_fail(at, WEIR_ERR_INVALID,
                                "expected a tensor that can be written, but \"%s\" is a weight",
                                variable->tensor.name);
    return mode == WEIR_MODE_OUT || variable->section == WEIR__INPUTS || variable->written ||
           weir__place_fail(at, WEIR_ERR_INVALID,
                            "\"%s\" is read before it is written; expected an earlier step to write it",
                            variable->tensor.name);
}

static bool read_argument(weir_pipeline *pipeline, const weir__place *args, weir__pipeline_step *step,
                          size_t index) {
    weir__argument *argument = &step->arguments[index];
    weir__nn_param *param = &argument->param;
    weir__place at = weir__place_member(args, param->name);
    if (step->kind != WEIR__KERNEL_STEP && index && step->arguments->variable)
        param->type = step->arguments->variable->tensor.type;
    weir_arg scalar;
    if (!param->mode)
        return (json_is_string(at.value) && param->type >= WEIR_U8 && param->type <= WEIR_I64) ||
               weir__place_scalar(&at, 0, param->type, &scalar);
    /* Only its launch can tell whether a module's kernel does without a buffer, so the file must say null. */
    if (json_is_null(at.value) ? param->optional || step->kernel : !at.value && param->optional) return true;
    argument->variable = find_variable(pipeline, &at);
    if (!argument->variable) return false;
    if (step->kind == WEIR__COPY_STEP && index && argument->variable == step->arguments->variable)
        return weir__place_expected(&at, "another tensor than the destination");
    return check_flow(&at, param->mode, argument->variable) &&
           check_type(&at, (size_t)(step - pipeline->steps), param->type, argument->variable);
}

static void note_uses(const weir__pipeline_step *step) {
    for (size_t i = 0; i < step->argument_count; i++) {
        weir__variable *variable = step->arguments[i].variable;
        if (!variable) continue;
        bool writes = step->arguments[i].param.mode != WEIR_MODE_IN;
        variable->used = true;
        variable->written |= writes;
        variable->on_device |=
            step->kind != WEIR__COPY_STEP || writes != (variable->section == WEIR__OUTPUTS);
    }
}

static bool read_step(weir_pipeline *pipeline, const weir__place *at, weir__pipeline_step *step) {
    weir__place label = weir__place_member(at, "label");
    if (!read_kind(pipeline, at, step) || (label.value && !weir__place_text(&label, "text"))) return false;
    weir__place args = weir__step_arguments(step, at);
    const char *names[WEIR__MAX_ARGUMENTS + 1] = {0};
    for (size_t i = 0; i < step->argument_count; i++) names[i] = step->arguments[i].param.name;
    if ((args.value || step->argument_count) && !weir__place_object(&args, names)) return false;
    for (size_t i = 0; i < step->argument_count; i++)
        if (!read_argument(pipeline, &args, step, i)) return false;
    note_uses(step);
    return true;
}

bool weir__pipeline_read_steps(weir_pipeline *pipeline, const weir__place *root) {
    weir__place steps = weir__place_member(root, "steps"), outputs = weir__place_member(root, "outputs");
    size_t count = json_array_size(steps.value);
    if (!count) return weir__place_expected(&steps, "an array of at least one step");
    if (count > MAX_STEPS)
        return weir__place_fail(&steps, WEIR_ERR_LIMIT, "%zu steps are past the limit of %d", count,
                                MAX_STEPS);
    pipeline->steps = calloc(count, sizeof *pipeline->steps);
    if (!pipeline->steps) return weir__place_no_memory(&steps);
    pipeline->step_count = count;
    for (size_t i = 0; i < count; i++) {
        weir__place at = weir__place_element(&steps, i);
        if (!read_step(pipeline, &at, &pipeline->steps[i])) return false;
    }
    WEIR__EACH_MEMBER(output, &outputs) {
        if (!pipeline->variables[pipeline->first[WEIR__OUTPUTS] + output.index].written)
            return weir__place_fail(&output, WEIR_ERR_INVALID,
                                    "it is never written; expected a step to write it");
    }
    return true;
}
