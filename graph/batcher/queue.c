#include "graph/batcher/queue.h"

#include <string.h>

size_t weir__pad_length(size_t length, size_t max) {
    size_t step = WEIR__MIN_PADDED_LENGTH;
    while (4 * step < length) step *= 2;
    return WEIR__MIN(weir__round_up(WEIR__MAX(length, 1), step), max);
}

static weir__batch_queue *add_queue(weir_batcher *batcher, const size_t *sizes, weir__link *chain) {
    size_t size_bytes = batcher->dimension_count * sizeof *sizes;
    weir__batch_queue *queue =
        weir__calloc(1, sizeof *queue + size_bytes + batcher->bucket_count * sizeof *queue->shapes);
    if (!queue) return NULL;
    memcpy(queue->sizes, sizes, size_bytes);
    queue->shapes = (weir__batch_shape **)(queue->sizes + batcher->dimension_count);
    for (size_t i = 0; i < WEIR__BATCHER_PRIORITIES; i++) weir__list_init(&queue->requests[i]);
    weir__list_init(&queue->in_waiting);
    weir__list_init(&queue->in_chain);
    weir__list_append(chain, &queue->in_chain);
    return queue;
}

static weir__batch_queue *find_queue(weir_batcher *batcher, const size_t *sizes, size_t own_rows) {
    uint64_t hash = own_rows;
    for (size_t i = 0; i < batcher->dimension_count; i++)
        hash = (hash + sizes[i]) * UINT64_C(0x9E3779B97F4A7C15);
    weir__link *chain = &batcher->chains[(hash >> 32) % WEIR__QUEUE_CHAINS];
    WEIR__FOR_EACH(queue, chain, weir__batch_queue, in_chain) {
        if (queue->own_rows == own_rows &&
            memcmp(queue->sizes, sizes, batcher->dimension_count * sizeof *sizes) == 0)
            return queue;
    }
    weir__batch_queue *added = add_queue(batcher, sizes, chain);
    if (added) added->own_rows = own_rows;
    return added;
}

weir__batch_queue *weir__queue_for(weir_batcher *batcher, const size_t *sizes) {
    size_t padded[WEIR__MAX_BATCH_DIMENSIONS];
    for (size_t i = 0; i < batcher->dimension_count; i++) {
        padded[i] = i == batcher->batch_dimension ? 0 : sizes[i];
        if (i == batcher->padded_dimension)
            padded[i] = weir__pad_length(sizes[i], batcher->dimensions[i].max);
    }
    return find_queue(batcher, padded, 0);
}

weir__batch_queue *weir__queue_for_alone(weir_batcher *batcher, const weir__batch_queue *shared,
                                         size_t rows) {
    return find_queue(batcher, shared->sizes, rows);
}

void weir__queue_free_if_unused(weir__batch_queue *queue) {
    if (queue->rows || queue->shape_count) return;
    weir__list_remove(&queue->in_chain);
    free(queue);
}

/* Counts the request, and returns the list that it belongs in. */
static weir__link *enter(weir__batch_request *request) {
    weir__batch_queue *queue = request->queue;
    if (!queue->rows) weir__list_append(&request->batcher->waiting, &queue->in_waiting);
    queue->rows += request->rows;
    request->batch = NULL;
    weir__batcher_count(request->batcher, WEIR_BATCHER_QUEUED, 1);
    return &queue->requests[weir__priority_of(request)];
}

void weir__queue_append(weir__batch_request *request) {
    weir__list_append(enter(request), &request->link);
}

void weir__queue_prepend(weir__batch_request *request) {
    weir__list_prepend(enter(request), &request->link);
}

void weir__queue_remove(weir__batch_request *request) {
    weir__batch_queue *queue = request->queue;
    weir__list_remove(&request->link);
    queue->rows -= request->rows;
    if (!queue->rows) weir__list_remove(&queue->in_waiting);
    weir__batcher_count(request->batcher, WEIR_BATCHER_QUEUED, -1);
}

static weir__batch_request *first_of(const weir__batch_queue *queue, weir_priority priority) {
    return WEIR__FIRST(&queue->requests[priority], weir__batch_request, link);
}

weir__batch_request *weir__queue_first(const weir__batch_queue *queue) {
    weir__batch_request *high = first_of(queue, WEIR_PRIORITY_HIGH);
    return high ? high : first_of(queue, WEIR_PRIORITY_NORMAL);
}

uint64_t weir__queue_oldest(const weir__batch_queue *queue) {
    const weir__batch_request *high = first_of(queue, WEIR_PRIORITY_HIGH);
    const weir__batch_request *normal = first_of(queue, WEIR_PRIORITY_NORMAL);
    return WEIR__MIN(high ? high->submitted_at : UINT64_MAX, normal ? normal->submitted_at : UINT64_MAX);
}
