/* A plan's steps as the nodes of a graph. The nodes lie in one array, each after its predecessors. */
#pragma once

#include "graph/compile/foreign.h"

#include <weir/graph.h>

typedef enum {
    WEIR__WORK,        /* a step's one command, one node of its imported graph, or nothing */
    WEIR__CAPTURE,     /* what an on_stream step enqueues */
    WEIR__TEST,        /* a kernel that decides whether a control-flow step's body runs */
    WEIR__CONDITIONAL, /* the node that holds that body; it is the step's `node` */
    WEIR__SIGNAL       /* the kernel that signals the end */
} weir__role;

typedef struct {
    weir__step *step;         /* NULL for the signal */
    const weir__step *within; /* the control-flow step whose body it is in; no edge leaves a body */
    weir__role role;
    uint32_t last_successor; /* while building: its latest successor's index, plus one */
    uint32_t *predecessors;  /* in the plan's arena */
    uint32_t predecessor_count;
    bool does_nothing, cooperative;
    bool signals;                      /* it is a copy that does the signal's work too */
    bool programmatic;                 /* its one edge lets it start early */
    const weir__function *function;    /* the kernel that it launches, unless that is an imported one */
    const weir__foreign_node *foreign; /* what it was in an imported graph, or NULL */
    /* It lies between the first and the last node of an imported graph, which stand for the step's accesses.
     */
    bool is_interior;
} weir__node;

typedef struct {
    weir__plan *plan; /* borrowed */
    weir_context *context;
    const struct weir__binary *kernels; /* the graph layer's own */
    weir__node *nodes;
    uint32_t count;
    size_t capacity;
    bool captures; /* some node is an on_stream step's */
    bool has_conditionals, has_imports;
    struct weir__reachability *reachability; /* by node */
    size_t arena_bytes;
    size_t *arena_offsets; /* of temps, by resource */
} weir__dag;

static inline bool weir__is_foreign_kernel(const weir__node *node) {
    return node->foreign && node->foreign->params.type == CU__GRAPH_NODE_TYPE_KERNEL;
}

/* Whether ordering, temps and bindings must take the node as making its step's accesses. */
static inline bool weir__makes_accesses(const weir__node *node) {
    return node->step && !node->is_interior;
}

/* Appends a copy of the node, with room for this many predecessors. Returns NULL if host memory has run out.
 * The result is valid until the next node is added. */
weir__node *weir__dag_add_node(weir__dag *dag, weir__node node, size_t max_predecessors);

/* The same for a node that gets the edges of its step, whose predecessors have their nodes already. */
weir__node *weir__dag_add_step_node(weir__dag *dag, weir__node node);

void weir__dag_free(weir__dag *dag);

/* The node's work. `target` is the flag that the signal sets, or the condition that a test sets. For an
 * imported node, see weir__foreign_command(). */
void weir__node_command(const weir__dag *dag, const weir__node *node, const weir__values *values,
                        uint64_t target, weir__command *command);

/* The step's own work, without real addresses, for passes that need only its kind and size. */
void weir__node_shape(const weir__dag *dag, const weir__node *node, weir__command *command);
