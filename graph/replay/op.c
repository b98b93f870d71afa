/* The replay op: binding a graph's slots, and telling the runtime what the replay touches. */
#include "graph/replay/large_slot.h"
#include "graph/replay/overlap.h"
#include "graph/replay/step.h"

#include <string.h>

static weir_status locate_operand(weir__lowering *lowering, const weir__operand *operand,
                                  weir__access *location, weir_arg *scalar) {
    const weir__resource *resource = operand->resource;
    weir__resource *open;
    *scalar = (weir_arg){0};
    *location = (weir__access){0};
    if (weir__is_scalar(operand))
        return weir__resolve_scalar(lowering, resource->name, resource->type, scalar, &open);
    unsigned mode =
        (resource->written ? WEIR__WRITE : WEIR__READ) | (resource->device_only ? 0 : WEIR__ALLOW_HOST);
    return weir__resolve(lowering, resource->buffer, mode, "a buffer of the graph", location);
}

static weir_status check_scalars(weir_graph *graph, const weir_arg *scalars, weir_error *error) {
    if (!graph->footprint.scalar_node_count) return WEIR_OK;
    const weir__values values = weir__graph_scalars(graph, scalars);
    for (size_t i = 0; i < graph->footprint.scalar_node_count; i++) {
        const weir__step *step = graph->dag.nodes[graph->footprint.scalar_nodes[i]].step;
        weir_status status = step->kind->check(step, &values, error);
        if (status) return status;
    }
    return WEIR_OK;
}

static weir_status check_alignments(weir__lowering *lowering, weir_graph *graph,
                                    const weir__access *locations, const weir_arg *scalars) {
    const weir__footprint *footprint = &graph->footprint;
    if (!footprint->aligned_node_count) return WEIR_OK;
    weir__values values = weir__graph_scalars(graph, scalars);
    values.addresses = weir__lower_alloc(lowering, graph->plan->resource_count * sizeof *values.addresses);
    if (!values.addresses) return lowering->error.status;
    for (size_t i = 0; i < footprint->slot_count; i++)
        if (locations[i].resource)
            values.addresses[footprint->operands[i].resource->index] = weir__address(&locations[i], NULL);
    for (size_t i = 0; i < footprint->aligned_node_count; i++) {
        const weir__step *step = graph->dag.nodes[footprint->aligned_nodes[i]].step;
        if (step->kind->check_alignments(step, &values, &lowering->error)) return lowering->error.status;
    }
    return WEIR_OK;
}

static void list_accesses(const weir_graph *graph, weir__replay *replay, weir__access *access) {
    for (size_t i = 0; i < graph->footprint.operand_count; i++) {
        const weir__operand *operand = &graph->footprint.operands[i];
        const weir__access *location = &replay->locations[i];
        for (size_t a = 0; a < operand->access_count; a++, access++) {
            *access = operand->accesses[a];
            access->resource = location->resource;
            access->range.begin += location->range.begin;
            access->range.end += location->range.begin;
        }
        if (!location->resource || location->resource->kind != WEIR__HOST) continue;
        replay->cost_in += operand->cost_in;
        replay->cost_out += operand->cost_out;
    }
}

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    const weir__replay_op *replay_op = (const weir__replay_op *)op;
    weir_graph *graph = replay_op->graph;
    if (weir__is_freezing(lowering->plan) || weir__is_dry_run(lowering->plan))
        return weir__lower_inline(lowering, graph->op);
    if (graph->plan->runtime_id != lowering->plan->runtime_id)
        return WEIR__INVALID(&lowering->error, "replay: the graph was frozen for another runtime");
    if (graph->check_count && lowering->at.body_depth)
        return WEIR__FAIL(&lowering->error, WEIR_ERR_UNSUPPORTED,
                          "replay: the graph has a fail_if, which cannot be in the body of control flow");
    if (weir__require_context(lowering, graph->context, "replay")) return lowering->error.status;
    lowering->plan->may_print |= graph->plan->may_print;

    weir__access *locations = weir__lower_alloc(lowering, graph->footprint.operand_count * sizeof *locations);
    weir_arg *scalars = weir__lower_alloc(lowering, graph->footprint.operand_count * sizeof *scalars);
    weir__access *accesses = weir__lower_alloc(lowering, graph->footprint.access_count * sizeof *accesses);
    weir__replay *replay = weir__lower_alloc(lowering, sizeof *replay);
    weir_status status = lowering->error.status;
    for (size_t i = 0; !status && i < graph->footprint.operand_count; i++)
        status = locate_operand(lowering, &graph->footprint.operands[i], &locations[i], &scalars[i]);
    if (status || check_scalars(graph, scalars, &lowering->error) ||
        check_alignments(lowering, graph, locations, scalars) ||
        weir__check_overlaps(graph, locations, &lowering->error))
        return weir__lower_fail_in(lowering, "replay");

    memset(replay, 0, sizeof *replay);
    replay->locations = locations;
    replay->scalars = scalars;
    weir__large_slots large;
    if (weir__upload_large_slots(lowering, replay_op, replay, locations, &large))
        return lowering->error.status;
    list_accesses(graph, replay, accesses);
    const weir__step_kind *kind = replay->cost_out ? &weir__replay_to_host_step : &weir__replay_step;
    weir__step *step =
        weir__add_step_with_state(lowering, kind, op, accesses, graph->footprint.access_count, replay);
    if (!step) return lowering->error.status;
    return large.gate ? weir__download_large_slots(lowering, step, &large) : WEIR_OK;
}

static void destroy(void *object) {
    weir_unref(((weir__replay_op *)object)->graph);
    free(object);
}

weir_device_op *weir_op_replay(weir_graph *graph) {
    if (!graph) return weir__op_fail(WEIR_ERR_INVALID, "replay: the graph is NULL");
    weir__replay_op *replay = weir__op_new(sizeof *replay, WEIR__OP_LEAF, lower, destroy);
    if (!replay) return weir__op_no_memory();
    replay->graph = weir_ref(graph);
    return &replay->op;
}
