/* A set of bytes, as sorted ranges that neither overlap nor touch. Starts as {0}. */
#pragma once

#include <weir/base.h>

typedef struct {
    uint64_t begin, end;
} weir__range;

typedef struct {
    weir__range *ranges;
    size_t count, capacity;
} weir__range_set;

/* These return false, and change nothing, if host memory has run out. */
bool weir__range_set_add(weir__range_set *set, weir__range range);
bool weir__range_set_remove(weir__range_set *set, weir__range range);

/* Adds, or removes, `count` ranges like `first`, each `pitch` after the one before, in one pass. */
bool weir__range_set_change_rows(weir__range_set *set, weir__range first, uint64_t pitch, size_t count,
                                 bool add);

bool weir__range_set_contains(const weir__range_set *set, weir__range range);

/* The index of the first range that ends after `at`, or the count. */
size_t weir__range_set_find(const weir__range_set *set, uint64_t at);

bool weir__range_set_overlaps(const weir__range_set *set, weir__range range);
void weir__range_set_free(weir__range_set *set);

static inline bool weir__ranges_overlap(weir__range a, weir__range b) {
    return a.begin < b.end && b.begin < a.end && a.begin < a.end && b.begin < b.end;
}
