/* Checking a new batcher's op, and taking the memory that its batches need. */
#pragma once

#include "graph/batcher/state.h"

/* It blocks. Unless the program has chosen how many batches are in flight, it may lower that. `error` is
 * clear, and not NULL. */
weir_status weir__batcher_set_up(weir_batcher *batcher, const weir_batcher_options *options,
                                 weir_error *error);
