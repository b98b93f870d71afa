/* Executable graphs. A graph and everything nested in it are flattened into one array of nodes. Launches of
 * an executable graph never overlap, so they share that array, and each has its own table of actions. */
#pragma once

#include "bindings/cpu/engine/graph.h"
#include "bindings/cpu/engine/stream.h"

typedef struct weir__cpu_exec_node weir__cpu_exec_node;

typedef struct weir__cpu_edge {
    weir__cpu_exec_node *to;
    struct weir__cpu_edge *next;
} weir__cpu_edge;

struct weir__cpu_exec_node {
    weir__cpu_task task; /* First, so that a task can be cast back. */
    cu_exec exec;
    /* These two are NULL in node 0, whose body is the whole graph. */
    cu_node source; /* Owned. */
    weir__cpu_exec_node *parent;
    weir__cpu_exec_node *body; /* The nodes of a child graph, an if or a while. */
    size_t body_size;
    weir__cpu_edge *successors;
    /* The state of the launch that is running. These belong to replay.c. */
    size_t pending_dependencies, pending_body_nodes;
    bool entered_body;
};

/* The action of each node. It is copied on write, so an update does not change queued launches. */
typedef struct {
    size_t refs, count;
    weir__cpu_action *of_node[];
} weir__cpu_action_table;

struct CUgraphExec_st {
    size_t refs; /* The handle and each pending launch. */
    cu_context context;
    weir__cpu_exec_node *nodes;
    size_t node_count;
    weir__cpu_edge *edges;
    weir__cpu_action_table *actions;
    weir__cpu_conditions conditions;
    weir__cpu_condition *condition_defaults;
    weir__cpu_item *running_launch, *last_launch; /* Borrowed. NULL when there is none. */
    bool has_conditionals;

    /* These belong to api/upload.c. */
    bool is_uploading;
    cu_stream upload_stream; /* Only compared, since it may be gone. */
    cu_exec next_uploading;
};

/* The result does not need `root`, which may then be changed or freed. Returns NULL with no memory. */
cu_exec weir__cpu_exec_new(cu_graph root, cu_context context);
void weir__cpu_exec_unref(cu_exec exec);

/* Gives a node another action for later launches, and takes a reference to it. With no memory, returns false
 * and changes nothing. */
bool weir__cpu_exec_set_action(cu_exec exec, size_t index, weir__cpu_action *action);

/* Accepts NULL. */
void weir__cpu_action_table_unref(weir__cpu_action_table *table);
