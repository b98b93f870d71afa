#include "graph/pipeline/model/network_step.h"

#include "core/base/heap.h"
#include "core/base/shape_text.h"
#include "graph/pipeline/model/network/plan.h"
#include "graph/pipeline/model/shape.h"

#include <weir/buffer.h>

/* A network may write an output while it still reads its inputs. */
static bool check_apart(const weir__model_step *step, size_t output, const weir__reporter *reporter) {
    const weir__step_argument *argument = &step->arguments[output];
    for (size_t other = 0; argument->tensor && other < output; other++)
        if (step->arguments[other].tensor == argument->tensor)
            return weir__model_fail(reporter, argument->location, WEIR_ERR_INVALID,
                                    "expected a tensor of its own, but \"%s\" is also the model's '%s'",
                                    argument->tensor->name, step->params[other].name);
    return true;
}

bool weir__prepare_network_step(weir__model *model, const weir__model_step *step,
                                const weir__reporter *reporter) {
    (void)model;
    if (!step->network->first_step) step->network->first_step = step;
    for (size_t i = 0; i < step->argument_count; i++)
        if (step->params[i].mode == WEIR_MODE_OUT && !check_apart(step, i, reporter)) return false;
    return true;
}

static bool fits_port(const weir_tensor *shape, const weir__port *port) {
    if (shape->rank != port->rank) return false;
    for (uint32_t axis = 0; axis < port->rank; axis++)
        if (!port->names[axis] && shape->shape[axis] != port->sizes[axis]) return false;
    return true;
}

static bool refuse_shape(const weir__step_argument *argument, const weir__shape_text *expected,
                         const weir_tensor *found, const weir__reporter *reporter) {
    return weir__model_fail(reporter, argument->location, WEIR_ERR_INVALID,
                            "expected the shape %s, but \"%s\" is %s", expected->text, argument->tensor->name,
                            weir__format_shape(found->shape, found->rank).text);
}

static weir__shape_text format_port(const weir__port *port) {
    weir__shape_text shape = {"[]"};
    for (uint32_t axis = 0; axis < port->rank; axis++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%zu", port->sizes[axis]);
        weir__shape_text_add(&shape, port->names[axis] ? port->names[axis] : digits);
    }
    return shape;
}

/* Some axis of an input has this name. Returns the first such axis's size, and sets `input` to its input. */
static size_t first_size_of(const char *name, const weir__port *ports, const weir_tensor *shapes,
                            size_t *input) {
    for (*input = 0;; (*input)++) {
        const weir__port *port = &ports[*input];
        for (uint32_t axis = 0; axis < port->rank; axis++)
            if (port->names[axis] && strcmp(port->names[axis], name) == 0) return shapes[*input].shape[axis];
    }
}

/* The inputs before this one have been checked. */
static bool check_input(const weir__model_step *step, const weir__port *ports, const weir_tensor *shapes,
                        size_t input, const weir__reporter *reporter) {
    const weir__step_argument *argument = &step->arguments[input];
    const weir__port *port = &ports[input];
    if (!fits_port(&shapes[input], port)) {
        weir__shape_text expected = format_port(port);
        return refuse_shape(argument, &expected, &shapes[input], reporter);
    }
    for (uint32_t axis = 0; axis < port->rank; axis++) {
        if (!port->names[axis]) continue;
        size_t source, size = first_size_of(port->names[axis], ports, shapes, &source);
        if (shapes[input].shape[axis] != size)
            return weir__model_fail(reporter, argument->location, WEIR_ERR_INVALID,
                                    "expected the model's %s to be %zu, as in its '%s', but \"%s\" has %zu",
                                    port->names[axis], size, ports[source].name, argument->tensor->name,
                                    shapes[input].shape[axis]);
    }
    return true;
}

static bool find_input_shapes(const weir__model *model, const weir__model_step *step, weir__ports ports,
                              const weir__reporter *reporter, weir_tensor *shapes) {
    for (size_t i = 0; i < ports.input_count; i++) {
        if (!weir__model_shape(model, step->arguments[i].tensor, reporter, &shapes[i])) return false;
        if (!check_input(step, ports.inputs, shapes, i, reporter)) return false;
        shapes[i].name = ports.inputs[i].name;
    }
    return true;
}

/* A new reference to the plan for the reporter's sizes. */
static weir__network_plan *plan_of(const weir__model *model, const weir__model_step *step,
                                   const weir__reporter *reporter) {
    weir__ports ports = weir__network_ports(step->network->network);
    weir_tensor *shapes = weir__calloc(ports.input_count, sizeof *shapes);
    if (!shapes) {
        weir__model_no_memory(reporter, step->location);
        return NULL;
    }
    weir__network_plan *plan = NULL;
    if (find_input_shapes(model, step, ports, reporter, shapes)) {
        weir_error cause = {0};
        plan = weir__network_plan_for(step->network->network, shapes, &cause);
        if (!plan) weir__model_propagate(reporter, step->location, &cause);
    }
    free(shapes);
    return plan;
}

bool weir__infer_network_step(const weir__model *model, const weir__model_step *step,
                              const weir__model_tensor *tensor, const weir__reporter *reporter,
                              weir_tensor *shape) {
    weir__network_plan *plan = plan_of(model, step, reporter);
    if (!plan) return false;
    const weir__step_argument *outputs =
        step->arguments + weir__network_ports(step->network->network).input_count;
    size_t index = 0;
    while (outputs[index].tensor != tensor) index++;
    *shape = *weir__network_plan_output(plan, index);
    shape->name = tensor->name;
    weir__network_plan_release(plan);
    return true;
}

static bool check_output(const weir__step_call *call, size_t index, const weir_tensor *planned) {
    const weir__step_argument *argument = &call->step->arguments[index];
    if (!argument->tensor || argument->tensor->inferred_by) return true;
    weir_tensor declared;
    if (!weir__model_shape(call->model, argument->tensor, call->reporter, &declared)) return false;
    if (weir__same_shape(&declared, planned)) return true;
    weir__shape_text expected = weir__format_shape(planned->shape, planned->rank);
    return refuse_shape(argument, &expected, &declared, call->reporter);
}

/* A network takes no slots, so a weight is copied to a temp. An output that is left out gets a temp too. */
static weir_device_op *emit_on(const weir__step_call *call, const weir__network_plan *plan,
                               weir_buffer **buffers) {
    const weir__model_step *step = call->step;
    size_t input_count = weir__network_ports(step->network->network).input_count;
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__model_tensor *tensor = step->arguments[i].tensor;
        const weir_tensor *output = i < input_count ? NULL : weir__network_plan_output(plan, i - input_count);
        if (output && !check_output(call, i, output)) return NULL;
        if (output && !tensor)
            buffers[i] = weir_temp(output->type, output->count);
        else if (tensor->weight)
            buffers[i] = weir_temp(tensor->type, tensor->weight->loaded.count);
        else
            buffers[i] = weir_ref(call->args[i].as.buffer);
        if (!buffers[i]) {
            weir__model_no_memory(call->reporter, step->location);
            return NULL;
        }
    }
    weir_device_op *op = weir__network_plan_op(plan, buffers, buffers + input_count);
    for (size_t i = 0; i < input_count; i++)
        if (step->arguments[i].tensor->weight)
            op = WEIR_ALL(weir_op_copy(buffers[i], call->args[i].as.buffer), op);
    return op;
}

weir_device_op *weir__emit_network_step(const weir__step_call *call) {
    const weir__model_step *step = call->step;
    weir__network_plan *plan = plan_of(call->model, step, call->reporter);
    if (!plan) return NULL;
    call->cost->kernels += weir__network_plan_kernels(plan);
    if (step == step->network->first_step) call->cost->weight_bytes += weir__network_plan_weight_bytes(plan);

    weir_buffer **buffers = (weir_buffer **)weir__calloc(step->argument_count, sizeof *buffers);
    weir_device_op *op = NULL;
    if (buffers) {
        op = emit_on(call, plan, buffers);
        for (size_t i = 0; i < step->argument_count; i++) weir_unref(buffers[i]);
    } else {
        weir__model_no_memory(call->reporter, step->location);
    }
    free((void *)buffers);
    weir__network_plan_release(plan);
    return op;
}
