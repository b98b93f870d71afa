/* Nodes being drawn: a frozen graph's, or one for each step of an op. */
#pragma once

#include "graph/compile/dag.h"
#include "graph/dot/text.h"

typedef struct {
    const weir__dag *dag;
    weir__dot_text out;
    uint32_t *numbers; /* of temps and of buffers, by resource */
    struct weir__drawn_node {
        uint32_t first_successor; /* or 0 */
        uint32_t last_within;     /* a conditional node's: the end of its body, or itself */
    } *nodes;
} weir__drawing;

/* A node that only passes edges on. */
static inline bool weir__is_junction(const weir__node *node) {
    const weir__step *step = node->step;
    if (node->is_interior) return node->does_nothing;
    return step && !step->access_count && (step->kind == &weir__empty_step || step->kind == &weir__join_step);
}

/* The test at the end of a loop touches only the loop's value, or a repeat's counter. */
static inline const weir__access *weir__node_accesses(const weir__node *node, uint32_t *count) {
    const weir__step *step = node->step;
    bool ends_loop = node->within == step;
    *count = ends_loop ? 1 : step->access_count;
    if (node->is_interior) *count = 0;
    if (ends_loop && weir__step_control(step)->form == WEIR__REPEAT) return &step->accesses[1];
    return step->accesses;
}

/* These append to `out`, where a failure shows. */
void weir__draw_node(weir__drawing *drawing, uint32_t index);
void weir__draw_resource(weir__drawing *drawing, const weir__resource *resource);

void weir__draw_edge(weir__drawing *drawing, uint32_t from, uint32_t to);
