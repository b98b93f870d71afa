/* A replay's step: it takes an instance, gives it this replay's values, copies in, launches, and copies out.
 */
#pragma once

#include "graph/replay/graph.h"

typedef struct {
    weir_device_op op;
    weir_graph *graph;
} weir__replay_op;

/* The state of a replay's step. */
typedef struct {
    weir__host_work work;
    const weir__access *locations; /* where each of the graph's operands lies in this replay */
    const weir_arg *scalars;       /* by operand */
    size_t bytes_in, bytes_out;    /* of host memory */
    weir__instance *instance;
    weir_error *build_error;
    bool has_values, copied_in, copied_out;
} weir__replay;

/* For a replay that writes no host memory, and for one that does. */
extern const weir__step_kind weir__replay_step, weir__replay_to_host_step;
