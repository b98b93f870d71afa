/* A replay's op, and the state of its step. */
#pragma once

#include "graph/replay/graph.h"

typedef struct {
    weir_device_op op;
    weir_graph *graph;
} weir__replay_op;

typedef struct {
    weir__host_work work;
    const weir__access *locations; /* where each of the graph's operands lies in this replay */
    const weir_arg *scalars;       /* by operand */
    size_t cost_in, cost_out;      /* of copying host memory through staging */
    size_t slot_temp_bytes;        /* see large_slot.h */
    weir__instance *instance;
    weir_error *build_error;
    bool must_add_nodes; /* on the loop, between the other two stages of a build */
    bool has_values, copied_in, copied_out;
} weir__replay;

static inline weir_graph *weir__graph_of(const weir__step *step) {
    return ((const weir__replay_op *)step->op)->graph;
}

/* Whether this access of a footprint takes bytes in from host memory, for WEIR__READ, or out to it. */
static inline bool weir__is_copied(const weir__access *access, unsigned mode) {
    return access->mode & mode && !(access->mode & WEIR__SCRATCH) && weir__access_bytes(access);
}
