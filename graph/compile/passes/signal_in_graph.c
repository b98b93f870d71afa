/* Ends the graph with a kernel that sets the instance's flag, which saves a driver call for each replay. */
#include "graph/compile/dag.h"

enum { MAX_IN_ONE_BLOCK = 4096 };

/* Most requests end with a small download. It can set the flag itself, which saves a node. */
static bool signal_from_copy(const weir__dag *dag, weir__node *last) {
    weir__command command;
    if (last->role != WEIR__WORK || !last->function) return false;
    weir__node_shape(dag, last, &command);
    if (command.kind != WEIR__COPY || command.copy.bytes > MAX_IN_ONE_BLOCK) return false;
    last->function = weir__binary_find(dag->kernels, "copy_and_finish", NULL);
    return last->signals = true;
}

bool weir__pass_signal_in_graph(weir__dag *dag) {
    bool *followed = weir__calloc(dag->count, sizeof *followed);
    weir__node signal = {.role = WEIR__SIGNAL,
                         .function = weir__binary_find(dag->kernels, "finish", NULL),
                         .predecessors = WEIR__TAKE(&dag->plan->arena, uint32_t, dag->count)};
    bool ready = followed && signal.predecessors;
    for (uint32_t i = ready ? dag->count : 0; i--;) {
        if (!followed[i] && !dag->nodes[i].within) signal.predecessors[signal.predecessor_count++] = i;
        for (uint32_t p = 0; p < dag->nodes[i].predecessor_count; p++)
            followed[dag->nodes[i].predecessors[p]] = true;
    }
    if (ready &&
        !(signal.predecessor_count == 1 && signal_from_copy(dag, &dag->nodes[signal.predecessors[0]])))
        dag->nodes[dag->count++] = signal;
    free(followed);
    return ready;
}
