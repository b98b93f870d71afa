/* Hints to the host's cache. The steps and ops of a large run do not fit in it, and a walk along pointers
 * would wait for each in turn. A hint never faults, so its address need not be valid. */
#pragma once

#include "core/base/util.h"

/* gcc takes a function that only hints for one without effect, and drops calls that it has not inlined. */
#define WEIR__HINT __attribute__((always_inline)) static inline

enum { WEIR__CACHE_LINE = 64, WEIR__LOOKAHEAD_DISTANCE = 2048, WEIR__LOOKAHEAD_BYTES = 256 };

/* The bytes from `offset` past `base`. */
WEIR__HINT void weir__expect_bytes(const void *base, ptrdiff_t offset, size_t bytes) {
    uintptr_t first = (uintptr_t)base + (uintptr_t)offset;
    for (size_t i = 0; i < bytes; i += WEIR__CACHE_LINE) __builtin_prefetch(weir__pointer(first + i));
}

/* For a walk over an arena's pieces, in the order in which they were taken. */
WEIR__HINT void weir__expect_newer(const void *piece) {
    weir__expect_bytes(piece, WEIR__LOOKAHEAD_DISTANCE, WEIR__LOOKAHEAD_BYTES);
}

/* For a walk in the reverse order. */
WEIR__HINT void weir__expect_older(const void *piece) {
    weir__expect_bytes(piece, -WEIR__LOOKAHEAD_DISTANCE, WEIR__LOOKAHEAD_BYTES);
}
