#include "graph/pipeline/onnx/nodes.h"

#include "graph/pipeline/onnx/weights.h"

/* ONNX's numbers for the kinds of attribute. */
enum { REAL = 1, INTEGER, TEXT, TENSOR, REALS = 6, INTEGERS, TEXTS };

static const char *const *copy_texts(weir__onnx_reader *reader, char *const *given, size_t count) {
    const char **texts = weir__onnx_take(reader, count, sizeof *texts);
    for (size_t i = 0; texts && i < count; i++) texts[i] = weir__onnx_text(reader, "%s", given[i]);
    return texts;
}

static bool read_attribute(weir__onnx_reader *reader, WeirOnnx__Attribute *given,
                           weir__attribute *attribute) {
    *attribute = (weir__attribute){.name = weir__onnx_text(reader, "%s", given->name), .count = 1};
    switch (given->kind) {
    case REAL: attribute->reals = weir__onnx_copy(reader, &given->real, 1, sizeof(float)); break;
    case INTEGER: attribute->integers = weir__onnx_copy(reader, &given->integer, 1, sizeof(int64_t)); break;
    case TEXT: attribute->texts = copy_texts(reader, &given->text, 1); break;
    case TENSOR:
        attribute->tensor = given->tensor ? weir__onnx_read_weight(reader, given->tensor) : NULL;
        break;
    case REALS:
        attribute->count = given->n_reals;
        attribute->reals = weir__onnx_copy(reader, given->reals, given->n_reals, sizeof(float));
        break;
    case INTEGERS:
        attribute->count = given->n_integers;
        attribute->integers = weir__onnx_copy(reader, given->integers, given->n_integers, sizeof(int64_t));
        break;
    case TEXTS:
        attribute->count = given->n_texts;
        attribute->texts = copy_texts(reader, given->texts, given->n_texts);
        break;
    default: break;
    }
    return reader->error->status == WEIR_OK;
}

static bool read_attributes(weir__onnx_reader *reader, const WeirOnnx__Node *given, weir__node *node) {
    enum { MAX_ATTRIBUTES = 256 };
    if (given->n_attributes > MAX_ATTRIBUTES)
        return weir__onnx_fail(reader, WEIR_ERR_LIMIT, "%s is past the limit of %d attributes",
                               weir__describe_node(node).text, MAX_ATTRIBUTES);
    weir__attribute *attributes = weir__onnx_take(reader, given->n_attributes, sizeof *attributes);
    if (!attributes) return false;
    for (size_t i = 0; i < given->n_attributes; i++)
        if (!read_attribute(reader, given->attributes[i], &attributes[i])) return false;
    node->attributes = attributes;
    node->attribute_count = given->n_attributes;
    return true;
}

/* An empty name leaves the tensor out. */
static bool read_tensors(weir__onnx_reader *reader, const WeirOnnx__Node *given, weir__node *node) {
    uint32_t *inputs = weir__onnx_take(reader, given->n_inputs, sizeof *inputs);
    uint32_t *outputs = weir__onnx_take(reader, given->n_outputs, sizeof *outputs);
    if (!inputs || !outputs) return false;
    for (size_t i = 0; i < given->n_inputs; i++) {
        inputs[i] = *given->inputs[i] ? weir__onnx_find(reader, given->inputs[i]) : WEIR__NO_TENSOR;
        if (*given->inputs[i] && inputs[i] == WEIR__NO_TENSOR)
            return weir__onnx_fail(reader, WEIR_ERR_INVALID, "%s reads '%.100s', which no earlier node gives",
                                   weir__describe_node(node).text, given->inputs[i]);
    }
    for (size_t i = 0; i < given->n_outputs; i++) {
        outputs[i] = WEIR__NO_TENSOR;
        if (*given->outputs[i] && !weir__onnx_declare(reader, given->outputs[i], &outputs[i])) return false;
    }
    node->inputs = inputs;
    node->input_count = given->n_inputs;
    node->outputs = outputs;
    node->output_count = given->n_outputs;
    return true;
}

static bool read_node(weir__onnx_reader *reader, const WeirOnnx__Node *given, weir__node *node) {
    node->name = weir__onnx_text(reader, "%s", given->name);
    if (weir__onnx_is_own_domain(given->domain))
        node->kind = weir__onnx_text(reader, "%s", given->kind);
    else
        node->kind = weir__onnx_text(reader, "%s.%s", given->domain, given->kind);
    return node->name && node->kind && read_attributes(reader, given, node) &&
           read_tensors(reader, given, node);
}

bool weir__onnx_read_nodes(weir__onnx_reader *reader, const WeirOnnx__Graph *given) {
    weir__graph *graph = reader->graph;
    graph->nodes = weir__onnx_take(reader, given->n_nodes, sizeof *graph->nodes);
    if (!graph->nodes) return false;
    for (; graph->node_count < given->n_nodes; graph->node_count++) {
        weir__node *node = &graph->nodes[graph->node_count];
        node->number = graph->node_count;
        if (!read_node(reader, given->nodes[graph->node_count], node)) return false;
    }
    return true;
}
