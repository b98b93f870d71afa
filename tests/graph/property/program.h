/* A random program, as plain data. The builder turns it into ops, and the interpreter says what they must do.
 */
#pragma once

#include <weir/weir.h>

#include <stdio.h>

enum {
    CELLS = 48, /* u32 elements in the largest place */
    MAX_GRAPHS = 3,
    MAX_OPERANDS = 8,
    MAX_CHILDREN = 28,
    MAX_NODES = 4096,
    MAX_RUNS = 16,
    MAX_ACTIONS = 64,
    TEMPS_IN_GROUP = 4,
    LOOP_COUNTERS = TEMPS_IN_GROUP - 1, /* a group's last temp is for while loops alone, so that they end */
};

/* Whatever a node can name. Every program has the same places. */
enum {
    DEVICE_0,
    DEVICE_1,
    PINNED_0,
    SEALED, /* graphs hold the buffers up to here, and reach the others through slots */
    DEVICE_2,
    DEVICE_3,
    PINNED_1,
    HOST_0,
    HOST_1,
    CONST_HOST,
    SLOT_0,
    SLOT_1,
    READ_SLOT,
    COPY_SLOT,
    COPY_FROM_SLOT,
    DEFAULT_SLOT,
    SCALAR_0,
    SCALAR_1,
    EAGER_TEMPS,
    CONTINUATION_TEMPS = EAGER_TEMPS + TEMPS_IN_GROUP,
    GRAPH_TEMPS = CONTINUATION_TEMPS + TEMPS_IN_GROUP,
    PLACES = GRAPH_TEMPS + MAX_GRAPHS * TEMPS_IN_GROUP
};

typedef uint64_t place_set;
#define ONLY(place) ((place_set)1 << (place))
#define SPAN(first, last) (ONLY((last) + 1) - ONLY(first))
#define HAS(set, place) (((set) & ONLY(place)) != 0)

#define BUFFERS SPAN(DEVICE_0, PINNED_1)
#define HELD_BY_GRAPHS SPAN(DEVICE_0, SEALED)
#define PINNED (ONLY(PINNED_0) | ONLY(PINNED_1))
#define HOST_MEMORY SPAN(HOST_0, CONST_HOST)
#define BUFFER_SLOTS SPAN(SLOT_0, DEFAULT_SLOT)
#define SCALAR_SLOTS SPAN(SCALAR_0, SCALAR_1)
#define SLOTS (BUFFER_SLOTS | SCALAR_SLOTS)
#define OPTIONAL_SLOTS (ONLY(DEFAULT_SLOT) | SCALAR_SLOTS)
#define TEMPS SPAN(EAGER_TEMPS, PLACES - 1)
#define READ_ONLY (ONLY(SEALED) | ONLY(CONST_HOST) | ONLY(READ_SLOT) | ONLY(COPY_FROM_SLOT))
#define COPIES_ONLY (HOST_MEMORY | ONLY(COPY_SLOT) | ONLY(COPY_FROM_SLOT))

const char *place_name(int place);
uint32_t place_cells(int place);

typedef struct {
    int place;
    uint32_t first, count;
} view;

view whole(int place);
extern const view default_slot_fallback;

typedef enum { USE_READ, USE_UPDATE, USE_SCRATCH } use_mode;

typedef struct {
    view view;
    use_mode mode;  /* of a declared buffer */
    uint32_t pitch; /* in a 2D copy */
    int slot;       /* that a bind gives this view, or this scalar */
    uint32_t scalar;
} operand;

/* A leaf's operands are its target and then its source. */
typedef enum {
    NODE_DERIVE,
    NODE_DERIVE_SOME,
    NODE_STIR,
    NODE_STIR_AT,
    NODE_DECIDE,
    NODE_COUNT_DOWN,
    NODE_COPY,
    NODE_COPY_2D,
    NODE_FILL,
    NODE_EMPTY,
    NODE_HOST,
    NODE_REPLAY,
    NODE_ALL,
    NODE_THEN,
    NODE_LABEL,
    NODE_SHARED,
    NODE_USES,
    NODE_BIND,
    NODE_AND_THEN, /* its second child is what the function returns */
    NODE_IF,       /* the operand of these three is the value, and the child is the body */
    NODE_WHILE,
    NODE_REPEAT,
} node_kind;

enum { TARGET, SOURCE };

typedef struct node {
    node_kind kind;
    int id;
    int operand_count, child_count;
    operand operands[MAX_OPERANDS];
    const struct node *children[MAX_CHILDREN];

    uint32_t salt, delay_ns;
    int salt_slot;        /* 0 for none */
    bool no_blocks;       /* a launch with an empty grid */
    uint32_t width, rows; /* of a 2D copy */
    bool on_pool, fails;  /* a host step */
    int graph;            /* that a replay runs; its body is the child */
    const char *label;

    place_set places; /* that it names, less the slots that it binds */
    bool has_shared;
} node;

/* The CPU device keeps work under this label back until the program waits, so that a lot gathers behind it.
 */
#define HELD_LABEL "held"

typedef enum {
    DO_SUBMIT,
    DO_CANCEL,
    DO_WAIT,
    DO_TURN_LOOP,
    DO_RELEASE_BUFFER, /* and scribble on a new one of its size */
    DO_RELEASE_GRAPH,
    DO_SCRIBBLE,
    DO_CHECK, /* wait for everything, and compare it with the interpreter */
} action_kind;

typedef struct {
    action_kind kind;
    int subject; /* a run, a place or a graph */
} action;

typedef struct {
    uint64_t seed, schedule;
    bool holds, uses_templates;
    weir_runtime_options runtime;
    uint32_t initial[PLACES][CELLS];
    int graph_count, run_count, action_count, node_count;
    int frozen_node_count; /* the first nodes, which are the graphs' */
    struct {
        const node *body;
        weir_graph_options options;
    } graphs[MAX_GRAPHS];
    struct {
        const node *op;
        weir_priority priority;
    } runs[MAX_RUNS];
    action actions[MAX_ACTIONS];
    node nodes[MAX_NODES];
} program;

void generate_program(program *into, uint64_t seed);

/* One that uses no testing hooks and releases nothing, and whose runs are mostly device work alone. */
void generate_repeatable_program(program *into, uint64_t seed);

/* Makes the runs' nodes a variation of the original ones. */
void vary_program(program *varied, const node *original_nodes, uint64_t round);

void print_program(const program *printed, FILE *to);
