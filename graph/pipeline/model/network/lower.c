#include "graph/pipeline/model/network/lower.h"

#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/maps.h"

typedef struct {
    weir__program *program;
    const weir__graph *graph;
    weir_type precision;
    weir__value **tensors;
} lowering;

static weir__value *in_working_type(const lowering *l, weir__value *value) {
    return weir__cast(l->program, value, weir__working_type(value->type, l->precision));
}

static weir__value *value_of(const lowering *l, uint32_t tensor) {
    if (tensor == WEIR__NO_TENSOR) return NULL;
    if (!l->tensors[tensor])
        l->tensors[tensor] = in_working_type(l, weir__weight_value(l->program, l->graph->initial[tensor]));
    return l->tensors[tensor];
}

static weir__value *add_input(const lowering *l, size_t index, const weir_tensor *given) {
    WEIR__VALUE(input, WEIR__INPUT, l->graph->ports.inputs[index].type, (weir__shape){0});
    for (uint32_t axis = 0; axis < given->rank; axis++)
        weir__shape_add(l->program, &input.shape, (int64_t)WEIR__MIN(given->shape[axis], INT64_MAX));
    input.as.input = index;
    weir__value *value = weir__add_value(l->program, &input);
    weir__check_stored(l->program, value->count);
    l->tensors[l->graph->input_tensors[index]] = in_working_type(l, value);
    return value;
}

static void lower_node(const lowering *l, const weir__node *node) {
    weir__program *program = l->program;
    weir__node_text described = weir__describe_node(node);
    size_t bytes = strlen(described.text) + 1;
    program->origin = memcpy(weir__program_take(program, bytes, 1), described.text, bytes);
    weir__call call = {program,
                       node,
                       l->graph->opset,
                       l->precision,
                       .inputs = weir__program_take(program, node->input_count, sizeof *call.inputs),
                       .outputs = weir__program_take(program, node->output_count, sizeof *call.outputs)};
    for (size_t i = 0; i < node->input_count; i++) call.inputs[i] = value_of(l, node->inputs[i]);
    weir__set_output(&call, 0, node->definition->lower(&call));
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] == WEIR__NO_TENSOR) continue;
        if (!call.outputs[i])
            weir__program_fail(program, WEIR_ERR_UNSUPPORTED, "weir does not compute its output %zu", i);
        l->tensors[node->outputs[i]] = in_working_type(l, call.outputs[i]);
    }
}

static void add_output(const lowering *l, size_t index) {
    const weir__port *port = &l->graph->ports.outputs[index];
    if (l->graph->initial[l->graph->output_tensors[index]] &&
        !l->graph->initial[l->graph->output_tensors[index]]->type)
        weir__refuse(l->program, "the output '%s' is a weight of another type", port->name);
    weir__value *value = value_of(l, l->graph->output_tensors[index]);
    if (value->type != port->type && !(weir__is_real(value->type) && weir__is_real(port->type)))
        weir__refuse(l->program, "the output '%s' is declared as %s, but is of %s", port->name,
                     weir_type_name(port->type), weir_type_name(value->type));
    weir__values_add(l->program, &l->program->outputs, value);
}

static void fuse(weir__program *program, weir_type precision) {
    weir__find_activations(program);
    weir__find_norms(program);
    weir__find_attention(program, weir__is_half(precision));
    weir__rewrite_stems(program, weir__is_half(precision));
    weir__fuse_epilogues(program, weir__is_half(precision));
    weir__merge_projections(program);
}

void weir__lower_graph(weir__program *program, const weir__graph *graph, const weir_tensor *shapes,
                       weir_type precision, bool is_unfused, weir__value **inputs) {
    lowering l = {program, graph, precision,
                  weir__program_take(program, graph->tensor_count, sizeof *l.tensors)};
    for (size_t i = 0; i < graph->ports.input_count; i++) inputs[i] = add_input(&l, i, &shapes[i]);
    for (size_t i = 0; i < graph->node_count; i++) lower_node(&l, &graph->nodes[i]);
    program->origin = NULL;
    for (size_t i = 0; i < graph->ports.output_count; i++) add_output(&l, i);

    if (!is_unfused) fuse(program, precision);
    if (weir__is_half(precision)) weir__lower_precision(program, precision);
    for (size_t i = 0; i < graph->ports.output_count; i++) {
        weir__value **output = &program->outputs.items[i];
        program->origin = (*output)->origin;
        *output = weir__cast(program, *output, graph->ports.outputs[i].type);
    }
}
