/* Graphs. Nodes are only ever appended, and each refers to the one before it. So a reference to the last
 * node is a clone of the graph as it stands, whatever is added or destroyed later. */
#pragma once

#include "bindings/cpu/engine/action.h"

struct CUgraphNode_st {
    size_t refs;
    cu_graph graph; /* NULL once that is destroyed. */
    cu_node previous;
    size_t index;
    /* The size of the clone that ends here, with its child graphs spelled out. */
    size_t total_nodes, total_edges;

    enum { CPU_NODE_ACTION, CPU_NODE_CHILD, CPU_NODE_IF, CPU_NODE_WHILE } type;
    weir__cpu_action *action; /* NULL for an empty node. */
    cu_node child;            /* The last node of the child graph. */
    cu_graph body;            /* Of an if or a while. Valid as long as `graph` is. */
    size_t condition;         /* An index into the root graph's conditions. */
    char *label;

    size_t step;        /* Its place in executable graphs made from its own graph. */
    uint64_t last_seen; /* Finds duplicates in a list of dependencies. */
    cu_node next_to_free;
    size_t dependency_count;
    size_t dependencies[]; /* Indices. */
};

typedef struct {
    unsigned default_value;
    bool resets; /* To the default, at each launch. */
    bool used;
} weir__cpu_condition;

struct CUgraph_st {
    cu_node last;
    cu_graph root;      /* Itself, unless it is the body of a conditional node. */
    cu_graph next_body; /* The root owns the bodies at every depth, in one list. */
    /* The rest is kept only by a root. */
    cu_condition first_handle;
    weir__cpu_condition *conditions;
    size_t condition_count, condition_capacity;
    bool instantiated;
};

/* Makes a root, or a body that the caller puts in this root's list. Returns NULL with no memory. */
cu_graph weir__cpu_graph_new(cu_graph root);
void weir__cpu_graph_free(cu_graph root);

/* Appends a node that depends on the last one. */
cu_result weir__cpu_graph_chain(cu_graph graph, weir__cpu_action *action);

/* NULL is fine. */
cu_node weir__cpu_node_ref(cu_node node);
void weir__cpu_node_unref(cu_node node);

/* The action of a kernel, copy or memset node. */
cu_result weir__cpu_node_action(weir__cpu_action **action, const cu_node_params *params);
