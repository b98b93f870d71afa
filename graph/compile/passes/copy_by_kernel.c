/* Does copies and fills with kernels: small ones, and those that cannot be nodes of their own. Handing over
 * between the copy engine and the multiprocessors costs more than a small copy does, and only kernels can
 * have programmatic edges. */
#include "core/module/binary.h"
#include "graph/compile/passes/passes.h"

size_t weir__max_bytes_by_kernel = 256 << 10;

void weir__pass_copy_by_kernel(weir__dag *dag) {
    const weir__function *copy = weir__binary_find(dag->kernels, "copy", NULL);
    for (weir__node *node = dag->nodes; node < dag->nodes + dag->count; node++) {
        weir__command command;
        weir__node_shape(dag, node, &command);
        if (command.kind == WEIR__COPY && command.copy.rows == 1 &&
            command.copy.bytes <= weir__max_bytes_by_kernel)
            node->function = copy;
        if (command.kind == WEIR__FILL && command.fill.count * command.fill.size <= weir__max_bytes_by_kernel)
            node->function = dag->context->fill_kernel;
    }
}

/* A slot may be bound to managed memory at any replay. */
static bool may_touch_managed_memory(const weir__node *node) {
    if (node->foreign) return node->foreign->touches_managed_memory;
    const weir__step *step = node->step;
    for (size_t i = 0; i < step->access_count; i++) {
        const weir__resource *resource = step->accesses[i].resource;
        if (!resource->buffer) continue;
        if (resource->kind == WEIR__SLOT || resource->buffer->managed) return true;
    }
    return false;
}

void weir__pass_managed_by_kernel(weir__dag *dag) {
    for (weir__node *node = dag->nodes; node < dag->nodes + dag->count; node++) {
        if (!node->within || node->role != WEIR__WORK || !may_touch_managed_memory(node)) continue;
        weir__command command;
        weir__node_shape(dag, node, &command);
        if (command.kind == WEIR__COPY)
            node->function =
                weir__binary_find(dag->kernels, command.copy.rows == 1 ? "copy" : "copy_rows", NULL);
        if (command.kind == WEIR__FILL) node->function = dag->context->fill_kernel;
    }
}
