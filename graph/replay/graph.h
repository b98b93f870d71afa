/* A frozen graph: what the compiler made of an op, and the instances that run it. freeze.c makes one, on any
 * thread. A replay then goes through op.c as it is submitted, and step.c as it runs. */
#pragma once

#include "graph/compile/footprint.h"
#include "graph/replay/executable.h"

/* What an instance has, and wants, for one slot. */
typedef struct {
    weir__block *staging; /* or NULL */
    bool on_host;         /* its wanted address is host memory */
    bool built_on_host;   /* and so was the address that it was built with */
} weir__instance_slot;

/* One executable graph, with the memory that one replay needs. */
typedef struct {
    weir_graph *graph;
    weir__link link; /* in the graph's idle list */
    cu_graph raw;
    cu_exec exec; /* NULL until it is built */
    struct weir__driver_node {
        cu_node raw;
        cu_graph body; /* a conditional node's */
        cu_condition condition;
    } *nodes;
    weir__values current; /* the addresses and scalars that its nodes have now */
    weir__values wanted;  /* those that the next launch needs */
    weir__instance_slot *slots;
    weir__block *arena; /* for its temps */
    weir__block *flag;  /* its last node sets this, to report completion; the codes of its checks follow */
    bool was_built;
    bool half_patched; /* a patch failed, so its nodes have neither set of values */
} weir__instance;

struct weir_graph {
    weir__object object;
    weir_context *context; /* a reference */
    weir_device_op *op;    /* a reference */
    weir__plan *plan;
    weir__dag dag;
    weir_buffer *shared_arena; /* a reference, for the temps of its one instance; or NULL */
    weir__footprint footprint;
    const weir__step **checks; /* its fail_if steps, in program order; in the plan's arena */
    size_t check_count;
    bool signals;                           /* its last node sets the instance's flag */
    weir__discarded_executables *discarded; /* room for those of its instances, at the end */

    /* After the freeze, these belong to the runtime's thread. */
    weir__instance *instances;
    size_t instance_count;
    size_t usable; /* instances, less those that there was no memory to build */
    size_t in_use;
    weir__link idle; /* the most recently used first, and so the unbuilt last */
    weir__step_queue waiters;
    uint64_t patch_round;
    uint64_t *patched_in_round; /* by node, so that a round patches each node once */
    weir_arg *scalars_to_check; /* by resource: room for one replay's */
    size_t device_ceiling;      /* how large the device's pool could become */
    uint64_t ceiling_measured_at;

    _Atomic uint64_t counters[WEIR_GRAPH_REBUILDS + 1];
};

/* weir_graph_freeze() with one instance, which keeps its temps in this device buffer if they fit. The caller
 * must never have two graphs on one arena in flight at once. */
weir_graph *weir__graph_freeze_on(weir_runtime *runtime, weir_device_op *op, weir_buffer *arena,
                                  weir_error *error);

/* One replay's scalars, which are given by operand, as values that last until the next call. */
static inline weir__values weir__graph_scalars(weir_graph *graph, const weir_arg *scalars) {
    for (size_t i = 0; i < graph->footprint.slot_count; i++)
        graph->scalars_to_check[graph->footprint.operands[i].resource->index] = scalars[i];
    return (weir__values){.scalars = graph->scalars_to_check};
}

static inline void weir__graph_count(weir_graph *graph, weir_graph_counter_id counter, uint64_t more) {
    atomic_fetch_add_explicit(&graph->counters[counter], more, memory_order_relaxed);
}
