/* The replay op: binding a graph's slots, and telling the runtime what the replay touches. */
#include "graph/replay/step.h"

static weir_status find_place(weir__lowering *lowering, const weir__part *part, weir__access *place,
                              weir_arg *scalar) {
    const weir__resource *resource = part->resource;
    weir__resource *open;
    *scalar = (weir_arg){0};
    *place = (weir__access){0};
    if (weir__is_scalar(part))
        return weir__resolve_scalar(lowering, resource->name, resource->type, scalar, &open);
    unsigned mode =
        (resource->written ? WEIR__WRITE : WEIR__READ) | (resource->device_only ? 0 : WEIR__HOST_TOO);
    return weir__resolve(lowering, resource->buffer, mode, "a buffer of the graph", place);
}

static weir_status check_scalars(weir_graph *graph, const weir_arg *scalars, weir_error *error) {
    if (!graph->scalar_node_count) return WEIR_OK;
    for (size_t i = 0; i < graph->slot_count; i++)
        graph->scalars[graph->parts[i].resource->index] = scalars[i];
    for (size_t i = 0; i < graph->scalar_node_count; i++) {
        const weir__step *step = graph->dag.nodes[graph->scalar_nodes[i]].step;
        weir_status status = step->kind->check(step, &(weir__frame){.scalars = graph->scalars}, error);
        if (status) return status;
    }
    return WEIR_OK;
}

static void list_accesses(const weir_graph *graph, weir__replay *replay, weir__access *access) {
    for (size_t i = 0; i < graph->part_count; i++) {
        const weir__part *part = &graph->parts[i];
        const weir__access *place = &replay->places[i];
        for (size_t a = 0; a < part->access_count; a++, access++) {
            *access = part->accesses[a];
            access->resource = place->resource;
            access->range.begin += place->range.begin;
            access->range.end += place->range.begin;
        }
        if (!place->resource || place->resource->kind != WEIR__HOST) continue;
        replay->bytes_in += part->bytes_read;
        replay->bytes_out += part->bytes_written;
    }
}

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    weir_graph *graph = ((const weir__replay_op *)op)->graph;
    if (lowering->plan->freezing || lowering->plan->dry_run) return weir__lower_instead(lowering, graph->op);
    if (graph->runtime_id != lowering->plan->runtime->id)
        return WEIR__INVALID(&lowering->error, "replay: the graph was frozen for another runtime");
    if (weir__lower_on(lowering, graph->context, "replay")) return lowering->error.status;

    weir__access *places = weir__lower_take(lowering, graph->part_count * sizeof *places);
    weir_arg *scalars = weir__lower_take(lowering, graph->part_count * sizeof *scalars);
    weir__access *accesses = weir__lower_take(lowering, graph->access_count * sizeof *accesses);
    weir_status status = lowering->error.status;
    for (size_t i = 0; !status && i < graph->part_count; i++)
        status = find_place(lowering, &graph->parts[i], &places[i], &scalars[i]);
    if (status || check_scalars(graph, scalars, &lowering->error) ||
        weir__check_overlaps(graph, places, &lowering->error))
        return weir__lower_blame(lowering, "replay");

    weir__replay replay = {.places = places, .scalars = scalars};
    list_accesses(graph, &replay, accesses);
    const weir__step_kind *kind = replay.bytes_out ? &weir__replay_to_host_step : &weir__replay_step;
    weir__step *step = weir__add_step(lowering, kind, op, accesses, graph->access_count, sizeof replay);
    if (step) *(weir__replay *)step->state = replay;
    return lowering->error.status;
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
