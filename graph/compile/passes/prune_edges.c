/* Drops edges that others imply, and nodes that do nothing but pass one edge on. What remains of a chain is
 * then a chain, which the driver launches fastest and which can have programmatic edges. */
#include "graph/compile/passes/passes.h"
#include "graph/compile/reachability.h"

static void drop_implied(weir__dag *dag, uint32_t index, uint32_t *seen_by) {
    weir__node *node = &dag->nodes[index];
    uint32_t through_others[WEIR__CHAINS] = {0}, kept = 0;
    for (uint32_t p = 0; p < node->predecessor_count; p++)
        weir__merge_ancestors(through_others, dag->reachability[node->predecessors[p]].latest);
    for (uint32_t p = 0; p < node->predecessor_count; p++) {
        uint32_t from = node->predecessors[p];
        if (seen_by[from] != index && !weir__covers(dag, through_others, from))
            node->predecessors[kept++] = from;
        seen_by[from] = index;
    }
    node->predecessor_count = kept;
}

static bool drop_all_implied(weir__dag *dag) {
    uint32_t *seen_by = weir__calloc(dag->count, sizeof *seen_by);
    bool ready = seen_by && weir__dag_find_reachability(dag);
    for (uint32_t i = 0; ready && i < dag->count; i++) drop_implied(dag, i, seen_by);
    free(seen_by);
    return ready;
}

#define NOWHERE UINT32_MAX

static bool bypass_empty_nodes(weir__dag *dag) {
    uint32_t *moved_to = weir__calloc(dag->count, sizeof *moved_to);
    if (!moved_to) return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < dag->count; i++) {
        weir__node node = dag->nodes[i];
        uint32_t count = 0;
        for (uint32_t p = 0; p < node.predecessor_count; p++)
            if (moved_to[node.predecessors[p]] != NOWHERE)
                node.predecessors[count++] = moved_to[node.predecessors[p]];
        node.predecessor_count = count;
        /* One that declares buffers stays, since bindings and temps are checked against its place. */
        if (node.does_nothing && count <= 1 && (node.is_interior || !node.step->access_count)) {
            moved_to[i] = count ? node.predecessors[0] : NOWHERE;
        } else {
            moved_to[i] = kept;
            if (node.role != WEIR__TEST) node.step->node = kept;
            dag->nodes[kept++] = node;
        }
    }
    dag->count = kept;
    free(moved_to);
    return true;
}

bool weir__pass_prune_edges(weir__dag *dag) {
    return drop_all_implied(dag) && bypass_empty_nodes(dag) && drop_all_implied(dag);
}
