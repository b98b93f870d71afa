/* Answers "is node a before node b?" in constant time. The nodes are split into chains, and each node knows
 * its latest ancestor in each of the WEIR__CHAINS chains that were extended last. A yes is always right. A no
 * may be wrong in a wider graph, which costs an optimisation and never a result. */
#pragma once

#include "graph/compile/dag.h"

enum { WEIR__CHAINS = 32 };

typedef struct weir__reachability {
    uint32_t chain;                /* the first node of its chain */
    uint32_t track;                /* the entry that its chain has in `latest` */
    uint32_t latest[WEIR__CHAINS]; /* an ancestor's index plus one, or 0 */
} weir__reachability;

/* Call it again after changing edges or nodes. False if host memory has run out. */
bool weir__dag_find_reachability(weir__dag *dag);

bool weir__precedes(const weir__dag *dag, uint32_t a, uint32_t b);

/* Whether the node is among the ancestors that `latest`, an array like a node's own, stands for. */
bool weir__covers(const weir__dag *dag, const uint32_t *latest, uint32_t node);
void weir__merge_ancestors(uint32_t *latest, const uint32_t *more);
