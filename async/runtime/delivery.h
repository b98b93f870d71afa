/* The one place from which the program's callbacks and host functions are called. The runtime's state is
 * consistent at each call, so they may submit, cancel, release and close. */
#pragma once

#include "async/runtime/state.h"

/* Empties the completion queue, or stops once uv_hrtime() has passed `deadline`. Call it only within a turn.
 */
void weir__deliver(weir_runtime *runtime, uint64_t deadline);
