/* From a fence that has passed to a step that has retired. A step retires once it has ended and its
 * predecessors have retired; it then frees what it held. A run whose last step retires goes to the completion
 * queue. */
#pragma once

#include "async/sched/state.h"

/* Reads the streams' counters, and returns whether any step has ended. */
bool weir__poll_streams(weir__scheduler *scheduler);

/* Reads them too, and retires what it can. Returns whether there was anything. */
bool weir__retire_finished(weir__scheduler *scheduler);

/* Retires only the steps that are known to have ended. */
void weir__retire_ended(weir__scheduler *scheduler);
