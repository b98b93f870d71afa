/* An unsealed buffer is in flight for one owner at a time: an explicit stream, a runtime or a blocking call.
 * The owner claims it before the work, and unclaims it once the device has finished. These take a root buffer
 * that has memory, and are safe from any thread. */
#pragma once

#include "core/memory/buffer.h"
#include "core/memory/vector_clock.h"

/* An id that no other owner has had. It is never 0. */
uint64_t weir__new_owner_id(void);

/* Claims the buffer for `use`. With a clock, it may take the buffer over from a use that the clock covers.
 * Fails with WEIR_ERR_BUSY, or with WEIR_ERR_INVALID for a write to a sealed buffer. */
weir_status weir__try_claim(weir_buffer *root, weir__timestamp use, bool writes,
                            const weir__vector_clock *clock);

/* The same with no clock. If the buffer is busy, it reclaims and tries again, so hold no stream's lock. */
weir_status weir__claim(weir_buffer *root, uint64_t owner, bool writes);

/* Call it once for each claim that succeeded, with the same `writes`. */
void weir__unclaim(weir_buffer *root, bool writes);

/* For undoing a take-over when the submission is refused after all. */
weir__timestamp weir__last_use(weir_buffer *root);
void weir__restore_last_use(weir_buffer *root, weir__timestamp use);

/* Words a failure of a claim, or WEIR_ERR_DEPENDENCY for invalid bytes. Returns `status`. */
weir_status weir__claim_failure(weir_status status, const char *role, weir_error *error);
