/* Taking requests, and deciding when they become a batch. It belongs to the runtime's thread. */
#pragma once

#include "graph/batcher/state.h"

/* Sets up the queues, and the timer from which the batcher runs. */
void weir__batcher_queue_init(weir_batcher *batcher);
