/* A plan's steps as the nodes of a graph, and the passes over them. Each pass has a file of its own. */
#pragma once

#include "async/plan/control_step.h"

#include <weir/graph.h>

typedef enum {
    WEIR__WORK,        /* a step's one command, or nothing */
    WEIR__CAPTURE,     /* what an on_stream step enqueues */
    WEIR__TEST,        /* a kernel that decides whether a control-flow step's body runs */
    WEIR__CONDITIONAL, /* the node that holds that body; it has the step's index */
    WEIR__SIGNAL       /* the kernel that signals the end */
} weir__role;

typedef struct {
    weir__step *step;         /* NULL for the signal */
    const weir__step *within; /* the control-flow step whose body it is in; no edge leaves a body */
    weir__role role;
    uint32_t last_follower; /* while building: its latest successor's index, plus one */
    uint32_t *predecessors; /* all of them earlier in the array */
    uint32_t predecessor_count;
    bool does_nothing, cooperative;
    bool signals;                   /* it is a copy that does the signal's work too */
    bool programmatic;              /* its one edge lets it start early */
    const weir__function *function; /* the kernel that it launches, if it is a kernel node */
} weir__node;

enum { WEIR__CHAINS = 32 };

/* Answers "is a before b?" in constant time. The nodes are split into chains, and each node knows its latest
 * ancestor in each of the chains that were extended last. A yes is always right; a no may be wrong in a graph
 * wider than WEIR__CHAINS, which costs an optimisation and never a result. */
typedef struct {
    uint32_t chain, track;         /* its chain, and the entry that the chain has in `latest` */
    uint32_t latest[WEIR__CHAINS]; /* an index plus one, or 0 */
} weir__ancestry;

typedef struct {
    weir__plan *plan;
    const weir__binary *kernels; /* the graph layer's own */
    weir__node *nodes;
    uint32_t count;
    bool captures;
    weir__ancestry *ancestry;
    size_t arena_bytes;
    size_t *arena_offsets; /* of temps, by resource */
} weir__dag;

/* Orders the plan's steps, and makes nodes of them. */
weir_status weir__dag_build(weir__dag *dag, weir_error *error);

/* This, and the passes, return false if host memory has run out. */
bool weir__dag_trace_ancestry(weir__dag *dag);
void weir__dag_free(weir__dag *dag);

bool weir__precedes(const weir__dag *dag, uint32_t a, uint32_t b);

/* Whether `latest`, a row like those of an ancestry, covers the node. */
bool weir__covers(const weir__dag *dag, const uint32_t *latest, uint32_t node);
void weir__merge_ancestors(uint32_t *latest, const uint32_t *more);

/* The node's work. `target` is the flag that the signal sets, or the condition that a test sets. */
void weir__node_command(const weir__dag *dag, const weir__node *node, const weir__frame *frame,
                        uint64_t target, weir__command *command);

/* The step's own work, without real addresses, for passes that need only its kind and size. */
void weir__node_shape(const weir__dag *dag, const weir__node *node, weir__command *command);

/* The most bytes that a kernel copies or fills. It is a variable so that weir-bench can measure past it. */
extern size_t weir__largest_by_kernel;

bool weir__pass_prune_edges(weir__dag *dag);
bool weir__pass_limit_width(weir__dag *dag);
bool weir__pass_lay_out_temps(weir__dag *dag, bool share);
void weir__pass_copy_by_kernel(weir__dag *dag);
bool weir__pass_signal_in_graph(weir__dag *dag);
void weir__pass_programmatic(weir__dag *dag);
