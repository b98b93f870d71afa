#include "graph/pipeline/model/network/compile.h"

#include "graph/pipeline/model/emit/emit.h"
#include "graph/pipeline/model/network/lower.h"

#include <weir/buffer.h>

/* Laying out a weight takes a few copies of it, and these are what one plan may fold besides. */
#define MAX_FOLDED_BYTES ((uint64_t)1 << 30)
enum { MAX_FOLDS_OF_A_WEIGHT = 8 };

static void destroy(void *object) {
    weir__network_plan *plan = object;
    weir_unref(plan->op);
    weir__constants_free(&plan->constants);
    free(plan);
}

static uint64_t fold_budget_for(const weir__graph *graph) {
    uint64_t budget = MAX_FOLDED_BYTES;
    for (size_t i = 0; i < graph->weight_count; i++)
        if (graph->weights[i]->type)
            budget += MAX_FOLDS_OF_A_WEIGHT * (uint64_t)weir__shape_count(&graph->weights[i]->shape) *
                      sizeof(float);
    return budget;
}

weir__program weir__program_for(weir__network *network, weir_error *error) {
    return (weir__program){.fold_budget = fold_budget_for(&network->graph),
                           .restore_weights = weir__network_restore_weights,
                           .restore_data = network,
                           .error = error};
}

static weir_buffer *add_port(weir__emitter *emitter, weir__network_plan *plan, size_t index, const char *name,
                             const weir__value *value) {
    weir__plan_port *port = &plan->ports[index];
    port->tensor = (weir_tensor){name, value->type, value->shape.rank, .count = (size_t)value->count};
    for (uint32_t axis = 0; axis < value->shape.rank; axis++)
        port->tensor.shape[axis] = (size_t)value->shape.sizes[axis];
    if (!value->count) return NULL;
    snprintf(port->slot, sizeof port->slot, "%zu", index);
    return weir__hold(emitter, weir_slot(port->slot, value->type, (size_t)value->count));
}

static void compile(const weir__network *network, const weir_tensor *shapes, weir__emitter *emitter,
                    weir__network_plan *plan) {
    weir__program *program = emitter->program;
    weir__ports ports = network->graph.ports;
    weir__value **inputs = weir__program_take(program, ports.input_count, sizeof *inputs);
    weir_buffer **outputs = weir__program_take(program, ports.output_count, sizeof *outputs);
    weir__lower_graph(program, &network->graph, shapes, network->precision, network->is_unfused, inputs);
    for (size_t i = 0; i < ports.input_count; i++)
        inputs[i]->buffer = add_port(emitter, plan, i, ports.inputs[i].name, inputs[i]);
    for (size_t i = 0; i < ports.output_count; i++)
        outputs[i] =
            add_port(emitter, plan, ports.input_count + i, ports.outputs[i].name, program->outputs.items[i]);

    plan->op = weir__emit_program(emitter, outputs);
    plan->kernels = emitter->op_count;
    for (size_t i = 0; i < ports.input_count; i++)
        if (!inputs[i]->is_read) plan->ports[i].slot[0] = '\0';
    weir_error cause = {0};
    program->origin = NULL;
    if (weir_op_status(plan->op, &cause)) weir__program_propagate(program, &cause);
}

/* This is apart so that the jump leaves none of the caller's variables undefined. */
__attribute__((noinline)) static void try_to_compile(const weir__network *network, const weir_tensor *shapes,
                                                     weir__emitter *emitter, weir__network_plan *plan) {
    if (setjmp(emitter->program->on_failure) == 0) compile(network, shapes, emitter, plan);
}

weir__network_plan *weir__compile_network(weir__network *network, const weir_tensor *inputs,
                                          weir_error *error) {
    weir__ports ports = network->graph.ports;
    size_t count = ports.input_count + ports.output_count;
    weir__network_plan *plan = weir__object_new(sizeof *plan + count * sizeof *plan->ports, destroy, error);
    if (!plan) return NULL;
    plan->input_count = ports.input_count;
    plan->port_count = count;
    const weir__constants *others[WEIR__MAX_PLANS];
    for (size_t i = 0; i < network->plan_count; i++) others[i] = &network->plans[i]->constants;
    plan->constants =
        (weir__constants){.context = network->context, .others = others, .other_count = network->plan_count};

    weir_error cause = {0};
    weir__program program = weir__program_for(network, &cause);
    weir__emitter emitter = {&program, network->nn, &plan->constants, .is_unfused = network->is_unfused};
    try_to_compile(network, inputs, &emitter, plan);
    plan->constants.others = NULL;
    weir__emitter_free(&emitter);
    weir__program_free(&program);
    if (!cause.status) return plan;
    if (error && !error->status) *error = cause;
    weir_handle_unref(plan);
    return NULL;
}
