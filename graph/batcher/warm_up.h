/* The shapes that a batcher with `build_at` has before its first request. */
#pragma once

#include "graph/batcher/state.h"

/* Both block, and are for set-up. A failure is left for the request that needs the shape to find. */

/* Prepares the shapes that the other batcher has run, which may be running on another thread. */
void weir__warm_up_like(weir_batcher *batcher, weir_batcher *other);

/* Prepares the shapes that requests are likely to need, if those are few. `largest` is a sample. */
void weir__warm_up(weir_batcher *batcher, const weir__batch_shape *largest);
