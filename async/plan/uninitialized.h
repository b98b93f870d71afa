/* A temp starts with whatever another run left in the pool, so no step may read a byte of it before a step
 * has written it. Lowering checks that, in program order. Failures go to lowering->error.
 *
 * Some steps count as writing more than they may really write: a launch with a scalar slot, a replay of
 * launches, and an and_then. If the rest could be read, the temp gets `needs_zeros`; see zero_temps.h. */
#pragma once

#include "async/plan/lowering.h"

/* Refuses a new step that reads unwritten bytes of a temp, and notes what it writes. */
weir_status weir__check_temps(weir__lowering *lowering, const weir__step *step);

/* Call it at the end of a body. The body may not run, so what it wrote no longer counts. */
void weir__forget_body_writes(weir__lowering *lowering);

/* Frees what the checks kept. Call it after a failure too. */
void weir__end_temp_checks(weir__lowering *lowering);
