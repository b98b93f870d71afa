#include "graph/batcher/set_up.h"

#include "graph/batcher/builder.h"
#include "graph/batcher/graphs.h"
#include "graph/batcher/queue.h"
#include "graph/batcher/rows.h"
#include "graph/batcher/shape.h"
#include "graph/batcher/warm_up.h"

/* Getting pinned memory stalls launches, so set-up takes it. A maximum may be far above real use, though. */
enum { MAX_RESERVED_BATCH_BYTES = 64 << 20, MAX_RESERVED_REQUEST_BYTES = 8 << 20 }; /* in a slot */

/* Two batches at once would share the library's working memory. */
static void keep_one_batch(weir_batcher *batcher) {
    for (; batcher->batch_count > 1; batcher->batch_count--) {
        weir__batch *batch = &batcher->batches[batcher->batch_count - 1];
        weir__list_remove(&batch->link);
        free((void *)batch->pinned);
    }
}

static weir_status status_of(const weir__batch_shape *shape, weir_error *error) {
    if (!shape) return weir__no_memory(error);
    return shape->error.status ? weir__propagate(error, &shape->error, NULL) : WEIR_OK;
}

static weir_status freeze_on_each_batch(weir_batcher *batcher, weir__batch_shape *shape, weir_error *error) {
    if (weir__shape_place(batcher, shape)) return status_of(shape, error);
    for (weir__batch *batch = batcher->batches; batch < batcher->batches + batcher->batch_count; batch++) {
        weir_device_op *replay = weir__shape_freeze(shape, batch, error);
        if (!replay) return error->status;
        weir__keep_graph(shape, batch, replay);
    }
    return WEIR_OK;
}

/* The largest comes first, so that the others fit its memory. */
static weir_status freeze_buckets(weir_batcher *batcher, weir__batch_queue *queue, weir_error *error) {
    for (size_t bucket = batcher->bucket_count; bucket-- > 0;)
        if (freeze_on_each_batch(batcher, queue->shapes[bucket], error)) return error->status;
    /* Starting them later would hold the loop. The pool is the loop's, so a set-up with `build_at`, which any
     * thread may do, leaves them to the first large batch. */
    if (weir__rows_need_threads(queue->shapes[0], WEIR__GATHER, batcher->max_rows) ||
        weir__rows_need_threads(queue->shapes[0], WEIR__SCATTER, batcher->max_rows))
        weir__thread_pool_start_workers(weir__runtime_copy_threads(batcher->runtime));
    return WEIR_OK;
}

static weir_status freeze_all(weir_batcher *batcher, bool has_chosen_count, weir_error *error) {
    weir__batch_queue *queue = weir__queue_for(batcher, NULL);
    if (!queue) return weir__no_memory(error);
    for (size_t bucket = 0; bucket < batcher->bucket_count; bucket++) {
        weir__batch_shape *shape = weir__shape_new(batcher, queue, bucket);
        if (!shape) return weir__no_memory(error);
        weir__keep_shape(batcher, shape);
        if (weir__shape_build(batcher, shape)) return status_of(shape, error);
        weir__finish_shape(batcher, shape);
        if (shape->calls_libraries && !has_chosen_count) keep_one_batch(batcher);
        batcher->max_arena_bytes = WEIR__MAX(batcher->max_arena_bytes, shape->arena_bytes);
    }
    return freeze_buckets(batcher, queue, error);
}

/* From one shape to the other, an axis must stay as it is, or follow the batch or the padded dimension. */
static weir_status find_padded_axes(weir_batcher *batcher, size_t slot, const weir__batch_shape *small,
                                    const weir__batch_shape *large, weir_error *error) {
    const weir_tensor *a = &small->tensors[slot], *b = &large->tensors[slot];
    if (a->type != b->type || a->rank != b->rank)
        return WEIR__INVALID(error, "the type or the rank of '%s' changes with the sizes", a->name);
    for (uint32_t axis = batcher->batch_dimension == WEIR__NO_DIMENSION ? 0 : 1; axis < a->rank; axis++) {
        if (a->shape[axis] == b->shape[axis]) continue;
        if (batcher->padded_dimension == WEIR__NO_DIMENSION)
            return WEIR__INVALID(error, "'%s' cannot be batched, since its axis %u depends on %s", a->name,
                                 axis, batcher->dimensions[batcher->batch_dimension].name);
        if (a->shape[axis] != weir__padded_length(batcher, small->queue) ||
            b->shape[axis] != weir__padded_length(batcher, large->queue))
            return WEIR__INVALID(error, "'%s' cannot be padded, since its axis %u varies but is not %s",
                                 a->name, axis, batcher->dimensions[batcher->padded_dimension].name);
        batcher->slots[slot].padded_axes |= 1U << axis;
    }
    return WEIR_OK;
}

/* A shape that is only looked at, on a queue of its own: the largest, or one with the fewest rows and a short
 * length. NULL if host memory has run out. */
static weir__batch_shape *build_sample(const weir_batcher *batcher, bool is_small) {
    weir__batch_queue *queue = weir__calloc(1, sizeof *queue + batcher->dimension_count * sizeof(size_t));
    weir__batch_shape *shape =
        queue ? weir__shape_new(batcher, queue, is_small ? 0 : batcher->bucket_count - 1) : NULL;
    if (!shape) {
        free(queue);
        return NULL;
    }
    for (size_t i = 0; i < batcher->dimension_count; i++) {
        size_t max = batcher->dimensions[i].max;
        bool is_short = is_small && i == batcher->padded_dimension;
        queue->sizes[i] = is_short ? WEIR__MIN(max - 1, WEIR__MIN_PADDED_LENGTH) : max;
    }
    weir__shape_build(batcher, shape);
    return shape;
}

static void free_sample(weir__batch_shape *shape) {
    if (shape) free(shape->queue);
    weir__shape_free(shape);
}

static weir_status compare_with_small_shape(weir_batcher *batcher, const weir__batch_shape *large,
                                            weir_error *error) {
    if (batcher->padded_dimension == WEIR__NO_DIMENSION && batcher->bucket_count == 1) return WEIR_OK;
    weir__batch_shape *small = build_sample(batcher, true);
    weir_status status = status_of(small, error);
    for (size_t i = 0; !status && i < batcher->slot_count; i++)
        status = find_padded_axes(batcher, i, small, large, error);
    free_sample(small);
    return status;
}

/* Several maximums need not suit each other: a mask may be as long as the past and the new tokens together.
 */
static bool may_lack_largest_shape(const weir_batcher *batcher) {
    return weir__other_dimension_count(batcher) > 1 && batcher->padded_dimension == WEIR__NO_DIMENSION;
}

static weir_status prepare_for(weir_batcher *batcher, const weir__batch_shape *largest, bool has_chosen_count,
                               weir_error *error) {
    bool is_refused = largest && largest->op && weir_op_status(largest->op, NULL) == WEIR_ERR_INVALID;
    if (is_refused && may_lack_largest_shape(batcher)) return WEIR_OK;
    if (status_of(largest, error) || compare_with_small_shape(batcher, largest, error)) return error->status;
    if (largest->calls_libraries && !has_chosen_count) keep_one_batch(batcher);
    batcher->max_arena_bytes = largest->arena_bytes;
    batcher->shared_bytes = largest->buffer_bytes;
    bool has_batch = batcher->batch_dimension != WEIR__NO_DIMENSION;
    return weir__shape_reserve(batcher, largest,
                               has_batch ? MAX_RESERVED_BATCH_BYTES : MAX_RESERVED_REQUEST_BYTES, error);
}

weir_status weir__batcher_set_up(weir_batcher *batcher, const weir_batcher_options *options,
                                 weir_error *error) {
    bool has_chosen_count = options->max_in_flight != 0;
    if (!batcher->build_at) return freeze_all(batcher, has_chosen_count, error);
    weir__batch_shape *largest = build_sample(batcher, false);
    weir_status status = prepare_for(batcher, largest, has_chosen_count, error);
    if (!status && options->like) weir__warm_up_like(batcher, options->like);
    if (!status) weir__warm_up(batcher, largest);
    free_sample(largest);
    return status;
}
