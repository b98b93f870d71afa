/* Getting a shape's op from the program, and checking it. It blocks, and one thread at a time may do it. */
#pragma once

#include "graph/batcher/state.h"

/* A shape that has yet to be built and that nothing lists, or NULL. */
weir__batch_shape *weir__shape_new(const weir_batcher *batcher, weir__batch_queue *queue, size_t bucket);

/* Whether the program says that requests cannot share it. */
bool weir__shape_mixes_rows(const weir_batcher *batcher, const weir__batch_shape *shape);

/* Sets what building sets, apart from `placed`. A failure is left in its `error` too. */
weir_status weir__shape_build(const weir_batcher *batcher, weir__batch_shape *shape);

/* Destroying its graphs can take milliseconds. Any thread. */
void weir__shape_free(weir__batch_shape *shape);
