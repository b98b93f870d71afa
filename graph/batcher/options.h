/* Checking a batcher's options, and copying them. */
#pragma once

#include "graph/batcher/state.h"

/* Fills a new batcher, which can be freed after a failure too. `error` is clear, and not NULL. */
weir_status weir__batcher_take_options(weir_batcher *batcher, const weir_batcher_options *options,
                                       weir_error *error);
