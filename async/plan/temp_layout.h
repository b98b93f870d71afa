/* Where a plan's temps would lie in one block, if its steps ran one at a time in program order. The size of
 * that block is the plan's peak. */
#pragma once

#include "async/plan/plan.h"

/* Positions count the beginnings and the ends of steps in program order, within bodies too. */
typedef struct weir__temp_lifetime {
    weir__resource *temp;
    uint64_t first, last;
    uint64_t needed_at; /* where its first step outside any body begins */
    size_t offset;
} weir__temp_lifetime;

typedef struct {
    weir__temp_lifetime **by_last; /* in the plan's arena */
    size_t count, bytes;
    bool has_gaps;           /* it is larger than the temps that are alive at any one time */
    bool spans_continuation; /* some temp is alive during an and_then */
    bool shares_in_a_body;   /* a body needs less in this block than its temps add up to */
} weir__temp_layout;

/* Whether it is a temp for which its plan has yet to get memory. */
static inline bool weir__lacks_memory(const weir__resource *resource) {
    return resource->kind == WEIR__TEMP && !resource->address && resource->bytes && !resource->inherited &&
           !resource->placed_by_lead && resource->pending_accesses;
}

/* Lays out the temps of one context that lack memory and are not too large, and sets their `lifetime`. False
 * if host memory has run out; then the layout is unchanged. */
bool weir__lay_out_temps(weir__plan *plan, uint8_t context_index, weir__temp_layout *layout);
