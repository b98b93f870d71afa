/* Putting a built shape on the batches' memory, and freezing it there. A batch runs one shape at a time, so
 * all shapes share its pinned memory and its arena. These block, and one thread at a time may call them. */
#pragma once

#include "graph/batcher/state.h"

/* Gives each batch pinned memory for the shape, up to `max_bytes` in a slot. */
weir_status weir__shape_reserve(weir_batcher *batcher, const weir__batch_shape *shape, size_t max_bytes,
                                weir_error *error);

/* Sets each `placed` but its replay. A failure is left in the shape's `error` too. */
weir_status weir__shape_place(weir_batcher *batcher, weir__batch_shape *shape);

/* A new reference to a replay of the shape on this batch, or NULL. */
weir_device_op *weir__shape_freeze(weir__batch_shape *shape, weir__batch *batch, weir_error *error);
