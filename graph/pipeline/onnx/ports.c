#include "graph/pipeline/onnx/ports.h"

enum { MAX_PORTS = 4096, MAX_NAME_BYTES = 256 };

static const char *read_name(weir__onnx_reader *reader, const char *name) {
    size_t length = 0;
    while ((unsigned char)name[length] >= ' ') length++;
    if (!name[length] && length >= 1 && length <= MAX_NAME_BYTES) return weir__onnx_text(reader, "%s", name);
    weir__onnx_fail(reader, WEIR_ERR_INVALID,
                    "expected a name of 1 to %d bytes with no control characters, found '%.80s'",
                    MAX_NAME_BYTES, name);
    return NULL;
}

/* A free axis with no name of its own is named after its place. Some exporters write "?" or -1 for that. */
static bool read_axis(weir__onnx_reader *reader, const WeirOnnx__Axis *given, weir__port *port) {
    uint32_t axis = port->rank++;
    if (given->has_size && given->size >= 0) {
        port->sizes[axis] = (size_t)given->size;
        return true;
    }
    if (*given->name && strcmp(given->name, "?") != 0 && strlen(given->name) <= MAX_NAME_BYTES)
        port->names[axis] = read_name(reader, given->name);
    else
        port->names[axis] = weir__onnx_text(reader, "%s_%u", port->name, axis);
    return port->names[axis] != NULL;
}

static bool read_port(weir__onnx_reader *reader, const WeirOnnx__Port *given, weir__port *port) {
    const WeirOnnx__TensorType *type = given->type ? given->type->tensor : NULL;
    port->name = read_name(reader, given->name);
    if (!port->name) return false;
    if (!type) return true;
    port->type = weir__type_numbered(type->type);
    port->has_shape = type->shape != NULL;
    if (type->shape && type->shape->n_axes > WEIR_MAX_RANK)
        return weir__onnx_fail(reader, WEIR_ERR_LIMIT, "'%s' is past the limit of %d axes", port->name,
                               WEIR_MAX_RANK);
    for (size_t i = 0; type->shape && i < type->shape->n_axes; i++)
        if (!read_axis(reader, type->shape->axes[i], port)) return false;
    return true;
}

static bool check_count(const weir__onnx_reader *reader, size_t count, const char *side) {
    return count <= MAX_PORTS ||
           weir__onnx_fail(reader, WEIR_ERR_LIMIT, "it is past the limit of %d %s", MAX_PORTS, side);
}

/* Older exporters list the weights among the inputs too. */
bool weir__onnx_read_inputs(weir__onnx_reader *reader, const WeirOnnx__Graph *given) {
    weir__graph *graph = reader->graph;
    size_t room = WEIR__MIN(given->n_inputs, MAX_PORTS), count = 0;
    weir__port *ports = weir__onnx_take(reader, room, sizeof *ports);
    graph->input_tensors = weir__onnx_take(reader, room, sizeof *graph->input_tensors);
    if (!ports || !graph->input_tensors) return false;
    for (size_t i = 0; i < given->n_inputs; i++) {
        const WeirOnnx__Port *input = given->inputs[i];
        uint32_t earlier = weir__onnx_find(reader, input->name);
        if (earlier != WEIR__NO_TENSOR && graph->initial[earlier]) continue;
        if (!check_count(reader, count + 1, "inputs") || !read_port(reader, input, &ports[count]))
            return false;
        if (ports[count].type && !ports[count].has_shape)
            return weir__onnx_fail(reader, WEIR_ERR_UNSUPPORTED,
                                   "the input '%s' does not say how many axes it has", input->name);
        if (!weir__onnx_declare(reader, input->name, &graph->input_tensors[count++])) return false;
    }
    graph->ports.inputs = ports;
    graph->ports.input_count = count;
    return true;
}

bool weir__onnx_read_outputs(weir__onnx_reader *reader, const WeirOnnx__Graph *given) {
    weir__graph *graph = reader->graph;
    if (!given->n_outputs) return weir__onnx_fail(reader, WEIR_ERR_INVALID, "it has no outputs");
    if (!check_count(reader, given->n_outputs, "outputs")) return false;
    weir__port *ports = weir__onnx_take(reader, given->n_outputs, sizeof *ports);
    graph->output_tensors = weir__onnx_take(reader, given->n_outputs, sizeof *graph->output_tensors);
    if (!ports || !graph->output_tensors) return false;
    for (size_t i = 0; i < given->n_outputs; i++) {
        if (!read_port(reader, given->outputs[i], &ports[i])) return false;
        graph->output_tensors[i] = weir__onnx_find(reader, ports[i].name);
        if (graph->output_tensors[i] == WEIR__NO_TENSOR)
            return weir__onnx_fail(reader, WEIR_ERR_INVALID, "no node gives the output '%s'", ports[i].name);
    }
    graph->ports.outputs = ports;
    graph->ports.output_count = given->n_outputs;
    return true;
}
