/* A replay's step: it takes an instance, gives it this replay's values, copies in, launches, and copies out.
 */
#pragma once

#include "graph/replay/replay.h"

/* For a replay that writes no host memory, and for one that does. */
extern const weir__step_kind weir__replay_step, weir__replay_to_host_step;
