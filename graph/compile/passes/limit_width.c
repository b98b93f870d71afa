/* Lines up a very wide fan-out in a few chains. The driver's time to build a graph grows with the square of
 * its width, and no GPU runs more than 128 kernels at once. */
#include "graph/compile/passes/passes.h"
#include "graph/compile/reachability.h"

enum { MAX_WIDTH = 128, NEW_CHAINS = WEIR__CHAINS / 2 };

/* Nodes that have the same latest predecessor, or none. */
typedef struct {
    uint32_t size, seen;
    uint32_t newest, to_follow; /* the last one seen, and the one that the next must follow */
} siblings;

static siblings *siblings_of(const weir__dag *dag, siblings *groups, const weir__node *node) {
    uint32_t latest = 0;
    for (uint32_t p = 0; p < node->predecessor_count; p++) latest = WEIR__MAX(latest, node->predecessors[p]);
    if (node->predecessor_count) return &groups[latest];
    return &groups[node->within ? dag->count + node->within->node : 2 * dag->count];
}

static bool add_predecessor(weir__dag *dag, weir__node *node, uint32_t from) {
    uint32_t *more = WEIR__TAKE(&dag->plan->arena, uint32_t, node->predecessor_count + 1);
    if (!more) return false;
    for (uint32_t p = 0; p < node->predecessor_count; p++) more[p] = node->predecessors[p];
    more[node->predecessor_count++] = from;
    node->predecessors = more;
    return true;
}

bool weir__pass_limit_width(weir__dag *dag) {
    siblings *groups = weir__calloc(2 * (size_t)dag->count + 1, sizeof *groups);
    uint32_t *next_sibling = weir__calloc(dag->count, sizeof *next_sibling);
    bool done = groups && next_sibling;
    for (uint32_t i = 0; done && i < dag->count; i++) siblings_of(dag, groups, &dag->nodes[i])->size++;
    for (uint32_t i = 0; done && i < dag->count; i++) {
        siblings *group = siblings_of(dag, groups, &dag->nodes[i]);
        if (group->size <= MAX_WIDTH) continue;
        if (group->seen)
            next_sibling[group->newest] = i;
        else
            group->to_follow = i;
        group->newest = i;
        if (group->seen++ < NEW_CHAINS) continue;
        done = add_predecessor(dag, &dag->nodes[i], group->to_follow);
        group->to_follow = next_sibling[group->to_follow];
    }
    free(groups);
    free(next_sibling);
    return done;
}
