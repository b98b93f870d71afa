#include "graph/compile/dag.h"

#include <string.h>

void weir__dag_free(weir__dag *dag) {
    free(dag->nodes);
    free(dag->ancestry);
    free(dag->arena_offsets);
}

void weir__merge_ancestors(uint32_t *latest, const uint32_t *more) {
    for (int track = 0; track < WEIR__CHAINS; track++) latest[track] = WEIR__MAX(latest[track], more[track]);
}

bool weir__covers(const weir__dag *dag, const uint32_t *latest, uint32_t node) {
    uint32_t known = latest[dag->ancestry[node].track];
    return known > node && dag->ancestry[known - 1].chain == dag->ancestry[node].chain;
}

bool weir__precedes(const weir__dag *dag, uint32_t a, uint32_t b) {
    return weir__covers(dag, dag->ancestry[b].latest, a);
}

/* Extends the newest chain that ends with an ancestor, or else starts one in place of the oldest. */
static void join_chain(weir__dag *dag, uint32_t index, uint32_t *ends) {
    weir__ancestry *own = &dag->ancestry[index];
    uint32_t oldest = 0, best = WEIR__CHAINS;
    for (uint32_t track = 0; track < WEIR__CHAINS; track++) {
        if (ends[track] < ends[oldest]) oldest = track;
        bool extends = ends[track] && own->latest[track] == ends[track];
        if (extends && (best == WEIR__CHAINS || ends[track] > ends[best])) best = track;
    }
    own->chain = best < WEIR__CHAINS ? dag->ancestry[ends[best] - 1].chain : index;
    own->track = best < WEIR__CHAINS ? best : oldest;
    ends[own->track] = index + 1;
}

bool weir__dag_trace_ancestry(weir__dag *dag) {
    free(dag->ancestry);
    if (!(dag->ancestry = weir__calloc(dag->count, sizeof *dag->ancestry))) return false;
    uint32_t ends[WEIR__CHAINS] = {0};
    for (uint32_t i = 0; i < dag->count; i++) {
        uint32_t *latest = dag->ancestry[i].latest;
        for (uint32_t p = 0; p < dag->nodes[i].predecessor_count; p++) {
            uint32_t from = dag->nodes[i].predecessors[p], track = dag->ancestry[from].track;
            weir__merge_ancestors(latest, dag->ancestry[from].latest);
            latest[track] = WEIR__MAX(latest[track], from + 1);
        }
        join_chain(dag, i, ends);
    }
    return true;
}

void weir__node_shape(const weir__dag *dag, const weir__node *node, weir__command *command) {
    weir__node_command(dag, &(weir__node){.step = node->step}, NULL, 0, command);
}

void weir__node_command(const weir__dag *dag, const weir__node *node, const weir__frame *frame,
                        uint64_t target, weir__command *command) {
    command->kind = WEIR__NOTHING;
    if (node->role == WEIR__SIGNAL || node->role == WEIR__TEST) {
        weir__command_launch(command, node->function, (weir_launch){.grid = {1, 1, 1}, .block = {1, 1, 1}});
        command->launch.values[0] = target;
        if (node->role == WEIR__SIGNAL) return;
        bool counts = weir__step_control(node->step)->form == WEIR__REPEAT;
        command->launch.values[1] = weir__address(&node->step->accesses[0], frame);
        command->launch.values[2] = counts ? weir__address(&node->step->accesses[1], frame) : 0;
    } else if (node->step->kind->command) {
        node->step->kind->command(node->step, frame, command);
    }
    if (node->function && command->kind == WEIR__FILL)
        weir__command_fill_by_kernel(command, dag->plan->context);
    if (node->function && command->kind == WEIR__COPY) {
        uint64_t values[] = {command->copy.to, command->copy.from, command->copy.bytes};
        weir__command_launch(command, node->function,
                             weir__strided_shape(dag->plan->context, values[2] / 16));
        memcpy(command->launch.values, values, sizeof values);
        if (!node->signals) return;
        command->launch.shape.grid[0] = 1;
        command->launch.values[3] = target;
    }
}
