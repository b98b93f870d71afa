/* Which shapes and graphs a batcher keeps, and making new ones off the loop. It has one job at a time and no
 * backlog: a call that finds it busy does nothing, and a later batch asks again. The batcher is woken when a
 * job ends. It belongs to the runtime's thread. */
#pragma once

#include "graph/batcher/state.h"

/* Lists a shape in its queue, and as the most recently used. */
void weir__keep_shape(weir_batcher *batcher, weir__batch_shape *shape);

/* Gives a listed shape the state that its build has earned. */
void weir__finish_shape(weir_batcher *batcher, weir__batch_shape *shape);

bool weir__has_room_for_graph(const weir_batcher *batcher, const weir__batch_shape *shape);
void weir__keep_graph(weir__batch_shape *shape, const weir__batch *batch, weir_device_op *replay);

/* For set-up: builds it on this thread. A failure is left for the request that needs the shape to find. */
void weir__build_shape_now(weir_batcher *batcher, weir__batch_queue *queue, size_t bucket);

/* Starts to build a shape that the queue lacks. It fails only if host memory or threads have run out. */
weir_status weir__want_shape(weir_batcher *batcher, weir__batch_queue *queue, size_t bucket,
                             weir_error *error);

/* Notes that the batch has been launched, and may start to freeze its shape. */
void weir__note_launch(weir__batch *batch);

/* Call it when a request has left. A queue that is now empty forgets its failures, and may be freed. */
void weir__tidy_queue(weir_batcher *batcher, weir__batch_queue *queue);
