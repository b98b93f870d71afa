#include "bindings/cpu/api/conditional.h"

#include "bindings/cpu/api/profile.h"
#include "bindings/cpu/engine/transfer.h"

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

cu_result weir__cpu_check_bodies(cu_graph root) {
    if (!weir__cpu_profile_has(CPU_PROFILE_DRIVER_12_4)) return CU__SUCCESS;
    for (cu_graph body = root->next_body; body; body = body->next_body)
        if (!has_work(body)) return CU__ERROR_NOT_SUPPORTED;
    return CU__SUCCESS;
}
