/* Executable graphs: making and patching them (cpu_exec.c), and running them (cpu_replay.c).
 *
 * The graph and all that is nested in it become one array of steps. Launches never overlap, so they take
 * turns with the same steps, and each brings only its own actions. */
#pragma once

#include "bindings/cpu/engine/graph.h"
#include "bindings/cpu/engine/stream.h"

typedef struct weir__cpu_step weir__cpu_step;

typedef struct weir__cpu_edge {
    weir__cpu_step *to;
    struct weir__cpu_edge *next;
} weir__cpu_edge;

struct weir__cpu_step {
    weir__cpu_task task; /* First, so that a task can be cast back. */
    cu_exec exec;
    /* Step 0 has neither of these: its body is the whole graph. */
    cu_node node;
    weir__cpu_step *parent;
    weir__cpu_step *body;
    size_t body_size;
    weir__cpu_edge *successors;
    /* The state of the launch that is running. */
    size_t blockers, unfinished_in_body;
    bool entered_body;
};

/* The action of each step. Launches share the table, and a patch copies it if any still does. */
typedef struct {
    size_t refs, count;
    weir__cpu_action *of_step[];
} weir__cpu_action_table;

struct CUgraphExec_st {
    size_t refs; /* The handle and each pending launch. */
    cu_context device;
    weir__cpu_step *steps;
    size_t step_count;
    weir__cpu_edge *edges;
    weir__cpu_action_table *actions;
    weir__cpu_conditions conditions;
    weir__cpu_condition *condition_rules;
    weir__cpu_item *running, *last_launch; /* NULL when there is none. */
};

void weir__cpu_exec_unref(cu_exec exec);
void weir__cpu_action_table_unref(weir__cpu_action_table *table);
