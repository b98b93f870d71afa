/* Copying between the host memory that a replay's slots are bound to and its instance's staging. Any thread.
 */
#pragma once

#include "graph/replay/replay.h"

/* With WEIR__READ, copies what the graph reads into staging; with WEIR__WRITE, what it writes out of it.
 * `threads` is the pool that helps, or NULL. */
void weir__copy_staged_slots(const weir__replay *replay, unsigned mode, weir__thread_pool *threads);

/* A hint that the instance's staging for inputs will soon be written. The device has taken it out of the
 * cache. */
void weir__expect_inputs(const weir__instance *instance);
