/* A turn does whatever is due. Between turns the runtime polls, then sleeps a tick at a time, then blocks. */
#pragma once

#include "async/runtime/state.h"

#define WEIR__IDLE UINT64_MAX

void weir__poller_init(weir__poller *poller, int64_t poll_us);

/* Runs a turn, which calls the program. Returns the nanoseconds until the next is needed, unless a message
 * comes first: 0 to go on polling, or WEIR__IDLE if there is no work at all. */
uint64_t weir__take_turn(weir_runtime *runtime);

/* Whether nothing is pending, so that the runtime needs no handles on the loop. */
bool weir__runtime_is_idle(weir_runtime *runtime);
