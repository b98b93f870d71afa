/* The runs that have yet to get memory for temps, in program order. Each call takes logarithmic time. */
#pragma once

#include "core/base/tree.h"

#define WEIR__NOT_WAITING SIZE_MAX

typedef struct {
    weir__tree_node node;
    /* Its place in the order: by submission, where a child run comes before its parent. */
    uint64_t submission, serial;
    size_t depth;

    size_t bytes;                 /* in one block, with which the run can finish */
    size_t wanted;                /* the least with which a waiting step could go on, or WEIR__NOT_WAITING */
    size_t max_bytes, min_wanted; /* of its subtree */
} weir__reservation;

void weir__reservations_init(weir__tree *reservations);

/* After adding one, call weir__tree_update() for each change, and weir__tree_remove() at the end. */
void weir__reservations_add(weir__tree *reservations, weir__reservation *reservation);

/* The largest of them all, and of those before this one. Either may be 0. */
size_t weir__largest_reservation(const weir__tree *reservations);
size_t weir__largest_reservation_before(const weir__reservation *reservation);

bool weir__any_reservation_waits(const weir__tree *reservations);

/* The first that waits, and that either has no bytes reserved before it, or wants no more than leaves those
 * of `room`. It looks only at what comes after `previous`, unless that is NULL. Returns NULL if there is
 * none. */
weir__reservation *weir__next_to_serve(const weir__tree *reservations, const weir__reservation *previous,
                                       size_t room);
