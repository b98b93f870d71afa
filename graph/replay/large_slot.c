#include "graph/replay/large_slot.h"

#include "core/context/stall.h"
#include "graph/replay/instance.h"

#include <string.h>

/* Each range of the footprint costs a step and a driver call, which staging does not. */
enum { MIN_BYTES_PER_RANGE = 256 << 10 };

/* Temps are used while the device has this many times the room that they need. */
enum { ROOM_FACTOR = 8 };

#define MEASURE_INTERVAL_NS UINT64_C(100000000)

/* A smaller slot may have staging from the freeze, and instances that were built for it. */
static bool is_large(const weir__operand *operand) {
    return operand->resource->bytes > WEIR__MAX_STAGED_AHEAD && !operand->resource->device_only;
}

static bool has_few_ranges(const weir_graph *graph, const weir__operand *operand) {
    for (size_t i = 0; i < operand->access_count; i++) {
        const weir__rows *rows = operand->accesses[i].rows;
        if (rows && rows->pitch > (size_t)graph->context->limits.pitch) return false;
    }
    return operand->bytes_read + operand->bytes_written >= operand->access_count * MIN_BYTES_PER_RANGE;
}

/* A temp's address changes between replays, and CUDA does not promise to patch a 2D copy node. */
static bool can_patch_users(const weir__dag *dag, const weir__operand *operand) {
    for (size_t i = 0; i < operand->user_count; i++) {
        const weir__node *node = &dag->nodes[operand->users[i].node];
        if (node->role != WEIR__WORK || node->function) continue;
        weir__command command;
        weir__node_shape(dag, node, &command);
        if (command.kind == WEIR__COPY && command.copy.rows > 1) return false;
    }
    return true;
}

/* A body is lowered again for each iteration, and would hold two sets of temps. Declared uses would go on
 * every chunk, and the first would mark them valid before the replay had read them. */
static bool may_add_steps(const weir__lowering *lowering) {
    return !lowering->at.body_depth && !lowering->at.scope->declared;
}

/* Other libraries and processes take memory too, so the driver is asked now and then. */
static void measure_ceiling(weir_graph *graph, weir__pool *pool) {
    weir_context *context = graph->context;
    if (!graph->device_ceiling) graph->device_ceiling = context->limits.free_memory;
    uint64_t now = uv_hrtime();
    if (now - graph->ceiling_measured_at < MEASURE_INTERVAL_NS || !weir__try_begin_launches(context)) return;
    WEIR__USE_CONTEXT(context);
    size_t free_bytes, device_bytes;
    cu_result result = context->driver->MemGetInfo(&free_bytes, &device_bytes);
    weir__end_launches(context);
    if (result) return;
    graph->device_ceiling = weir__pool_reserved(pool) + free_bytes;
    graph->ceiling_measured_at = now;
}

/* Under a cap the program has counted its device memory, and the count has no such temps. */
static bool has_room(weir_graph *graph, const weir__plan *plan, size_t bytes) {
    weir__pool *pool = &graph->context->pools[WEIR_MEMORY_DEVICE];
    if (pool->cap != SIZE_MAX) return false;
    measure_ceiling(graph, pool);
    size_t in_use = weir__pool_in_use(pool);
    if (in_use >= graph->device_ceiling) return false;
    size_t pending = atomic_load(&graph->context->slot_temp_bytes);
    size_t needed = pending + plan->virtual_bytes + graph->dag.arena_bytes + bytes;
    return needed <= (graph->device_ceiling - in_use) / ROOM_FACTOR;
}

/* A change between staging and a temp rebuilds an instance, so a slot never leaves staging. Pinned memory is
 * the same kind as staging, so a slot that is bound to it counts as staged too. */
static bool choose_temp(const weir__lowering *lowering, weir_graph *graph, weir__operand *operand,
                        const weir__access *location) {
    if (!is_large(operand) || operand->keeps_staging) return false;
    weir__buffer_kind kind = location->resource->kind;
    if (kind == WEIR__PINNED) operand->keeps_staging = true;
    if (kind != WEIR__HOST) return false;
    bool suits = may_add_steps(lowering) && has_few_ranges(graph, operand) &&
                 can_patch_users(&graph->dag, operand) &&
                 has_room(graph, lowering->plan, operand->resource->bytes);
    operand->keeps_staging = !suits;
    return suits;
}

/* Copies the ranges that the graph reads, or those that it writes, as `mode` says. */
static weir_status add_copies(weir__lowering *lowering, const weir__replay_op *op, size_t slot, unsigned mode,
                              const weir__access *to, const weir__access *from) {
    const weir__operand *operand = &op->graph->footprint.operands[slot];
    for (size_t i = 0; i < operand->access_count; i++) {
        const weir__access *access = &operand->accesses[i];
        if (weir__is_copied(access, mode) &&
            weir__lower_host_copy(lowering, &op->op, to, from, weir__access_region(access)))
            return lowering->error.status;
    }
    return WEIR_OK;
}

static const weir__access *save_locations(weir__lowering *lowering, const weir__access *locations,
                                          size_t count) {
    weir__access *saved = weir__lower_alloc(lowering, count * sizeof *saved);
    if (saved) memcpy(saved, locations, count * sizeof *saved);
    return saved;
}

/* It goes before the uploads and follows all that the replay follows, so that a replay that is held up takes
 * no memory. */
static const weir__step_kind gate_step = {.name = "replay", .is_preparation = true};

static weir_status begin_uploads(weir__lowering *lowering, const weir__replay_op *op,
                                 const weir__access *locations, weir__large_slots *large) {
    large->bound = save_locations(lowering, locations, op->graph->footprint.slot_count);
    if (large->bound) large->gate = weir__add_step_with_state(lowering, &gate_step, &op->op, NULL, 0, NULL);
    return lowering->error.status;
}

weir_status weir__upload_large_slots(weir__lowering *lowering, const weir__replay_op *op,
                                     weir__replay *replay, weir__access *locations,
                                     weir__large_slots *large) {
    weir_graph *graph = op->graph;
    *large = (weir__large_slots){0};
    for (size_t i = 0; i < graph->footprint.slot_count; i++) {
        weir__operand *operand = &graph->footprint.operands[i];
        if (!choose_temp(lowering, graph, operand, &locations[i])) continue;
        if (!large->gate && begin_uploads(lowering, op, locations, large)) return lowering->error.status;
        /* Each step uses up the context that was set for the next. */
        if (weir__require_context(lowering, graph->context, "replay") ||
            weir__resolve_new_temp(lowering, operand->resource->buffer, &locations[i]) ||
            add_copies(lowering, op, i, WEIR__READ, &locations[i], &large->bound[i]) ||
            weir__require_context(lowering, graph->context, "replay"))
            return lowering->error.status;
        replay->slot_temp_bytes += operand->resource->bytes;
    }
    return WEIR_OK;
}

weir_status weir__download_large_slots(weir__lowering *lowering, weir__step *step,
                                       const weir__large_slots *large) {
    const weir__replay_op *op = (const weir__replay_op *)step->op;
    const weir__access *locations = ((const weir__replay *)step->state)->locations, *bound = large->bound;
    large->gate->state = step;
    for (size_t i = 0; i < op->graph->footprint.slot_count; i++) {
        bool has_temp = locations[i].resource != bound[i].resource;
        if (has_temp && add_copies(lowering, op, i, WEIR__WRITE, &bound[i], &locations[i]))
            return lowering->error.status;
    }
    return WEIR_OK;
}
