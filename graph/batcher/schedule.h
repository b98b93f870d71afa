/* Deciding which queue becomes a batch, and when. It belongs to the runtime's thread. */
#pragma once

#include "graph/batcher/state.h"

/* Sets up the timer from which the batcher runs. */
void weir__batcher_init_timer(weir_batcher *batcher);
