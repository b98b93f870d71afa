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

typedef struct {
    const size_t *sizes; /* by dimension; the batch is ignored */
    size_t rows;
    size_t graph_count; /* how many batches to freeze it for, while there is room */
    bool is_inherited;  /* from another batcher */
} weir__wanted_shape;

/* For set-up: builds and freezes on this thread. A failure is left for the request that needs the shape to
 * find. It evicts nothing, and returns false if there is no room for the shape. */
bool weir__prepare_shape(weir_batcher *batcher, const weir__wanted_shape *wanted);

/* Starts to build a shape that the queue lacks. It fails only if host memory or threads have run out. */
weir_status weir__want_shape(weir_batcher *batcher, weir__batch_queue *queue, size_t bucket,
                             weir_error *error);

/* Notes that the batch has been launched, and may start to freeze its shape. */
void weir__note_launch(weir__batch *batch);

/* Call it when a request has left. A queue that is now empty forgets its failures, and may be freed. */
void weir__tidy_queue(weir_batcher *batcher, weir__batch_queue *queue);
