#include "graph/batcher/graphs.h"

#include "graph/replay/graph.h"

#include <string.h>

/* How a bucket's op uses one of the batcher's slots. */
typedef struct {
    weir_type type;
    bool by_kernels;
} slot_use;

static weir_status find_use(const weir_batcher *batcher, const weir__plan *plan, size_t index, size_t rows,
                            slot_use *use, weir_error *error) {
    const weir__batch_slot *slot = &batcher->slots[index];
    const weir__resource *found = plan->resources;
    while (found && (found->kind != WEIR__SLOT || !found->buffer || strcmp(found->name, slot->name) != 0))
        found = found->next;
    if (!found) return WEIR__INVALID(error, "the op for %zu rows has no slot '%s'", rows, slot->name);
    if (found->bytes != rows * slot->row_bytes)
        return WEIR__INVALID(error, "slot '%s' has %zu bytes in the op for %zu rows, but a row has %zu",
                             slot->name, found->bytes, rows, slot->row_bytes);
    if (index < batcher->input_count && found->written)
        return WEIR__INVALID(error, "the op for %zu rows writes its input '%s'", rows, slot->name);
    *use = (slot_use){found->type, found->device_only};
    return WEIR_OK;
}

static weir_status find_uses(const weir_batcher *batcher, const weir_device_op *op, size_t rows,
                             slot_use *uses, weir_error *error) {
    weir__plan *plan = weir__runtime_plan(batcher->runtime, WEIR__FOR_FREEZE, op, error);
    if (!plan) return error->status;
    weir_status status = WEIR_OK;
    for (size_t i = 0; !status && i < batcher->slot_count; i++)
        status = find_use(batcher, plan, i, rows, &uses[i], error);
    weir__plan_free(plan);
    return status;
}

/* Consumes the op. Kernels get a temp, since each of their reads of pinned memory would cross the bus. */
static weir_device_op *bind_to_batch(weir_device_op *op, const weir__batch *batch, size_t index, size_t rows,
                                     slot_use use) {
    const weir__batch_slot *slot = &batch->batcher->slots[index];
    WEIR__LOCAL_ERROR(error);
    WEIR_AUTO weir_buffer *bytes = weir_buffer_view(batch->memory[index], 0, rows * slot->row_bytes, &error);
    WEIR_AUTO weir_buffer *pinned = bytes ? weir_buffer_view_as(bytes, use.type, &error) : NULL;
    if (pinned && !use.by_kernels) return WEIR_BIND(op, weir_bind_buffer(slot->name, pinned));
    WEIR_AUTO weir_buffer *temp = pinned ? weir_temp(use.type, pinned->count) : NULL;
    if (!temp) {
        weir_unref(op);
        return pinned ? weir__op_no_memory() : weir_op_error(&error);
    }
    op = WEIR_BIND(op, weir_bind_buffer(slot->name, temp));
    if (index < batch->batcher->input_count) return WEIR_ALL(weir_op_copy(temp, pinned), op);
    return WEIR_ALL(op, weir_op_label(weir_op_copy(pinned, temp), slot->name));
}

/* Any byte of an output that the op reads, or does not write, would hold an earlier batch's data. */
static weir_status check_outputs(const weir__batch *batch, const weir_graph *graph, size_t rows,
                                 weir_error *error) {
    const weir_batcher *batcher = batch->batcher;
    for (size_t i = batcher->input_count; i < batcher->slot_count; i++) {
        const weir__operand *operand = graph->footprint.operands,
                            *end = operand + graph->footprint.operand_count;
        while (operand < end && operand->resource->buffer != batch->memory[i]) operand++;
        if (operand == end || operand->bytes_read ||
            operand->bytes_written != rows * batcher->slots[i].row_bytes)
            return WEIR__INVALID(error,
                                 "the op for %zu rows must write all of its output '%s', and before it reads "
                                 "any: fill it first",
                                 rows, batcher->slots[i].name);
    }
    return WEIR_OK;
}

static weir_status freeze_batch(weir_batcher *batcher, size_t index, weir_device_op *const *ops,
                                const slot_use *uses, weir_error *error) {
    weir__batch *batch = &batcher->batches[index];
    batch->memory = (weir_buffer **)weir__calloc(batcher->slot_count, sizeof *batch->memory);
    if (!batch->memory) return weir__no_memory(error);
    for (size_t i = 0; i < batcher->slot_count; i++) {
        size_t bytes = batcher->max_rows * batcher->slots[i].row_bytes;
        batch->memory[i] =
            weir_buffer_new_pinned(weir_runtime_context(batcher->runtime), WEIR_U8, bytes, error);
        if (!batch->memory[i]) return error->status;
    }
    for (size_t bucket = 0; bucket < batcher->bucket_count; bucket++) {
        size_t rows = batcher->buckets[bucket], at = index * batcher->bucket_count + bucket;
        weir_device_op *op = weir_ref(ops[bucket]);
        for (size_t i = 0; i < batcher->slot_count; i++)
            op = bind_to_batch(op, batch, i, rows, uses[bucket * batcher->slot_count + i]);
        batcher->graphs[at] =
            weir_graph_freeze(batcher->runtime, op, WEIR_GRAPH_OPTIONS(.max_instances = 1), error);
        if (!batcher->graphs[at] || check_outputs(batch, batcher->graphs[at], rows, error))
            return error->status;
        batcher->replays[at] = weir_op_replay(batcher->graphs[at]);
        if (weir_op_status(batcher->replays[at], error)) return error->status;
    }
    weir__list_append(&batcher->free_batches, &batch->link);
    return WEIR_OK;
}

static bool calls_libraries(const weir_batcher *batcher) {
    for (size_t i = 0; i < batcher->bucket_count; i++)
        if (batcher->graphs[i]->dag.captures) return true;
    return false;
}

static void free_ops(weir_device_op **ops, size_t count) {
    for (size_t i = 0; ops && i < count; i++) weir_unref(ops[i]);
    free((void *)ops);
}

weir_status weir__batcher_freeze(weir_batcher *batcher, const weir_batcher_options *options,
                                 weir_error *error) {
    weir_device_op **ops = (weir_device_op **)weir__calloc(batcher->bucket_count, sizeof *ops);
    slot_use *uses = weir__calloc(batcher->bucket_count * batcher->slot_count, sizeof *uses);
    weir_status status = ops && uses ? WEIR_OK : weir__no_memory(error);
    for (size_t i = 0; !status && i < batcher->bucket_count; i++) {
        ops[i] = options->build(options->data, batcher->buckets[i]);
        status = weir_op_status(ops[i], error);
        if (!status)
            status = find_uses(batcher, ops[i], batcher->buckets[i], &uses[i * batcher->slot_count], error);
    }
    for (size_t i = 0; !status && i < batcher->batch_count; i++) {
        status = freeze_batch(batcher, i, ops, uses, error);
        /* Two batches at once would share the library's working memory. */
        if (!status && !options->max_in_flight && calls_libraries(batcher)) batcher->batch_count = 1;
    }
    free_ops(ops, batcher->bucket_count);
    free(uses);
    return status;
}

static weir_status check_kinds(const weir_batcher *batcher, const weir_device_op *bound, weir_error *error) {
    const weir_binding *bindings = weir__wrapper_items(bound);
    for (size_t i = 0; i < ((const weir__wrapper_op *)bound)->count; i++) {
        const weir_binding *binding = &bindings[i];
        for (size_t slot = 0; slot < batcher->slot_count; slot++)
            if (strcmp(binding->name, batcher->slots[slot].name) == 0)
                return WEIR__INVALID(error, "slot '%s' holds the requests' rows, and cannot be bound",
                                     binding->name);
        if (binding->kind != WEIR_BINDS_ARG ||
            (binding->arg.type == WEIR_BUFFER && !weir__has_memory(binding->arg.as.buffer->root->kind)))
            return WEIR__INVALID(error, "slot '%s' of a batcher needs a scalar, or a device or pinned buffer",
                                 binding->name);
    }
    return WEIR_OK;
}

/* Finds the mistakes that a submit would, and runs nothing. */
static weir_status check_submit(const weir_runtime *runtime, const weir_device_op *op, weir_error *error) {
    WEIR__LOCAL_ERROR(cause);
    weir__plan *plan = weir__runtime_plan(runtime, WEIR__FOR_RUN, op, &cause);
    if (!plan) return weir__propagate(error, &cause, NULL);
    weir__plan_free(plan);
    return WEIR_OK;
}

weir_status weir_batcher_bind(weir_batcher *batcher, const weir_binding *bindings, size_t count,
                              weir_error *error) {
    if (!batcher) return WEIR__INVALID(error, "the batcher is NULL");
    weir_status status = weir__runtime_check(batcher->runtime, error);
    if (status) return status;
    size_t total = batcher->batch_count * batcher->bucket_count;
    weir_device_op **replays = (weir_device_op **)weir__calloc(total, sizeof *replays);
    if (!replays) return weir__no_memory(error);
    for (size_t i = 0; !status && i < total; i++) {
        replays[i] = weir_op_bind(weir_op_replay(batcher->graphs[i]), bindings, count);
        status = weir_op_status(replays[i], error);
        if (!status && !i) status = check_kinds(batcher, replays[i], error);
        /* The other batches differ only in their own memory. */
        if (!status && i < batcher->bucket_count) status = check_submit(batcher->runtime, replays[i], error);
    }
    if (status) {
        free_ops(replays, total);
        return status;
    }
    free_ops(batcher->replays, total);
    batcher->replays = replays;
    batcher->binds++;
    atomic_store_explicit(&batcher->counters[WEIR_BATCHER_STALE_BATCHES], batcher->running,
                          memory_order_relaxed);
    return WEIR_OK;
}
