/* Does small copies and fills with kernels. Handing over between the copy engine and the multiprocessors
 * costs more than a small copy does, and only kernels can have programmatic edges. */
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
