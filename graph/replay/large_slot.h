/* A large slot that is bound to plain host memory is given a temp for the replay, with the chunks of an eager
 * copy before and after it. The host's work on one chunk then overlaps the transfer of another. Where a temp
 * could make the replay fail or rebuild, the slot keeps the instance's staging. */
#pragma once

#include "graph/replay/replay.h"

/* Moves each such slot's location to a new temp, and adds the uploads. `*bound` gets the locations as they
 * were, or NULL if none has moved. Call it just before the replay's step is added. */
weir_status weir__upload_large_slots(weir__lowering *lowering, const weir__replay_op *op,
                                     weir__replay *replay, weir__access *locations,
                                     const weir__access **bound);

/* Adds the downloads, after that step. */
weir_status weir__download_large_slots(weir__lowering *lowering, const weir__replay_op *op,
                                       const weir__access *locations, const weir__access *bound);
