#pragma once

#include "async/sched/run.h"
#include "graph/compile/dag.h"

/* Something outside the graph that a replay touches: a slot, or an unsealed buffer that the graph holds. */
typedef struct {
    const weir__resource *resource;
    weir__range_set reads; /* before the graph has written them */
    weir__range_set writes, scratch;
    weir__access *accesses; /* the same, ready for a replay to move to where the part lies */
    size_t access_count, access_capacity, bytes_read, bytes_written;
    struct weir__use_by_node {
        uint32_t node;
        bool writes;
    } *users;
    size_t user_count, user_capacity;
    bool in_memory_node; /* a copy, memset or captured node has it, which needs a real address of a fixed kind
                          */
} weir__part;

/* What an instance has, and wants, for one part. */
typedef struct {
    weir__block *staging;
    bool on_host, built_on_host; /* whether its address is of host memory */
} weir__instance_part;

typedef struct {
    weir_graph *graph;
    weir__link link; /* in the graph's idle list */
    cu_graph raw;
    cu_exec exec; /* NULL until it is built */
    struct weir__made_node {
        cu_node raw;
        cu_graph body; /* a conditional node's */
        cu_condition condition;
    } *nodes;
    weir__frame current, wanted;
    weir__instance_part *parts;
    weir__block *arena, *flag;
    bool was_built;
    bool half_patched; /* its nodes match neither frame */
} weir__instance;

struct weir_graph {
    weir__object object;
    weir_context *context;
    uint64_t runtime_id;
    weir_device_op *op;
    weir__plan plan;
    weir__dag dag;
    bool signals;

    weir__part *parts; /* the slots first */
    size_t part_count, slot_count, access_count;
    uint32_t *scalar_nodes; /* launches that have scalar slots */
    size_t scalar_node_count, scalar_node_capacity;
    weir_arg *scalars; /* room for checking a replay's, by resource */

    /* These belong to the runtime's thread. */
    weir__instance *instances;
    size_t instance_count, usable, in_use;
    weir__link idle; /* the most recently used first, and so the unbuilt last */
    weir__link waiters;
    uint64_t round, *patched_in; /* the last round of patching that each node was in */

    _Atomic uint64_t counters[WEIR_GRAPH_REBUILDS + 1];
};

static inline bool weir__is_scalar(const weir__part *part) {
    return !part->resource->buffer;
}

static inline void weir__graph_count(weir_graph *graph, weir_graph_counter_id counter, uint64_t more) {
    atomic_fetch_add_explicit(&graph->counters[counter], more, memory_order_relaxed);
}

/* footprint.c: finds the parts. False if host memory has run out. */
bool weir__find_parts(weir_graph *graph);
void weir__free_parts(weir_graph *graph);

/* overlap.c: refuses bindings under which the frozen edges would not give the eager result. `places` has
 * where each part lies in this replay. */
weir_status weir__check_overlaps(const weir_graph *graph, const weir__access *places, weir_error *error);

/* instance.c. These need the context current, and no other thread using the instance. */

/* Gives a zeroed instance its host side: everything that it would stall to get later. */
weir_status weir__instance_init(weir__instance *instance, weir_graph *graph, weir_error *error);
void weir__instance_destroy(weir__instance *instance);

/* Whether the wanted frame has an address wherever building needs one. */
bool weir__instance_can_build(const weir__instance *instance);

/* Gets the arena and the staging that the wanted frame lacks. */
weir_status weir__instance_allocate(weir__instance *instance, weir_error *error);

/* Does that, and builds it for the wanted frame. It takes a while. */
weir_status weir__instance_build(weir__instance *instance, weir_error *error);

/* Brings the nodes up to the wanted frame. False if it has to be built instead. */
bool weir__instance_patch(weir__instance *instance);

/* nodes.c */
weir_status weir__add_nodes(weir__instance *instance, weir_error *error);
cu_result weir__patch_node(weir__instance *instance, uint32_t index);
