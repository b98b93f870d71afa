#include "graph/pipeline/model/network/graph.h"

#include "core/base/error.h"
#include "core/base/text.h"

void weir__graph_free(weir__graph *graph) {
    for (size_t i = 0; i < graph->weight_count; i++) free(graph->weights[i]->data);
    free(graph->weights);
    weir__arena_free(&graph->arena);
}

static bool gives_any(const weir__node *node, const bool *is_needed) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != WEIR__NO_TENSOR && is_needed[node->outputs[i]]) return true;
    return false;
}

weir_status weir__graph_prune(weir__graph *graph, weir_error *error) {
    bool *is_needed = weir__calloc(graph->tensor_count, sizeof *is_needed);
    if (!is_needed) return weir__no_memory(error);
    for (size_t i = 0; i < graph->ports.output_count; i++) is_needed[graph->output_tensors[i]] = true;
    size_t first_kept = graph->node_count;
    for (size_t i = graph->node_count; i-- > 0;) {
        weir__node node = graph->nodes[i];
        if (!gives_any(&node, is_needed)) continue;
        for (size_t j = 0; j < node.input_count; j++)
            if (node.inputs[j] != WEIR__NO_TENSOR) is_needed[node.inputs[j]] = true;
        graph->nodes[--first_kept] = node;
    }
    graph->nodes += first_kept;
    graph->node_count -= first_kept;
    free(is_needed);
    return WEIR_OK;
}

void weir__replace_controls(char *text) {
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f') *text = '?';
}

weir__node_text weir__describe_node(const weir__node *node) {
    enum { MAX_KIND_BYTES = 40, MAX_NAME_BYTES = 72 };
    weir__node_text described;
    const char *name = weir__text_tail(node->name, MAX_NAME_BYTES);
    int kind_length = (int)weir__text_head_length(node->kind, MAX_KIND_BYTES);
    if (*name)
        snprintf(described.text, sizeof described.text, "%.*s '%s%s'", kind_length, node->kind,
                 name == node->name ? "" : "...", name);
    else
        snprintf(described.text, sizeof described.text, "%.*s #%zu", kind_length, node->kind, node->number);
    weir__replace_controls(described.text);
    return described;
}
