#include "graph/batcher/graphs.h"

#include "graph/replay/graph.h"

static size_t slot_bytes(const weir__batch_shape *shape, size_t slot) {
    return shape->rows * shape->uses[slot].row_bytes;
}

/* Earlier shapes keep the old buffer. Doubling keeps the sum of those below the new one. */
static weir_status grow_pinned(weir_context *context, weir_buffer **buffer, size_t bytes, weir_error *error) {
    if (*buffer && (*buffer)->bytes >= bytes) return WEIR_OK;
    size_t doubled = *buffer ? 2 * (*buffer)->bytes : 0;
    weir_buffer *larger = weir_buffer_new_pinned(context, WEIR_U8, WEIR__MAX(bytes, doubled), error);
    if (!larger) return error->status;
    weir_unref(*buffer);
    *buffer = larger;
    return WEIR_OK;
}

weir_status weir__shape_reserve(weir_batcher *batcher, const weir__batch_shape *shape, size_t max_bytes,
                                weir_error *error) {
    weir_context *context = weir_runtime_context(batcher->runtime);
    for (weir__batch *batch = batcher->batches; batch < batcher->batches + batcher->batch_count; batch++) {
        for (size_t i = 0; i < batcher->slot_count; i++) {
            size_t bytes = WEIR__MIN(slot_bytes(shape, i), max_bytes);
            if (shape->uses[i].type && grow_pinned(context, &batch->pinned[i], bytes, error))
                return error->status;
        }
    }
    return WEIR_OK;
}

static weir_buffer *view_slot(const weir__batch *batch, const weir__batch_shape *shape, size_t slot,
                              weir_error *error) {
    WEIR_AUTO weir_buffer *bytes = weir_buffer_view(batch->pinned[slot], 0, slot_bytes(shape, slot), error);
    return bytes ? weir_buffer_view_as(bytes, shape->uses[slot].type, error) : NULL;
}

/* `bindings` has room for every slot. */
static weir_status place_on(const weir__batch *batch, weir__batch_shape *shape, weir_binding *bindings,
                            weir_error *error) {
    const weir_batcher *batcher = batch->batcher;
    weir__placed_shape *placed = &shape->placed[shape->placed_count++];
    placed->pinned = (char **)weir__calloc(batcher->slot_count, sizeof *placed->pinned);
    if (!placed->pinned) return weir__no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < batcher->slot_count; i++) {
        if (!shape->uses[i].type) continue;
        weir_buffer *view = view_slot(batch, shape, i, error);
        if (!view) break;
        if (view->bytes) placed->pinned[i] = weir__pointer(weir__buffer_address(view));
        bindings[count++] = weir_bind_buffer(batcher->slots[i].name, view);
    }
    placed->op = weir_op_bind(weir_ref(shape->op), bindings, count);
    for (size_t i = 0; i < count; i++) weir_unref(bindings[i].arg.as.buffer);
    return error->status ? error->status : weir_op_status(placed->op, error);
}

weir_status weir__shape_place(weir_batcher *batcher, weir__batch_shape *shape) {
    weir_error *error = &shape->error;
    if (weir__shape_reserve(batcher, shape, SIZE_MAX, error)) return error->status;
    weir_binding *bindings = weir__calloc(batcher->slot_count, sizeof *bindings);
    weir_status status = bindings ? WEIR_OK : weir__no_memory(error);
    for (size_t i = 0; !status && i < batcher->batch_count; i++)
        status = place_on(&batcher->batches[i], shape, bindings, error);
    free(bindings);
    return status;
}

/* Most servers never see their largest shape, so an arena grows with the shapes that come. */
static weir_status grow_arena(weir__batch *batch, size_t bytes, weir_error *error) {
    const weir_batcher *batcher = batch->batcher;
    if (!bytes || (batch->arena && batch->arena->bytes >= bytes)) return WEIR_OK;
    size_t roomy = 2 * bytes;
    if (bytes <= batcher->max_arena_bytes) roomy = WEIR__MIN(roomy, batcher->max_arena_bytes);
    weir_buffer *larger = weir_buffer_new(weir_runtime_context(batcher->runtime), WEIR_U8, roomy, error);
    if (!larger) return error->status;
    weir_unref(batch->arena);
    batch->arena = larger;
    return WEIR_OK;
}

weir_device_op *weir__shape_freeze(weir__batch_shape *shape, weir__batch *batch, weir_error *error) {
    if (grow_arena(batch, shape->arena_bytes, error)) return NULL;
    WEIR_AUTO weir_graph *graph = weir__graph_freeze_on(
        batch->batcher->runtime, weir_ref(weir__placed(shape, batch)->op), batch->arena, error);
    if (!graph) return NULL;
    weir_device_op *replay = weir_op_replay(graph);
    if (!weir_op_status(replay, error)) return replay;
    weir_unref(replay);
    return NULL;
}
