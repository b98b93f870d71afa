/* Ranges of bytes, and regions: evenly spaced rows, as a 2D copy touches them. */
#pragma once

#include "core/base/util.h"

typedef struct {
    uint64_t begin, end;
} weir__range;

/* It is empty if it has no width or no rows. With several rows, the pitch is at least the width. */
typedef struct {
    uint64_t begin, width;
    uint64_t pitch, rows;
} weir__region;

enum { WEIR__MAX_CLIPPED = 3 };

/* The bytes of the region that lie in the range, in order: at most a part of a row, whole rows, and another
 * part of a row. Returns how many parts there are. None is empty. */
size_t weir__region_clip(weir__region region, weir__range range, weir__region parts[WEIR__MAX_CLIPPED]);

static inline bool weir__ranges_overlap(weir__range a, weir__range b) {
    return a.begin < b.end && b.begin < a.end && a.begin < a.end && b.begin < b.end;
}

static inline weir__region weir__region_of(weir__range range) {
    return (weir__region){.begin = range.begin, .width = range.end - range.begin, .rows = 1};
}

static inline bool weir__region_is_empty(weir__region region) {
    return !region.width || !region.rows;
}

static inline weir__range weir__region_row(weir__region region, uint64_t row) {
    uint64_t begin = region.begin + row * region.pitch;
    return (weir__range){begin, begin + region.width};
}

/* From its first byte to its last. It has rows. */
static inline weir__range weir__region_span(weir__region region) {
    return (weir__range){region.begin, weir__region_row(region, region.rows - 1).end};
}
