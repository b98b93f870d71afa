/* A large slot that is bound to plain host memory is given a temp for the replay, with the chunks of an eager
 * copy before and after it. The host's work on one chunk then overlaps the transfer of another. Where a temp
 * could make the replay fail or rebuild, the slot keeps the instance's staging. */
#pragma once

#include "graph/replay/replay.h"

typedef struct {
    weir__step *gate;          /* the step before the uploads, or NULL if no slot has a temp */
    const weir__access *bound; /* the slots' locations as they were bound */
} weir__large_slots;

/* Moves each such slot's location to a new temp, and adds the uploads. Call it just before the replay's step
 * is added. */
weir_status weir__upload_large_slots(weir__lowering *lowering, const weir__replay_op *op,
                                     weir__replay *replay, weir__access *locations, weir__large_slots *large);

/* Adds the downloads after that step, if there is a gate. */
weir_status weir__download_large_slots(weir__lowering *lowering, weir__step *step,
                                       const weir__large_slots *large);
