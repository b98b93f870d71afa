#include "graph/pipeline/model/step.h"

enum { MAX_KERNEL_PARAMS = 128 };

bool weir__model_reserve_steps(weir__model *model, size_t count, const weir__reporter *reporter) {
    model->steps = weir__model_alloc(model, count, sizeof *model->steps, reporter);
    if (!model->steps) return false;
    model->step_count = count;
    return true;
}

static bool take_kernel_params(weir__model *model, weir__model_step *step, const char *location,
                               const weir__reporter *reporter) {
    size_t count = weir_kernel_param_count(step->kernel);
    if (count > MAX_KERNEL_PARAMS)
        return weir__model_fail(reporter, location, WEIR_ERR_INVALID,
                                "expected a kernel of up to %d parameters, found %zu", MAX_KERNEL_PARAMS,
                                count);
    weir__step_param *params = weir__model_alloc(model, count, sizeof *params, reporter);
    if (!params) return false;
    for (size_t i = 0; i < count; i++) {
        /* Only the launch can tell whether the kernel takes a null pointer. */
        params[i] = (weir__step_param){.name = weir_kernel_param_name(step->kernel, i),
                                       .type = weir_kernel_param_type(step->kernel, i),
                                       .mode = weir_kernel_param_mode(step->kernel, i),
                                       .may_be_null = true};
        if (!params[i].mode && !weir_type_size(params[i].type))
            return weir__model_fail(reporter, location, WEIR_ERR_UNSUPPORTED,
                                    "expected a kernel that takes numbers and buffers, but '%s' is %s",
                                    params[i].name, weir_type_name(params[i].type));
    }
    step->params = params;
    step->argument_count = count;
    return true;
}

/* Its inputs, and then its outputs. */
static bool take_network_params(weir__model *model, weir__model_step *step, const weir__reporter *reporter) {
    weir__ports ports = weir__network_ports(step->network->network);
    size_t count = ports.input_count + ports.output_count;
    weir__step_param *params = weir__model_alloc(model, count, sizeof *params, reporter);
    if (!params) return false;
    for (size_t i = 0; i < ports.input_count; i++) {
        const weir__port *port = &ports.inputs[i];
        params[i] = (weir__step_param){.name = port->name, .type = port->type, .mode = WEIR_MODE_IN};
    }
    for (size_t i = 0; i < ports.output_count; i++) {
        const weir__port *port = &ports.outputs[i];
        params[ports.input_count + i] = (weir__step_param){
            .name = port->name, .type = port->type, .mode = WEIR_MODE_OUT, .is_optional = true};
    }
    step->params = params;
    step->argument_count = count;
    return true;
}

bool weir__model_start_step(weir__model *model, weir__model_step *step, const weir__step_operator *op,
                            const char *location, const weir__reporter *reporter) {
    step->op = op;
    step->params = op->params;
    step->argument_count = op->param_count;
    if (step->kernel && !take_kernel_params(model, step, location, reporter)) return false;
    if (step->network && !take_network_params(model, step, reporter)) return false;
    model->max_argument_count = WEIR__MAX(model->max_argument_count, step->argument_count);
    step->arguments = weir__model_alloc(model, step->argument_count, sizeof *step->arguments, reporter);
    return step->arguments != NULL;
}

static bool suits(const weir__step_operator *op, weir_type type) {
    if (op->is_nn) return type == WEIR_F16 || type == WEIR_BF16 || type == WEIR_F32;
    return type != 0;
}

/* A weight decides only if no other tensor does, so that a mismatch is blamed on the weight. */
static weir_type choose_type(const weir__model_step *step) {
    weir_type of_weight = 0;
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__model_tensor *tensor = step->arguments[i].tensor;
        if (!tensor || !step->params[i].has_step_type || !suits(step->op, tensor->type)) continue;
        if (!tensor->weight) return tensor->type;
        if (!of_weight) of_weight = tensor->type;
    }
    return of_weight ? of_weight : WEIR_F32;
}

static bool check_access(const weir__step_argument *argument, weir_mode mode,
                         const weir__reporter *reporter) {
    const weir__model_tensor *tensor = argument->tensor;
    if (tensor->weight) {
        if (mode == WEIR_MODE_IN) return true;
        return weir__model_fail(reporter, argument->location, WEIR_ERR_INVALID,
                                "expected a tensor that can be written, but \"%s\" is a weight",
                                tensor->name);
    }
    if (mode == WEIR_MODE_OUT || tensor->section == WEIR__INPUTS || tensor->is_written) return true;
    return weir__model_fail(reporter, argument->location, WEIR_ERR_INVALID,
                            "\"%s\" is read before it is written; expected an earlier step to write it",
                            tensor->name);
}

static bool check_type(const weir__model_step *step, const weir__step_argument *argument, weir_type wanted,
                       const weir__reporter *reporter) {
    weir__model_tensor *tensor = argument->tensor;
    if (!wanted || tensor->type == wanted) return true;
    if (!tensor->weight)
        return weir__model_fail(reporter, argument->location, WEIR_ERR_INVALID,
                                "expected a tensor of %s, but \"%s\" is of %s", weir_type_name(wanted),
                                tensor->name, weir_type_name(tensor->type));
    if (tensor->type)
        return weir__model_fail(
            reporter, argument->location, WEIR_ERR_INVALID,
            "expected a tensor of %s, but %s takes the weight \"%s\" as %s; declare it again "
            "under another name",
            weir_type_name(wanted), tensor->weight->typed_by->location, tensor->name,
            weir_type_name(tensor->type));
    tensor->type = wanted;
    tensor->weight->typed_by = step;
    return true;
}

static void record_uses(const weir__model_step *step) {
    for (size_t i = 0; i < step->argument_count; i++) {
        weir__model_tensor *tensor = step->arguments[i].tensor;
        if (!tensor) continue;
        bool writes = step->params[i].mode != WEIR_MODE_IN;
        /* Only these copies can use host memory directly: into an output, and out of anything else. */
        bool suits_host_memory = step->op->is_copy && writes == (tensor->section == WEIR__OUTPUTS);
        tensor->is_used = true;
        if (writes) tensor->is_written = true;
        if (!suits_host_memory) tensor->needs_device_memory = true;
    }
}

bool weir__model_connect_step(weir__model *model, weir__model_step *step, const weir__reporter *reporter) {
    step->type = choose_type(step);
    if (step->op->prepare && !step->op->prepare(model, step, reporter)) return false;
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__step_param *param = &step->params[i];
        weir__step_argument *argument = &step->arguments[i];
        weir_type type = param->has_step_type ? step->type : param->type;
        argument->scalar.type = param->mode ? WEIR_NULL : type;
        if (!argument->tensor) continue;
        if (!check_access(argument, param->mode, reporter)) return false;
        if (!check_type(step, argument, type, reporter)) return false;
    }
    record_uses(step);
    return true;
}

bool weir__model_finish_steps(const weir__model *model, const weir__reporter *reporter) {
    const weir__model_tensor *outputs = weir__model_section(model, WEIR__OUTPUTS);
    for (size_t i = 0; i < weir__model_section_count(model, WEIR__OUTPUTS); i++)
        if (!outputs[i].is_written)
            return weir__model_fail(reporter, outputs[i].location, WEIR_ERR_INVALID,
                                    "it is never written; expected a step to write it");
    return true;
}
