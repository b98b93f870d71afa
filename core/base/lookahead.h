/* Hints to the host's cache, for walks along pointers over more than it holds. */
#pragma once

#include "core/base/util.h"

/* gcc takes a function that only hints for one without effect, and drops calls that it has not inlined. */
#define WEIR__HINT __attribute__((always_inline)) static inline

/* Fewer ops or steps than this stay in the cache, and hints would only cost time. */
enum { WEIR__MIN_COUNT_TO_HINT = 4096 };

enum { WEIR__CACHE_LINE = 64 };

/* The bytes from `offset` past `base` will soon be read. A hint never faults, so they need not exist. */
WEIR__HINT void weir__expect_bytes(const void *base, ptrdiff_t offset, size_t bytes) {
    uintptr_t first = (uintptr_t)base + (uintptr_t)offset;
    for (size_t i = 0; i < bytes; i += WEIR__CACHE_LINE) __builtin_prefetch(weir__pointer(first + i));
}

/* For a walk along a list whose items mostly lie evenly spaced, as in an arena. `next` may be NULL. */
WEIR__HINT void weir__expect_later_item(const void *item, const void *next, size_t bytes) {
    enum { AHEAD = 24 };
    uintptr_t stride = (uintptr_t)next - (uintptr_t)item;
    if (next) weir__expect_bytes(item, (ptrdiff_t)(AHEAD * stride), bytes);
}

/* These bytes will soon be written. Without the attribute, x86 would fetch them only for reading. */
#ifdef __x86_64__
__attribute__((target("prfchw")))
#endif
static inline void
weir__expect_writes(void *base, size_t bytes) {
    for (size_t i = 0; i < bytes; i += WEIR__CACHE_LINE) __builtin_prefetch((char *)base + i, 1);
    __asm__ volatile(""); /* or gcc would drop the call, as above */
}
