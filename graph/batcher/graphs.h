/* A batcher's graphs: one for each bucket of each batch. */
#pragma once

#include "graph/batcher/state.h"

/* Gives the batches their memory and their graphs. It blocks. `error` is clear, and not NULL. */
weir_status weir__batcher_freeze(weir_batcher *batcher, const weir_batcher_options *options,
                                 weir_error *error);
