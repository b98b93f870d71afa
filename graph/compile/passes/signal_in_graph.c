/* Ends the graph with a kernel that sets the instance's flag, which saves a driver call for each replay. */
#include "core/module/binary.h"
#include "graph/compile/passes/passes.h"

enum { MAX_BYTES_IN_ONE_BLOCK = 4096 };

/* Most requests end with a small download. It can set the flag itself, which saves a node. */
static bool signal_from_copy(const weir__dag *dag, weir__node *last) {
    weir__command command;
    if (last->role != WEIR__WORK || !last->function) return false;
    weir__node_shape(dag, last, &command);
    if (command.kind != WEIR__COPY || command.copy.bytes > MAX_BYTES_IN_ONE_BLOCK) return false;
    last->function = weir__binary_find(dag->kernels, "copy_and_finish", NULL);
    last->signals = true;
    return true;
}

/* Makes the signal, which is the last node, follow each outermost node that nothing else follows. */
static bool follow_last_nodes(const weir__dag *dag, weir__node *signal) {
    bool *followed = weir__calloc(dag->count, sizeof *followed);
    if (!followed) return false;
    for (uint32_t i = dag->count - 1; i-- > 0;) {
        const weir__node *node = &dag->nodes[i];
        if (!followed[i] && !node->within) signal->predecessors[signal->predecessor_count++] = i;
        for (uint32_t p = 0; p < node->predecessor_count; p++) followed[node->predecessors[p]] = true;
    }
    free(followed);
    return true;
}

bool weir__pass_signal_in_graph(weir__dag *dag) {
    const weir__function *finish = weir__binary_find(dag->kernels, "finish", NULL);
    weir__node *signal =
        weir__dag_add_node(dag, (weir__node){.role = WEIR__SIGNAL, .function = finish}, dag->count);
    if (!signal || !follow_last_nodes(dag, signal)) return false;
    if (signal->predecessor_count == 1 && signal_from_copy(dag, &dag->nodes[signal->predecessors[0]]))
        dag->count--; /* the signal needs no node of its own */
    return true;
}
