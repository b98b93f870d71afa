/* Lets a kernel be launched while the kernel before it still runs. It is safe only for a kernel whose entry
 * waits for its predecessor before it touches memory. */
#include "graph/compile/passes/passes.h"

/* A cooperative grid may need the whole device, so it overlaps with nothing. */
static bool can_overlap(const weir__node *node) {
    return node->function && !node->cooperative;
}

void weir__pass_programmatic(weir__dag *dag) {
    for (weir__node *node = dag->nodes; node < dag->nodes + dag->count; node++)
        node->programmatic = can_overlap(node) && node->function->programmatic &&
                             node->predecessor_count == 1 && !node->within &&
                             can_overlap(&dag->nodes[node->predecessors[0]]);
}
