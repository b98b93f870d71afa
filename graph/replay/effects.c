#include "graph/replay/effects.h"

typedef struct {
    const weir__resource *resource;
    unsigned mode;
    weir__touched touched;
} collection;

static bool collect_effect(void *data, const weir__access *effect) {
    collection *found = data;
    if (effect->resource != found->resource || !(effect->mode & found->mode)) return true;
    return weir__touched_add(&found->touched, effect, found->mode);
}

/* Works out the operand's footprint again, from effects in place of accesses. */
static bool collect(collection *found, const weir__dag *dag, const weir__operand *operand,
                    const weir__values *values) {
    for (size_t i = 0; i < operand->user_count; i++) {
        const weir__node *node = &dag->nodes[operand->users[i].node];
        if (node->within || node->role == WEIR__TEST) continue; /* a conditional node stands for these */
        for (found->mode = WEIR__READ; found->mode <= WEIR__WRITE; found->mode++)
            if (!weir__visit_effects(node->step, values, collect_effect, found)) return false;
    }
    return true;
}

typedef struct {
    const weir__access *location;
    unsigned mode;
    weir__effect_visitor *visit;
    void *data;
} report;

static bool report_region(void *data, weir__region region) {
    const report *to = data;
    region.begin += to->location->range.begin;
    const weir__rows rows = {region.width, region.pitch};
    const weir__access effect = {to->location->resource, weir__region_span(region),
                                 region.rows > 1 ? &rows : NULL, to->mode};
    return to->visit(to->data, &effect);
}

static bool report_touched(const weir__touched *touched, report to) {
    to.mode = WEIR__READ;
    if (!weir__byte_set_visit_present(&touched->reads, WEIR__ALL_BYTES, report_region, &to)) return false;
    to.mode = WEIR__WRITE;
    return weir__byte_set_visit_present(&touched->writes, WEIR__ALL_BYTES, report_region, &to);
}

static bool visit_operand(const weir__dag *dag, const weir__operand *operand, const weir__values *values,
                          report to) {
    if (!operand->reads_less && !operand->writes_less) return report_touched(&operand->touched, to);
    collection found = {.resource = operand->resource};
    bool done = collect(&found, dag, operand, values) && report_touched(&found.touched, to);
    weir__touched_free(&found.touched);
    return done;
}

bool weir__visit_replay_effects(const weir__step *step, weir__effect_visitor *visit, void *data) {
    weir_graph *graph = weir__graph_of(step);
    const weir__replay *replay = step->state;
    const weir__values values = weir__graph_scalars(graph, replay->scalars);
    for (size_t i = 0; i < graph->footprint.operand_count; i++) {
        const report to = {.location = &replay->locations[i], .visit = visit, .data = data};
        if (!visit_operand(&graph->dag, &graph->footprint.operands[i], &values, to)) return false;
    }
    /* Those that weir_op_uses() declared around it. */
    for (size_t i = graph->footprint.access_count; i < step->access_count; i++)
        if (!visit(data, &step->accesses[i])) return false;
    return true;
}
