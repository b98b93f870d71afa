#include "graph/batcher/shape.h"

#include "graph/compile/compile.h"

#include <string.h>

typedef struct weir__slot_use slot_use;

weir__batch_shape *weir__shape_new(const weir_batcher *batcher, weir__batch_queue *queue, size_t bucket) {
    weir__batch_shape *shape = weir__calloc(1, sizeof *shape + batcher->batch_count * sizeof *shape->placed);
    if (!shape) return NULL;
    shape->queue = queue;
    shape->bucket = bucket;
    shape->rows = queue->own_rows ? queue->own_rows : batcher->buckets[bucket];
    weir__list_init(&shape->by_use);
    return shape;
}

void weir__shape_free(weir__batch_shape *shape) {
    if (!shape) return;
    for (size_t i = 0; i < shape->placed_count; i++) {
        weir_unref(shape->placed[i].replay);
        weir_unref(shape->placed[i].op);
        free((void *)shape->placed[i].pinned);
    }
    weir_unref(shape->op);
    free(shape->tensors);
    free(shape->uses);
    free(shape);
}

static void find_sizes(const weir_batcher *batcher, const weir__batch_shape *shape, size_t *sizes) {
    for (size_t i = 0; i < batcher->dimension_count; i++)
        sizes[i] = i == batcher->batch_dimension ? shape->rows : shape->queue->sizes[i];
}

bool weir__shape_mixes_rows(const weir_batcher *batcher, const weir__batch_shape *shape) {
    if (!batcher->may_batch || shape->rows == 1 || shape->queue->own_rows) return false;
    size_t sizes[WEIR__MAX_BATCH_DIMENSIONS];
    find_sizes(batcher, shape, sizes);
    return !batcher->may_batch(batcher->data, sizes);
}

static weir_device_op *call_program(const weir_batcher *batcher, weir__batch_shape *shape, size_t rows) {
    if (batcher->build_at) {
        size_t sizes[WEIR__MAX_BATCH_DIMENSIONS];
        find_sizes(batcher, shape, sizes);
        return batcher->build_at(batcher->data, sizes, shape->tensors);
    }
    for (size_t i = 0; i < batcher->slot_count; i++)
        shape->tensors[i] =
            (weir_tensor){.type = WEIR_U8, .rank = 2, .shape = {rows, batcher->slots[i].row_bytes}};
    return batcher->build(batcher->data, rows);
}

static weir_status check_axes(const weir_batcher *batcher, const weir__batch_shape *shape, size_t slot,
                              weir_error *error) {
    const weir_tensor *tensor = &shape->tensors[slot];
    size_t rows = shape->rows, length = weir__padded_length(batcher, shape->queue);
    if (batcher->batch_dimension != WEIR__NO_DIMENSION && (!tensor->rank || tensor->shape[0] != rows))
        return WEIR__INVALID(error, "'%s' cannot be batched, since its first axis is not %s", tensor->name,
                             batcher->dimensions[batcher->batch_dimension].name);
    for (uint32_t axis = 0; axis < WEIR_MAX_RANK; axis++)
        if (batcher->slots[slot].padded_axes >> axis & 1 &&
            (axis >= tensor->rank || tensor->shape[axis] != length))
            return WEIR__INVALID(error, "'%s' cannot be padded, since its axis %u is not always %s",
                                 tensor->name, axis, batcher->dimensions[batcher->padded_dimension].name);
    return WEIR_OK;
}

static weir_status measure_slot(const weir_batcher *batcher, weir__batch_shape *shape, size_t slot,
                                weir_error *error) {
    weir_tensor *tensor = &shape->tensors[slot];
    tensor->name = batcher->slots[slot].name;
    size_t element_bytes = weir_type_size(tensor->type), bytes = element_bytes;
    if (!bytes || tensor->rank > WEIR_MAX_RANK)
        return WEIR__INVALID(error, "the tensor for '%s' needs a type, and a rank of at most %d",
                             tensor->name, WEIR_MAX_RANK);
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        if (__builtin_mul_overflow(bytes, tensor->shape[axis], &bytes))
            return WEIR__FAIL(error, WEIR_ERR_LIMIT, "'%s' is more bytes than memory can have", tensor->name);
    tensor->count = bytes / element_bytes;
    size_t row_bytes = bytes / shape->rows;
    shape->uses[slot].row_bytes = row_bytes;
    if (slot < batcher->input_count)
        shape->input_row_bytes += row_bytes;
    else
        shape->output_row_bytes += row_bytes;
    return check_axes(batcher, shape, slot, error);
}

static bool is_slot(const weir__resource *resource, const char *name) {
    return resource->kind == WEIR__SLOT && resource->buffer && strcmp(resource->name, name) == 0;
}

static weir_status find_use(const weir_batcher *batcher, const weir__plan *plan, size_t slot, size_t rows,
                            slot_use *use, weir_error *error) {
    const char *name = batcher->slots[slot].name;
    bool is_input = slot < batcher->input_count;
    const weir__resource *found = plan->resources;
    while (found && !is_slot(found, name)) found = found->next;
    /* An exported model may declare an input that it never reads. */
    if (!found && batcher->build_at && (is_input || !use->row_bytes)) return WEIR_OK;
    if (!found) return WEIR__INVALID(error, "the op for %zu rows has no slot '%s'", rows, name);
    if (found->bytes != rows * use->row_bytes)
        return WEIR__INVALID(error, "slot '%s' has %zu bytes in the op for %zu rows, but a row has %zu", name,
                             found->bytes, rows, use->row_bytes);
    if (is_input && found->written)
        return WEIR__INVALID(error, "the op for %zu rows writes its input '%s'", rows, name);
    use->type = found->type;
    use->by_kernels = found->device_only;
    return WEIR_OK;
}

static weir_status find_uses(const weir_batcher *batcher, weir__batch_shape *shape, weir_error *error) {
    weir__plan *plan = weir__runtime_plan(batcher->runtime, WEIR__FOR_FREEZE, shape->op, error);
    if (!plan) return error->status;
    weir_status status = WEIR_OK;
    for (size_t i = 0; !status && i < batcher->slot_count; i++)
        status = find_use(batcher, plan, i, shape->rows, &shape->uses[i], error);
    weir__plan_free(plan);
    return status;
}

/* Consumes the op. Kernels get a temp, since each of their reads of pinned memory would cross the bus. */
static weir_device_op *through_temp(weir_device_op *op, const char *name, weir_type type, size_t bytes,
                                    bool is_input) {
    size_t count = bytes / weir_type_size(type);
    WEIR_AUTO weir_buffer *temp = weir_temp(type, count), *slot = weir_slot(name, type, count);
    if (!temp || !slot) {
        weir_unref(op);
        return weir__op_no_memory();
    }
    op = WEIR_BIND(op, weir_bind_buffer(name, temp));
    if (is_input) return WEIR_ALL(weir_op_copy(temp, slot), op);
    return WEIR_ALL(op, weir_op_label(weir_op_copy(slot, temp), name));
}

/* Any byte of an output that the op reads, or does not write, would hold an earlier batch's data. */
static weir_status check_outputs(const weir_batcher *batcher, const weir__batch_shape *shape,
                                 const weir__footprint *footprint, weir_error *error) {
    size_t rows = shape->rows;
    for (size_t i = batcher->input_count; i < batcher->slot_count; i++) {
        const char *name = batcher->slots[i].name;
        size_t bytes = rows * shape->uses[i].row_bytes;
        const weir__operand *operand = footprint->operands, *end = operand + footprint->slot_count;
        while (operand < end && !is_slot(operand->resource, name)) operand++;
        if (bytes && (operand == end || operand->bytes_read || operand->bytes_written != bytes))
            return WEIR__INVALID(error,
                                 "the op for %zu rows must write all of its output '%s', and before it reads "
                                 "any: fill it first",
                                 rows, name);
    }
    return WEIR_OK;
}

/* Finds what a freeze would, with no graph of the driver's. */
static weir_status compile(const weir_batcher *batcher, weir__batch_shape *shape, weir_error *error) {
    weir__plan *plan = weir__runtime_plan(batcher->runtime, WEIR__FOR_FREEZE, shape->op, error);
    if (!plan) return error->status;
    weir__dag dag = {0};
    weir__footprint footprint = {0};
    if (!weir__compile(plan, WEIR_PASS_ALL, &dag, &footprint, error))
        check_outputs(batcher, shape, &footprint, error);
    for (const weir__resource *held = plan->buffers; held; held = held->next_buffer)
        shape->buffer_bytes += held->bytes;
    shape->node_count = dag.count;
    shape->arena_bytes = dag.arena_bytes;
    shape->calls_libraries = dag.captures;
    weir__footprint_free(&footprint);
    weir__dag_free(&dag);
    weir__plan_free(plan);
    return error->status;
}

weir_status weir__shape_build(const weir_batcher *batcher, weir__batch_shape *shape) {
    weir_error *error = &shape->error;
    size_t rows = shape->rows;
    shape->tensors = weir__calloc(batcher->slot_count, sizeof *shape->tensors);
    shape->uses = weir__calloc(batcher->slot_count, sizeof *shape->uses);
    if (!shape->tensors || !shape->uses) return weir__no_memory(error);
    shape->op = call_program(batcher, shape, rows);
    if (weir_op_status(shape->op, error)) return error->status;
    for (size_t i = 0; i < batcher->slot_count; i++)
        if (measure_slot(batcher, shape, i, error)) return error->status;
    if (find_uses(batcher, shape, error)) return error->status;
    for (size_t i = 0; i < batcher->slot_count; i++) {
        const slot_use *use = &shape->uses[i];
        if (use->by_kernels)
            shape->op = through_temp(shape->op, batcher->slots[i].name, use->type, rows * use->row_bytes,
                                     i < batcher->input_count);
    }
    if (weir_op_status(shape->op, error)) return error->status;
    return compile(batcher, shape, error);
}
