/* An unsealed buffer is in flight for one owner at a time: an explicit stream, a runtime or a blocking call.
 * These take a root buffer that has memory, and are safe from any thread. */
#pragma once

#include "core/memory/buffer.h"

enum { WEIR__CLOCK_ENTRIES = 32 };

/* How far into other streams a stream is known to come after. */
typedef struct {
    size_t count;
    struct weir__tick {
        uint64_t owner, sequence;
    } ticks[WEIR__CLOCK_ENTRIES];
} weir__clock;

/* A full clock forgets its oldest entry, which can only turn a legal use into WEIR_ERR_BUSY. */
void weir__clock_advance(weir__clock *clock, struct weir__tick tick);

/* Claims the buffer for `use`. With a clock, it may take over from uses that the clock covers.
 * WEIR_ERR_BUSY, or WEIR_ERR_INVALID for a write to a sealed buffer. */
weir_status weir__try_claim(weir_buffer *root, struct weir__tick use, bool writes, const weir__clock *clock);

/* The same, after letting explicit streams drop what they have finished with. Hold no stream's lock. */
weir_status weir__claim(weir_buffer *root, uint64_t owner, bool writes);

void weir__unclaim(weir_buffer *root, bool writes);

/* For undoing a take-over that nothing came of. */
struct weir__tick weir__last_use(weir_buffer *root);
void weir__restore_last_use(weir_buffer *root, struct weir__tick use);

/* Words a failure of the above, or WEIR_ERR_DEPENDENCY. */
weir_status weir__claim_failure(weir_status status, const char *role, weir_error *error);

static inline bool weir__any_invalid(const weir_buffer *root) {
    return atomic_load_explicit(&root->usage.any_invalid, memory_order_acquire);
}

bool weir__is_valid(weir_buffer *root, weir__range range);
/* Marks `count` ranges like `first`, each `pitch` after the one before. False if host memory has run out,
 * which leaves at least them invalid. */
bool weir__set_validity(weir_buffer *root, weir__range first, uint64_t pitch, size_t count, bool valid);

static inline bool weir__validate(weir_buffer *root, weir__range range) {
    return weir__set_validity(root, range, 0, 1, true);
}
