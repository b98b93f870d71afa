/* What a replay really reads and writes, given the counts of its launches. */
#pragma once

#include "graph/replay/replay.h"

/* A replay's `visit_effects`. */
bool weir__visit_replay_effects(const weir__step *step, weir__effect_visitor *visit, void *data);
