#include "bindings/cpu/engine/graph.h"

#include "bindings/cpu/engine/label.h"

#include <stdlib.h>
#include <string.h>

cu_node weir__cpu_node_ref(cu_node node) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    if (node) node->refs++;
    return node;
}

static void drop_reference(cu_node node, cu_node *to_free) {
    if (!node) return;
    WEIR__ASSERT(node->refs > 0);
    if (--node->refs > 0) return;
    node->next_to_free = *to_free;
    *to_free = node;
}

/* A list takes the place of recursion, which a long graph would take too deep. */
void weir__cpu_node_unref(cu_node node) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    cu_node to_free = NULL;
    drop_reference(node, &to_free);
    while (to_free) {
        cu_node unused = to_free;
        WEIR__ASSERT(!unused->graph);
        to_free = unused->next_to_free;
        drop_reference(unused->previous, &to_free);
        drop_reference(unused->child, &to_free);
        weir__cpu_action_unref(unused->action);
        free(unused->label);
        free(unused);
    }
}

cu_graph weir__cpu_graph_new(void) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    static uint32_t last_graph_id;
    cu_graph graph = calloc(1, sizeof *graph);
    if (!graph) return NULL;
    graph->root = graph;
    last_graph_id++;
    graph->first_handle = (cu_condition)last_graph_id << 32; /* So another graph's handle is out of range. */
    return graph;
}

cu_graph weir__cpu_graph_new_body(cu_graph root) {
    WEIR__ASSERT(root->root == root);
    cu_graph body = weir__cpu_graph_new();
    if (!body) return NULL;
    body->root = root;
    body->next_body = root->next_body;
    root->next_body = body;
    return body;
}

void weir__cpu_graph_free(cu_graph root) {
    WEIR__ASSERT(root->root == root);
    free(root->conditions);
    cu_graph graph = root;
    while (graph) {
        cu_graph next = graph->next_body;
        for (cu_node node = graph->last; node; node = node->previous) node->graph = NULL;
        weir__cpu_node_unref(graph->last);
        free(graph);
        graph = next;
    }
}

cu_node weir__cpu_node_new(const cu_node *dependencies, size_t count) {
    cu_node node = calloc(1, sizeof *node + count * sizeof *node->dependencies);
    if (!node) return NULL;
    node->refs = 1;
    node->dependency_count = count;
    for (size_t i = 0; i < count; i++) node->dependencies[i] = dependencies[i]->index;

    const char *label = weir__cpu_label();
    if (!label) return node;
    node->label = strdup(label);
    if (!node->label) {
        free(node);
        return NULL;
    }
    return node;
}

static void add_totals(cu_node node, const struct CUgraphNode_st *part) {
    if (!part) return;
    node->total_nodes += part->total_nodes;
    node->total_edges += part->total_edges;
}

void weir__cpu_graph_append(cu_graph graph, cu_node node) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    WEIR__ASSERT(!node->graph);
    node->graph = graph;
    node->previous = graph->last;
    node->index = graph->last ? graph->last->index + 1 : 0;
    node->total_nodes = 1;
    node->total_edges = node->dependency_count;
    add_totals(node, node->previous);
    add_totals(node, node->child);
    graph->last = node;
}
