#include "graph/compile/reachability.h"

void weir__merge_ancestors(uint32_t *latest, const uint32_t *more) {
    for (int track = 0; track < WEIR__CHAINS; track++) latest[track] = WEIR__MAX(latest[track], more[track]);
}

bool weir__covers(const weir__dag *dag, const uint32_t *latest, uint32_t node) {
    uint32_t known = latest[dag->reachability[node].track];
    return known > node && dag->reachability[known - 1].chain == dag->reachability[node].chain;
}

bool weir__precedes(const weir__dag *dag, uint32_t a, uint32_t b) {
    return weir__covers(dag, dag->reachability[b].latest, a);
}

/* Extends the newest chain that ends with an ancestor, or else starts one in place of the oldest. */
static void join_chain(weir__dag *dag, uint32_t index, uint32_t *ends) {
    weir__reachability *own = &dag->reachability[index];
    uint32_t oldest = 0, best = WEIR__CHAINS;
    for (uint32_t track = 0; track < WEIR__CHAINS; track++) {
        if (ends[track] < ends[oldest]) oldest = track;
        bool extends = ends[track] && own->latest[track] == ends[track];
        if (extends && (best == WEIR__CHAINS || ends[track] > ends[best])) best = track;
    }
    own->chain = best < WEIR__CHAINS ? dag->reachability[ends[best] - 1].chain : index;
    own->track = best < WEIR__CHAINS ? best : oldest;
    ends[own->track] = index + 1;
}

bool weir__dag_find_reachability(weir__dag *dag) {
    free(dag->reachability);
    dag->reachability = weir__calloc(dag->count, sizeof *dag->reachability);
    if (!dag->reachability) return false;
    uint32_t ends[WEIR__CHAINS] = {0};
    for (uint32_t i = 0; i < dag->count; i++) {
        uint32_t *latest = dag->reachability[i].latest;
        for (uint32_t p = 0; p < dag->nodes[i].predecessor_count; p++) {
            uint32_t from = dag->nodes[i].predecessors[p], track = dag->reachability[from].track;
            weir__merge_ancestors(latest, dag->reachability[from].latest);
            latest[track] = WEIR__MAX(latest[track], from + 1);
        }
        join_chain(dag, i, ends);
    }
    return true;
}
