/* Which shapes and graphs a batcher keeps, and making new ones off the loop. It has one job at a time and no
 * backlog: a call that finds it busy does nothing, and a later batch asks again. The batcher is woken when a
 * job ends. It belongs to the runtime's thread. */
#pragma once

#include "graph/batcher/state.h"

/* Lists a shape in its queue, and as the most recently used. */
void weir__keep_shape(weir_batcher *batcher, weir__batch_shape *shape);

/* Gives a listed shape the state that its build has earned. */
void weir__finish_shape(weir_batcher *batcher, weir__batch_shape *shape);

/* What one of its graphs counts towards max_graph_bytes. */
size_t weir__graph_bytes(const weir__batch_shape *shape);

bool weir__has_room_for_graph(const weir_batcher *batcher, const weir__batch_shape *shape);
void weir__keep_graph(weir__batch_shape *shape, const weir__batch *batch, weir_device_op *replay);

/* For set-up: builds the shape on this thread, and freezes it for this many batches while there is room. A
 * failure is left for the request that needs the shape to find. */
void weir__prepare_shape(weir_batcher *batcher, const size_t *sizes, size_t rows, size_t graph_count);

/* Starts to build a shape that the queue lacks. It fails only if host memory or threads have run out. */
weir_status weir__want_shape(weir_batcher *batcher, weir__batch_queue *queue, size_t bucket,
                             weir_error *error);

/* Notes that the batch has been launched, and may start to freeze its shape. */
void weir__note_launch(weir__batch *batch);

/* Call it when a request has left. A queue that is now empty forgets its failures, and may be freed. */
void weir__tidy_queue(weir_batcher *batcher, weir__batch_queue *queue);
