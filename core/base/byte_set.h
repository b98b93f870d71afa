/* A set of bytes, which are added and removed by regions. One thread at a time.
 *
 * It is a sorted sequence of bands. A band is solid, or else repeats one pattern of columns, so the cost of a
 * region does not depend on its rows. Regions of different pitches that share a band give it the period of
 * their least common multiple. Where that would cost more, a region is taken row by row. */
#pragma once

#include "core/base/region.h"
#include "core/base/tree.h"

/* Starts as {0}, and may be moved. */
typedef struct {
    weir__tree bands;
    const weir__tree_node *recent; /* of a band at the latest change, where searches start; or NULL */
    size_t band_count;             /* 0 if and only if the set is empty */
} weir__byte_set;

#define WEIR__ALL_BYTES ((weir__region){.width = UINT64_MAX, .rows = 1})

/* These return false if host memory has run out. Then only a part of the region may have changed. */
bool weir__byte_set_add(weir__byte_set *set, weir__region region);
bool weir__byte_set_remove(weir__byte_set *set, weir__region region);

/* Merges neighbouring bands that have the same pattern, so that a visit finds fewer and longer regions. */
void weir__byte_set_compact(weir__byte_set *set);

/* Leaves it empty. */
void weir__byte_set_free(weir__byte_set *set);

/* Returns false to stop the visit. It must not change the set. */
typedef bool weir__region_visitor(void *data, weir__region part);

/* Visits the bytes of the region that are in the set, or those that are not, in parts that do not overlap.
 * They return false if the visitor stopped them. */
bool weir__byte_set_visit_present(const weir__byte_set *set, weir__region region, weir__region_visitor *visit,
                                  void *data);
bool weir__byte_set_visit_absent(const weir__byte_set *set, weir__region region, weir__region_visitor *visit,
                                 void *data);

/* A visitor that adds each part to the set in `data`. */
bool weir__add_to_byte_set(void *data, weir__region part);

bool weir__byte_set_contains(const weir__byte_set *set, weir__region region);
bool weir__byte_set_overlaps(const weir__byte_set *set, weir__region region);
