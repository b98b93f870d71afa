#include "bindings/cpu/engine/exec.h"

#include "bindings/cpu/engine/label.h"

#include <stdlib.h>

static weir__cpu_action_table *new_table(size_t count) {
    weir__cpu_action_table *table = calloc(1, sizeof *table + count * sizeof(weir__cpu_action *));
    if (!table) return NULL;
    table->refs = 1;
    table->count = count;
    return table;
}

void weir__cpu_action_table_unref(weir__cpu_action_table *table) {
    if (!table || --table->refs) return;
    for (size_t i = 0; i < table->count; i++) weir__cpu_action_unref(table->of_step[i]);
    free(table);
}

void weir__cpu_exec_unref(cu_exec exec) {
    if (--exec->refs) return;
    for (size_t i = 0; i < exec->step_count; i++) weir__cpu_node_unref(exec->steps[i].node);
    weir__cpu_action_table_unref(exec->actions);
    free(exec->steps);
    free(exec->edges);
    free(exec->conditions.values);
    free(exec->condition_rules);
    free(exec);
}

/* Has room for the graph, and no steps yet. */
static cu_exec new_exec(cu_graph root) {
    size_t steps = 1, edges = 0;
    for (cu_graph graph = root; graph; graph = graph->next_body) {
        if (!graph->last) continue;
        steps += graph->last->total_nodes;
        edges += graph->last->total_edges;
    }
    cu_exec exec = calloc(1, sizeof *exec);
    if (!exec) return NULL;
    exec->refs = 1;
    exec->steps = calloc(steps, sizeof *exec->steps);
    exec->actions = new_table(steps);
    /* One to spare, so that NULL can only mean no memory. */
    exec->edges = calloc(edges + 1, sizeof *exec->edges);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list of graphs starts with the root. */
    exec->conditions.values = calloc(root->condition_count + 1, sizeof *exec->conditions.values);
    exec->condition_rules = calloc(root->condition_count + 1, sizeof *exec->condition_rules);
    if (exec->steps && exec->actions && exec->edges && exec->conditions.values && exec->condition_rules)
        return exec;
    weir__cpu_exec_unref(exec);
    return NULL;
}

/* Appends the nodes up to `last` as the body of a step. */
static void add_body(cu_exec exec, weir__cpu_step *parent, cu_node last, weir__cpu_edge **spare_edges) {
    size_t first = exec->step_count;
    parent->body = &exec->steps[first];
    parent->body_size = last ? last->index + 1 : 0;
    exec->step_count += parent->body_size;
    bool is_clone = parent->node && parent->node->type == CPU_NODE_CHILD;

    for (cu_node node = last; node; node = node->previous) {
        weir__cpu_step *step = &parent->body[node->index];
        step->exec = exec;
        step->node = weir__cpu_node_ref(node);
        step->parent = parent;
        exec->actions->of_step[first + node->index] = weir__cpu_action_ref(node->action);
        if (!is_clone) node->step = first + node->index;

        for (size_t i = 0; i < node->dependency_count; i++) {
            weir__cpu_step *from = &parent->body[node->dependencies[i]];
            weir__cpu_edge *edge = (*spare_edges)++;
            *edge = (weir__cpu_edge){step, from->successors};
            from->successors = edge;
        }
    }
}

/* Breadth first, with the array as its own queue. */
static void flatten(cu_exec exec, cu_graph root) {
    weir__cpu_edge *spare_edges = exec->edges;
    exec->steps[0].exec = exec;
    exec->step_count = 1;
    add_body(exec, &exec->steps[0], root->last, &spare_edges);
    for (size_t i = 1; i < exec->step_count; i++) {
        cu_node node = exec->steps[i].node;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every step but the first has a node. */
        add_body(exec, &exec->steps[i], node->body ? node->body->last : node->child, &spare_edges);
    }
}

static cu_result check_graph(cu_graph graph) {
    if (!graph || graph->root != graph) return CU__ERROR_INVALID_VALUE;
    if (graph->condition_count && graph->instantiated) return CU__ERROR_NOT_SUPPORTED;
    for (size_t i = 0; i < graph->condition_count; i++)
        if (!graph->conditions[i].used) return CU__ERROR_INVALID_VALUE;
    return CU__SUCCESS;
}

cu_result weir__cpu_GraphInstantiateWithFlags(cu_exec *exec, cu_graph graph, unsigned long long flags) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    if (flags) return CU__ERROR_NOT_SUPPORTED;
    cu_result error = weir__cpu_device_error(weir__cpu_current());
    if (!error) error = check_graph(graph);
    if (error) return error;

    cu_exec made = new_exec(graph);
    if (!made) return CU__ERROR_OUT_OF_MEMORY;
    made->device = weir__cpu_current();
    made->conditions.first_handle = graph->first_handle;
    made->conditions.count = graph->condition_count;
    for (size_t i = 0; i < graph->condition_count; i++) made->condition_rules[i] = graph->conditions[i];
    flatten(made, graph);
    graph->instantiated = true;
    weir__cpu_count_created();
    *exec = made;
    return CU__SUCCESS;
}

/* Makes the table safe to change, by leaving the present one to the launches that use it. */
static bool unshare_actions(cu_exec exec) {
    weir__cpu_action_table *shared = exec->actions;
    if (shared->refs == 1) return true;
    weir__cpu_action_table *copy = new_table(shared->count);
    if (!copy) return false;
    for (size_t i = 0; i < shared->count; i++) copy->of_step[i] = weir__cpu_action_ref(shared->of_step[i]);
    weir__cpu_action_table_unref(shared);
    exec->actions = copy;
    return true;
}

static cu_result replace_action(cu_exec exec, size_t step, weir__cpu_action *action) {
    if (!weir__cpu_action_can_become(exec->actions->of_step[step], action)) return CU__ERROR_INVALID_VALUE;
    if (!unshare_actions(exec)) return CU__ERROR_OUT_OF_MEMORY;
    weir__cpu_action_unref(exec->actions->of_step[step]);
    exec->actions->of_step[step] = weir__cpu_action_ref(action);
    return CU__SUCCESS;
}

cu_result weir__cpu_GraphExecNodeSetParams(cu_exec exec, cu_node node, cu_node_params *params) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    if (!exec || !node || !params || !node->graph) return CU__ERROR_INVALID_VALUE;
    if (node->step >= exec->step_count || exec->steps[node->step].node != node)
        return CU__ERROR_INVALID_VALUE;
    if (!node->action) return CU__ERROR_NOT_SUPPORTED;

    weir__cpu_action *action;
    cu_result error = weir__cpu_device_error(exec->device);
    if (!error) error = weir__cpu_node_action(&action, params);
    if (error) return error;
    error = replace_action(exec, node->step, action);
    weir__cpu_action_unref(action);
    return error;
}

cu_result weir__cpu_GraphExecDestroy(cu_exec exec) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!exec) return CU__ERROR_INVALID_VALUE;
    cu_context device = exec->device;
    weir__cpu_exec_unref(exec);
    weir__cpu_count_released();
    return weir__cpu_device_error(device);
}
