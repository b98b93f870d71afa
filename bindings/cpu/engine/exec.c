#include "bindings/cpu/engine/exec.h"

#include <stdlib.h>

static weir__cpu_action_table *new_table(size_t count) {
    weir__cpu_action_table *table = calloc(1, sizeof *table + count * sizeof(weir__cpu_action *));
    if (!table) return NULL;
    table->refs = 1;
    table->count = count;
    return table;
}

void weir__cpu_action_table_unref(weir__cpu_action_table *table) {
    if (!table) return;
    WEIR__ASSERT(table->refs > 0);
    if (--table->refs > 0) return;
    for (size_t i = 0; i < table->count; i++) weir__cpu_action_unref(table->of_node[i]);
    free(table);
}

void weir__cpu_exec_unref(cu_exec exec) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    WEIR__ASSERT(exec->refs > 0);
    if (--exec->refs > 0) return;
    WEIR__ASSERT(!exec->running_launch && !exec->last_launch);
    for (size_t i = 0; i < exec->node_count; i++) weir__cpu_node_unref(exec->nodes[i].source);
    weir__cpu_action_table_unref(exec->actions);
    free(exec->nodes);
    free(exec->edges);
    free(exec->conditions.values);
    free(exec->condition_defaults);
    free(exec);
}

/* The result has room for the graph, and no nodes yet. */
static cu_exec allocate_exec(cu_graph root) {
    size_t nodes = 1, edges = 0;
    for (cu_graph graph = root; graph; graph = graph->next_body) {
        if (!graph->last) continue;
        nodes += graph->last->total_nodes;
        edges += graph->last->total_edges;
    }
    cu_exec exec = calloc(1, sizeof *exec);
    if (!exec) return NULL;
    exec->refs = 1;
    exec->nodes = calloc(nodes, sizeof *exec->nodes);
    exec->actions = new_table(nodes);
    /* One extra element, because calloc may return NULL for none. */
    exec->edges = calloc(edges + 1, sizeof *exec->edges);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list of graphs starts with the root. */
    exec->conditions.values = calloc(root->condition_count + 1, sizeof *exec->conditions.values);
    exec->condition_defaults = calloc(root->condition_count + 1, sizeof *exec->condition_defaults);
    if (exec->nodes && exec->actions && exec->edges && exec->conditions.values && exec->condition_defaults)
        return exec;
    weir__cpu_exec_unref(exec);
    return NULL;
}

/* Appends the snapshot that ends at `last`, as the body of `parent`. */
static void add_body(cu_exec exec, weir__cpu_exec_node *parent, cu_node last, size_t *edge_count) {
    size_t first = exec->node_count;
    parent->body = &exec->nodes[first];
    parent->body_size = last ? last->index + 1 : 0;
    exec->node_count += parent->body_size;
    WEIR__ASSERT(exec->node_count <= exec->actions->count);
    bool is_child_graph = parent->source && parent->source->type == CPU_NODE_CHILD;

    for (cu_node source = last; source; source = source->previous) {
        weir__cpu_exec_node *node = &parent->body[source->index];
        node->exec = exec;
        node->source = weir__cpu_node_ref(source);
        node->parent = parent;
        exec->actions->of_node[first + source->index] = weir__cpu_action_ref(source->action);
        if (!is_child_graph) source->exec_index = first + source->index;

        for (size_t i = 0; i < source->dependency_count; i++) {
            WEIR__ASSERT(source->dependencies[i] < source->index);
            weir__cpu_exec_node *from = &parent->body[source->dependencies[i]];
            weir__cpu_edge *edge = &exec->edges[*edge_count];
            *edge_count += 1;
            *edge = (weir__cpu_edge){.to = node, .next = from->successors};
            from->successors = edge;
        }
    }
}

/* Breadth first, with the array as its own queue. */
static void flatten(cu_exec exec, cu_graph root) {
    size_t edge_count = 0;
    exec->nodes[0].exec = exec;
    exec->node_count = 1;
    add_body(exec, &exec->nodes[0], root->last, &edge_count);
    for (size_t i = 1; i < exec->node_count; i++) {
        cu_node source = exec->nodes[i].source;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every node but the first has a source. */
        cu_node last = source->body ? source->body->last : source->child;
        add_body(exec, &exec->nodes[i], last, &edge_count);
    }
}

cu_exec weir__cpu_exec_new(cu_graph root, cu_context context) {
    WEIR__ASSERT(root->root == root);
    cu_exec exec = allocate_exec(root);
    if (!exec) return NULL;
    exec->context = context;
    exec->conditions.first_handle = root->first_handle;
    exec->conditions.count = root->condition_count;
    for (size_t i = 0; i < root->condition_count; i++) exec->condition_defaults[i] = root->conditions[i];
    flatten(exec, root);
    return exec;
}

/* Copies the table if a launch uses it. */
static bool unshare_actions(cu_exec exec) {
    weir__cpu_action_table *shared = exec->actions;
    if (shared->refs == 1) return true;
    weir__cpu_action_table *copy = new_table(shared->count);
    if (!copy) return false;
    for (size_t i = 0; i < shared->count; i++) copy->of_node[i] = weir__cpu_action_ref(shared->of_node[i]);
    weir__cpu_action_table_unref(shared);
    exec->actions = copy;
    return true;
}

bool weir__cpu_exec_set_action(cu_exec exec, size_t index, weir__cpu_action *action) {
    WEIR__ASSERT(index < exec->node_count);
    if (!unshare_actions(exec)) return false;
    weir__cpu_action_unref(exec->actions->of_node[index]);
    exec->actions->of_node[index] = weir__cpu_action_ref(action);
    return true;
}
