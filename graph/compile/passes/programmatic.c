/* Lets a kernel be launched while the kernel before it still runs. It is safe only for a kernel whose entry
 * waits for its predecessor before it touches memory. */
#include "graph/compile/passes/passes.h"

/* A cooperative grid may need the whole device, so it overlaps with nothing. */
static bool can_overlap(const weir__node *node) {
    return (node->function || weir__is_foreign_kernel(node)) && !node->cooperative;
}

/* All that is known of an imported kernel is which edge its maker let it start early on. */
static bool may_start_early(const weir__node *node, const weir__node *from) {
    if (node->function) return node->function->programmatic;
    return node->foreign->starts_early && from->step == node->step &&
           from->foreign == &weir__step_import(node->step)->nodes[node->foreign->predecessors[0]];
}

void weir__pass_programmatic(weir__dag *dag) {
    for (weir__node *node = dag->nodes; node < dag->nodes + dag->count; node++) {
        const weir__node *from = node->predecessor_count == 1 ? &dag->nodes[node->predecessors[0]] : NULL;
        node->programmatic =
            from && !node->within && can_overlap(node) && can_overlap(from) && may_start_early(node, from);
    }
}
