/* Copying rows between requests and their batch's pinned memory, within the time of one turn. Where there is
 * much to copy, the runtime's copy threads help. They stop when the loop does, so between turns no thread
 * touches a request's memory. */
#pragma once

#include "graph/batcher/state.h"

/* The time that is left for copying. */
typedef struct {
    uint64_t deadline;
    size_t bytes; /* copied since the clock was read */
} weir__copy_budget;

typedef enum { WEIR__GATHER, WEIR__PAD, WEIR__SCATTER } weir__copy_direction;

/* For one turn. Give it the batch's `to_copy` in order, or the padding, until it returns false. */
typedef struct {
    weir__batch *batch;
    weir__copy_direction direction;
    weir__copy_budget *budget;
    bool wants_help;
    size_t copied_ahead; /* bytes past the batch's position that are done, which may be later requests' */
} weir__row_copier;

static inline bool weir__rows_need_threads(const weir__batch_shape *shape, weir__copy_direction direction,
                                           size_t rows) {
    size_t row_bytes = direction == WEIR__SCATTER ? shape->output_row_bytes : shape->input_row_bytes;
    return rows * row_bytes >= WEIR__MIN_PARALLEL_COPY;
}

/* `rows` is how many the batch has to copy in this direction, in all of its turns. */
static inline weir__row_copier weir__start_copying(weir__batch *batch, weir__copy_direction direction,
                                                   size_t rows, weir__copy_budget *budget) {
    return (weir__row_copier){batch, direction, budget,
                              weir__rows_need_threads(batch->shape, direction, rows), 0};
}

/* Goes on with these rows of the batch, in each slot. `request` is NULL for padding. Returns false if the
 * budget ran out first. */
bool weir__copy_rows(weir__row_copier *copier, const weir__batch_request *request, size_t first_row,
                     size_t rows);
