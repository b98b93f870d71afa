/* A plan that is to run claims its unsealed buffers, so that no other owner can race with it. */
#pragma once

#include "async/plan/plan.h"

/* Claims them for the plan's runtime. A buffer that is in flight on an explicit stream is taken over if the
 * plan first waits for an event that covers that use. Call it before ordering, since it may add accesses.
 * After a failure, call weir__plan_unclaim(). */
weir_status weir__plan_claim(weir__plan *plan, weir_error *error);

/* For a child run: claims the buffers that were made since weir__buffers_created() was `first_new_buffer`,
 * under an id of their own so that a submission cannot race with it. It marks the others as inherited. */
weir_status weir__plan_claim_new_buffers(weir__plan *plan, uint64_t first_new_buffer, weir_error *error);

/* Drops whatever claims the plan has. */
void weir__plan_unclaim(weir__plan *plan);
