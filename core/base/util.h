/* Small macros and functions that have no state. */
#pragma once

#include <weir/base.h>

#include <stdatomic.h>

#define WEIR__MIN(a, b) ((a) < (b) ? (a) : (b))
#define WEIR__MAX(a, b) ((a) > (b) ? (a) : (b))
#define WEIR__LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* The struct that has `pointer` as its `member`. */
#define WEIR__CONTAINER(pointer, type, member) ((type *)weir__container(pointer, offsetof(type, member)))

/* Exports an internal function from libweir for libweir-pipeline, which would otherwise need its own copy.
 * Its symbol version is private, and changes with each release. */
#define WEIR__FOR_PIPELINE __attribute__((visibility("default")))

static inline void *weir__container(const void *member, size_t offset) {
    return (char *)member - offset;
}

static inline size_t weir__round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* For a counter that any thread may read but only one writes, which needs no locked instruction. A `more`
 * that is negative has wrapped. */
static inline void weir__count_up(_Atomic uint64_t *counter, uint64_t more) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + more,
                          memory_order_relaxed);
}

/* The host and the device share one address space. */
static inline void *weir__pointer(uint64_t address) {
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}
