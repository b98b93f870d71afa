/* A batcher's graphs, and what their other slots are bound to. */
#include "graph/batcher/batcher.h"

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
    weir_runtime *runtime = batcher->runtime;
    weir__plan plan = {
        .serial = 1, .context = runtime->context, .several = runtime->several, .freezing = true};
    weir_status status = weir__lower(&plan, &runtime->walk, op, NULL, error);
    for (size_t i = 0; !status && i < batcher->slot_count; i++)
        status = find_use(batcher, &plan, i, rows, &uses[i], error);
    weir__arena_free(&plan.arena);
    return status;
}

/* Consumes the op. Kernels get a temp, since each of their reads of pinned memory would cross the bus. */
static weir_device_op *bind_to_tray(weir_device_op *op, const weir__tray *tray, size_t index, size_t rows,
                                    slot_use use) {
    const weir__batch_slot *slot = &tray->batcher->slots[index];
    WEIR__LOCAL_ERROR(error);
    WEIR_AUTO weir_buffer *bytes = weir_buffer_view(tray->memory[index], 0, rows * slot->row_bytes, &error);
    WEIR_AUTO weir_buffer *pinned = bytes ? weir_buffer_view_as(bytes, use.type, &error) : NULL;
    if (pinned && !use.by_kernels) return WEIR_BIND(op, weir_bind_buffer(slot->name, pinned));
    WEIR_AUTO weir_buffer *temp = pinned ? weir_temp(use.type, pinned->count) : NULL;
    if (!temp) {
        weir_unref(op);
        return pinned ? weir__op_no_memory() : weir_op_error(&error);
    }
    op = WEIR_BIND(op, weir_bind_buffer(slot->name, temp));
    if (index < tray->batcher->input_count) return WEIR_ALL(weir_op_copy(temp, pinned), op);
    return WEIR_ALL(op, weir_op_label(weir_op_copy(pinned, temp), slot->name));
}

/* Whatever of an output the op reads, or leaves alone, would be an earlier batch's. */
static weir_status check_outputs(const weir__tray *tray, const weir_graph *graph, size_t rows,
                                 weir_error *error) {
    const weir_batcher *batcher = tray->batcher;
    for (size_t i = batcher->input_count; i < batcher->slot_count; i++) {
        const weir__part *part = graph->parts, *end = part + graph->part_count;
        while (part < end && part->resource->buffer != tray->memory[i]) part++;
        if (part == end || part->bytes_read || part->bytes_written != rows * batcher->slots[i].row_bytes)
            return WEIR__INVALID(error,
                                 "the op for %zu rows must write all of its output '%s', and before it reads "
                                 "any: fill it first",
                                 rows, batcher->slots[i].name);
    }
    return WEIR_OK;
}

static weir_status freeze_tray(weir_batcher *batcher, size_t index, weir_device_op *const *ops,
                               const slot_use *uses, weir_error *error) {
    weir__tray *tray = &batcher->trays[index];
    if (!(tray->memory = (weir_buffer **)weir__calloc(batcher->slot_count, sizeof *tray->memory)))
        return weir__no_memory(error);
    for (size_t i = 0; i < batcher->slot_count; i++)
        if (!(tray->memory[i] =
                  weir_buffer_new_pinned(batcher->runtime->context, WEIR_U8,
                                         batcher->max_rows * batcher->slots[i].row_bytes, error)))
            return error->status;
    for (size_t bucket = 0; bucket < batcher->bucket_count; bucket++) {
        size_t rows = batcher->buckets[bucket], at = index * batcher->bucket_count + bucket;
        weir_device_op *op = weir_ref(ops[bucket]);
        for (size_t i = 0; i < batcher->slot_count; i++)
            op = bind_to_tray(op, tray, i, rows, uses[bucket * batcher->slot_count + i]);
        batcher->graphs[at] =
            weir_graph_freeze(batcher->runtime, op, WEIR_GRAPH_OPTIONS(.max_instances = 1), error);
        if (!batcher->graphs[at] || check_outputs(tray, batcher->graphs[at], rows, error) ||
            weir_op_status(batcher->replays[at] = weir_op_replay(batcher->graphs[at]), error))
            return error->status;
    }
    weir__list_append(&batcher->free_trays, &tray->link);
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
    for (size_t i = 0; !status && i < batcher->tray_count; i++) {
        status = freeze_tray(batcher, i, ops, uses, error);
        /* Two batches at once would share the library's working memory. */
        if (!status && !options->max_in_flight && calls_libraries(batcher)) batcher->tray_count = 1;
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

/* Finds what a submit would, and runs nothing. */
static weir_status rehearse(weir_runtime *runtime, weir_device_op *op, weir_error *error) {
    weir__run *run = weir__run_new(runtime, weir_ref(op));
    if (!run) return weir__no_memory(error);
    weir_status status = weir__lower(&run->plan, &runtime->walk, op, NULL, error);
    weir__run_free(run);
    return status;
}

weir_status weir_batcher_bind(weir_batcher *batcher, const weir_binding *bindings, size_t count,
                              weir_error *error) {
    if (!batcher) return WEIR__INVALID(error, "the batcher is NULL");
    weir_status status = weir__runtime_check(batcher->runtime, error);
    if (status) return status;
    size_t total = batcher->tray_count * batcher->bucket_count;
    weir_device_op **replays = (weir_device_op **)weir__calloc(total, sizeof *replays);
    if (!replays) return weir__no_memory(error);
    for (size_t i = 0; !status && i < total; i++) {
        replays[i] = weir_op_bind(weir_op_replay(batcher->graphs[i]), bindings, count);
        status = weir_op_status(replays[i], error);
        if (!status && !i) status = check_kinds(batcher, replays[i], error);
        /* The other trays differ only in their own memory. */
        if (!status && i < batcher->bucket_count) status = rehearse(batcher->runtime, replays[i], error);
    }
    weir_device_op **unwanted = status ? replays : batcher->replays;
    if (!status) batcher->replays = replays;
    free_ops(unwanted, total);
    return status;
}
