#include "bindings/cpu/api/conditional.h"

#include "bindings/cpu/api/profile.h"
#include "bindings/cpu/engine/transfer.h"

#include <stdlib.h>

static bool is_allowed(const weir__cpu_region *region) {
    const weir__cpu_allocation *block = weir__cpu_allocation_find((uintptr_t)region->start);
    return region->kind != CPU_MEMORY_PAGEABLE && !(block && block->origin == CPU_ORIGIN_MANAGED);
}

cu_result weir__cpu_check_action_in(cu_graph graph, const weir__cpu_action *action) {
    if (graph->root == graph || !action || action->type == CPU_ACTION_KERNEL) return CU__SUCCESS;
    const weir__cpu_transfer *transfer = weir__cpu_as_transfer(action);
    bool allowed =
        is_allowed(&transfer->to) && (action->type != CPU_ACTION_COPY || is_allowed(&transfer->from));
    return allowed ? CU__SUCCESS : CU__ERROR_INVALID_VALUE;
}

/* It recurses as child graphs nest. */
cu_result weir__cpu_check_node_in(cu_graph graph, cu_node node) {
    if (graph->root == graph) return CU__SUCCESS;
    cu_result error = weir__cpu_check_action_in(graph, node->action);
    for (cu_node inner = node->child; inner && !error; inner = inner->previous)
        error = weir__cpu_check_node_in(graph, inner);
    return error;
}

static bool has_work(cu_graph body) {
    for (cu_node node = body->last; node; node = node->previous)
        if (node->action || node->child || node->body) return true;
    return false;
}

/* Each loop must precede the next. A node depends only on earlier ones, so one backward walk is enough. */
static cu_result check_loops_are_ordered(cu_graph body) {
    if (!body->last) return CU__SUCCESS;
    /* For each node, the first later loop if the node precedes that one. */
    cu_node *precedes = (cu_node *)calloc(body->last->index + 1, sizeof(cu_node));
    if (!precedes) return CU__ERROR_OUT_OF_MEMORY;
    cu_result error = CU__SUCCESS;
    cu_node next_loop = NULL;
    for (cu_node node = body->last; node && !error; node = node->previous) {
        bool precedes_next_loop = precedes[node->index] == next_loop;
        if (node->type == CPU_NODE_WHILE) {
            if (!precedes_next_loop) error = CU__ERROR_NOT_SUPPORTED;
            next_loop = node;
        }
        if (!precedes_next_loop) continue;
        for (size_t i = 0; i < node->dependency_count; i++) precedes[node->dependencies[i]] = next_loop;
    }
    free((void *)precedes);
    return error;
}

static cu_result check_body_of(cu_node conditional) {
    if (weir__cpu_profile_has(CPU_PROFILE_DRIVER_12_4) && !has_work(conditional->body))
        return CU__ERROR_NOT_SUPPORTED;
    return conditional->type == CPU_NODE_WHILE ? check_loops_are_ordered(conditional->body) : CU__SUCCESS;
}

cu_result weir__cpu_check_bodies(cu_graph root) {
    cu_result error = CU__SUCCESS;
    for (cu_graph graph = root; graph && !error; graph = graph->next_body)
        for (cu_node node = graph->last; node && !error; node = node->previous)
            if (node->body) error = check_body_of(node);
    return error;
}
