/* The shapes that a batcher builds before its first request. */
#pragma once

#include "graph/batcher/state.h"

/* It blocks. Unless the program has chosen how many batches are in flight, it may lower that. `error` is
 * clear, and not NULL. */
weir_status weir__batcher_set_up(weir_batcher *batcher, bool has_chosen_count, weir_error *error);
