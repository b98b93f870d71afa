#include "bindings/cpu/engine/graph.h"

#include "bindings/cpu/engine/context.h"
#include "bindings/cpu/engine/label.h"

#include <stdlib.h>
#include <string.h>

cu_node weir__cpu_node_ref(cu_node node) {
    if (node) node->refs++;
    return node;
}

static void drop_reference(cu_node node, cu_node *to_free) {
    if (!node || --node->refs) return;
    node->next_to_free = *to_free;
    *to_free = node;
}

void weir__cpu_node_unref(cu_node node) {
    cu_node to_free = NULL;
    drop_reference(node, &to_free);
    while (to_free) {
        node = to_free;
        to_free = node->next_to_free;
        drop_reference(node->previous, &to_free);
        drop_reference(node->child, &to_free);
        weir__cpu_action_unref(node->action);
        free(node->label);
        free(node);
    }
}

cu_graph weir__cpu_graph_new(cu_graph root) {
    static uint32_t graphs_made;
    cu_graph graph = calloc(1, sizeof *graph);
    if (!graph) return NULL;
    graph->root = root ? root : graph;
    graph->first_handle = (cu_condition)++graphs_made << 32;
    return graph;
}

void weir__cpu_graph_free(cu_graph root) {
    free(root->conditions);
    for (cu_graph graph = root, next; graph; graph = next) {
        next = graph->next_body;
        for (cu_node node = graph->last; node; node = node->previous) node->graph = NULL;
        weir__cpu_node_unref(graph->last);
        free(graph);
    }
}

static cu_node new_node(const cu_node *dependencies, size_t count) {
    cu_node node = calloc(1, sizeof *node + count * sizeof *node->dependencies);
    if (!node) return NULL;
    node->refs = 1;
    node->dependency_count = count;
    for (size_t i = 0; i < count; i++) node->dependencies[i] = dependencies[i]->index;

    const char *label = weir__cpu_label();
    if (label && !(node->label = strdup(label))) {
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

static void append(cu_graph graph, cu_node node) {
    node->graph = graph;
    node->previous = graph->last;
    node->index = graph->last ? graph->last->index + 1 : 0;
    node->total_nodes = 1;
    node->total_edges = node->dependency_count;
    add_totals(node, node->previous);
    add_totals(node, node->child);
    graph->last = node;
}

cu_result weir__cpu_graph_chain(cu_graph graph, weir__cpu_action *action) {
    cu_node node = new_node(&graph->last, graph->last ? 1 : 0);
    if (!node) return CU__ERROR_OUT_OF_MEMORY;
    node->action = weir__cpu_action_ref(action);
    append(graph, node);
    return CU__SUCCESS;
}

cu_result weir__cpu_node_action(weir__cpu_action **action, const cu_node_params *params) {
    switch (params->type) {
    case CU__GRAPH_NODE_TYPE_KERNEL: return weir__cpu_kernel_action(action, &params->kernel);
    case CU__GRAPH_NODE_TYPE_MEMCPY: return weir__cpu_copy_action(action, &params->memcpy.copyParams);
    case CU__GRAPH_NODE_TYPE_MEMSET: return weir__cpu_fill_action(action, &params->memset);
    default: return CU__ERROR_INVALID_VALUE;
    }
}

static cu_result make_child(cu_node node, cu_graph child) {
    if (!child) return CU__ERROR_INVALID_VALUE;
    if (child->root->condition_count) return CU__ERROR_NOT_SUPPORTED;
    /* Nesting can double the totals at each level. */
    if (child->last && child->last->total_nodes > UINT32_MAX) return CU__ERROR_OUT_OF_MEMORY;
    node->type = CPU_NODE_CHILD;
    node->child = weir__cpu_node_ref(child->last);
    return CU__SUCCESS;
}

static cu_result make_conditional(cu_node node, cu_graph root, cu_conditional_params *params) {
    if (params->type != CU__GRAPH_COND_TYPE_IF && params->type != CU__GRAPH_COND_TYPE_WHILE)
        return CU__ERROR_INVALID_VALUE;
    cu_condition index = params->handle - root->first_handle;
    if (params->size != 1 || !params->ctx || index >= root->condition_count || root->conditions[index].used)
        return CU__ERROR_INVALID_VALUE;

    node->body = weir__cpu_graph_new(root);
    if (!node->body) return CU__ERROR_OUT_OF_MEMORY;
    node->body->next_body = root->next_body;
    root->next_body = node->body;
    node->type = params->type == CU__GRAPH_COND_TYPE_IF ? CPU_NODE_IF : CPU_NODE_WHILE;
    node->condition = index;
    root->conditions[index].used = true;
    params->phGraph_out = &node->body;
    return CU__SUCCESS;
}

static cu_result fill_node(cu_node node, cu_graph graph, cu_node_params *params) {
    switch (params->type) {
    case CU__GRAPH_NODE_TYPE_EMPTY: return CU__SUCCESS;
    case CU__GRAPH_NODE_TYPE_GRAPH: return make_child(node, params->graph.graph);
    case CU__GRAPH_NODE_TYPE_CONDITIONAL: return make_conditional(node, graph->root, &params->conditional);
    default: return weir__cpu_node_action(&node->action, params);
    }
}

/* A programmatic edge may start its second kernel early but need not, so here it is an ordinary edge. */
static bool edge_is_legal(const cu_edge_data *edge, cu_node from, unsigned to_type) {
    if (edge->to_port) return false;
    if (!edge->type) return !edge->from_port;
    return edge->type == CU__GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC && to_type == CU__GRAPH_NODE_TYPE_KERNEL &&
           from->action && from->action->type == CPU_ACTION_KERNEL;
}

static bool dependencies_are_legal(cu_graph graph, const cu_node *dependencies, const cu_edge_data *edges,
                                   size_t count, unsigned type) {
    static uint64_t lists_seen;
    lists_seen++;
    for (size_t i = 0; i < count; i++) {
        cu_node from = dependencies ? dependencies[i] : NULL;
        if (!from || from->graph != graph || from->last_seen == lists_seen) return false;
        if (edges && !edge_is_legal(&edges[i], from, type)) return false;
        from->last_seen = lists_seen;
    }
    return true;
}

cu_result weir__cpu_GraphAddNode(cu_node *node, cu_graph graph, const cu_node *dependencies,
                                 const cu_edge_data *edges, size_t count, cu_node_params *params) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    if (!graph || !params || !dependencies_are_legal(graph, dependencies, edges, count, params->type))
        return CU__ERROR_INVALID_VALUE;
    cu_node made = new_node(dependencies, count);
    if (!made) return CU__ERROR_OUT_OF_MEMORY;
    cu_result error = fill_node(made, graph, params);
    if (error) {
        weir__cpu_node_unref(made);
        return error;
    }
    append(graph, made);
    *node = made;
    return CU__SUCCESS;
}

cu_result weir__cpu_GraphConditionalHandleCreate(cu_condition *handle, cu_graph graph, cu_context context,
                                                 unsigned default_value, unsigned flags) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    if (!graph || !context || (flags & ~(unsigned)CU__GRAPH_COND_ASSIGN_DEFAULT))
        return CU__ERROR_INVALID_VALUE;
    cu_graph root = graph->root;
    if (root->condition_count == root->condition_capacity) {
        size_t capacity = 2 * root->condition_capacity + 1;
        weir__cpu_condition *grown = realloc(root->conditions, capacity * sizeof *grown);
        if (!grown) return CU__ERROR_OUT_OF_MEMORY;
        root->conditions = grown;
        root->condition_capacity = capacity;
    }
    *handle = root->first_handle + root->condition_count;
    root->conditions[root->condition_count++] =
        (weir__cpu_condition){.default_value = default_value, .resets = flags != 0};
    return CU__SUCCESS;
}

cu_result weir__cpu_GraphCreate(cu_graph *graph, unsigned flags) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    if (flags) return CU__ERROR_INVALID_VALUE;
    *graph = weir__cpu_graph_new(NULL);
    if (!*graph) return CU__ERROR_OUT_OF_MEMORY;
    weir__cpu_count_created();
    return CU__SUCCESS;
}

cu_result weir__cpu_GraphDestroy(cu_graph graph) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!graph || graph->root != graph) return CU__ERROR_INVALID_VALUE;
    weir__cpu_graph_free(graph);
    weir__cpu_count_released();
    return CU__SUCCESS;
}
