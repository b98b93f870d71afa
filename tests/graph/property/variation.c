/* The same program with other values: what a server's next request is to its last. */
#include "interpreter.h"
#include "op_generator.h"

#include <string.h>

static bool is_plain_leaf(const node *n) {
    return n->kind == NODE_DERIVE || n->kind == NODE_STIR || n->kind == NODE_COPY || n->kind == NODE_FILL;
}

/* Temps and slots keep their views, so that each is still written before it is read. */
static bool is_movable(const operand *o) {
    return HAS(BUFFERS | HOST_MEMORY, o->view.place);
}

static void move_view(dice *d, operand *o) {
    if (is_movable(o)) o->view.first = between(d, 0, CELLS - o->view.count);
}

static void shrink(dice *d, node *n) {
    operand *target = &n->operands[TARGET], *source = &n->operands[SOURCE];
    if (!is_movable(target) || (n->kind == NODE_COPY && !is_movable(source))) return;
    target->view.count = chance(d, 30) ? 0 : between(d, 0, target->view.count);
    if (n->kind == NODE_COPY) source->view.count = target->view.count;
    if (!target->view.count && n->kind != NODE_COPY) n->no_blocks = true;
}

static void merge_places(node *n, int from, int into) {
    for (int i = 0; i < n->operand_count; i++)
        if (n->operands[i].view.place == from) n->operands[i].view.place = into;
}

static void vary_layout(program *p, dice *d) {
    static const int pairs[][2] = {
        {DEVICE_2, DEVICE_3}, {DEVICE_1, DEVICE_0}, {PINNED_1, PINNED_0}, {HOST_1, HOST_0}};
    const int *pair = chance(d, 40) ? pairs[below(d, sizeof pairs / sizeof *pairs)] : NULL;
    for (node *n = p->nodes + p->frozen_node_count; n < p->nodes + p->node_count; n++) {
        if (pair) merge_places(n, pair[0], pair[1]);
        if (!is_plain_leaf(n)) continue;
        if (chance(d, 15)) shrink(d, n);
        if (chance(d, 15)) move_view(d, &n->operands[below(d, (uint32_t)n->operand_count)]);
    }
}

static bool are_runs_legal(const program *p) {
    for (int i = 0; i < p->run_count; i++)
        if (!is_legal(p->runs[i].op)) return false;
    return true;
}

void vary_program(program *p, const node *original_nodes, uint64_t round) {
    enum { LASTING_CHANGE_AT = 12 }; /* after which some cached structures are no longer used */
    dice d = {p->seed * 1000 + round};
    size_t bytes = (size_t)p->node_count * sizeof *p->nodes;
    memcpy(p->nodes, original_nodes, bytes);
    if (round >= LASTING_CHANGE_AT && !p->uses_templates) vary_layout(p, &(dice){p->seed});
    if (chance(&d, 40)) vary_layout(p, &d);
    if (!are_runs_legal(p)) memcpy(p->nodes, original_nodes, bytes);
    for (node *n = p->nodes + p->frozen_node_count; n < p->nodes + p->node_count; n++) {
        n->salt = roll(&d);
        for (int i = 0; i < n->operand_count; i++) n->operands[i].scalar = roll(&d);
    }
}
