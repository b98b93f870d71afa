/* The runs that have yet to get memory for temps, in program order. Each call takes logarithmic time. */
#pragma once

#include "core/base/tree.h"

/* What some consecutive reservations come to. */
typedef struct {
    size_t largest, second_largest;
    size_t largest_started; /* among the runs that hold memory already */
    size_t to_finish; /* the most that such a run needs, together with the largest reservation before it */
} weir__reserved;

typedef struct {
    weir__tree_node node;
    /* Its place in the order: by submission, where a child run comes before its parent. */
    uint64_t submission, serial;
    size_t depth;

    size_t bytes; /* in one block, with which the run can finish */
    bool waiting; /* a step of the run waits for the pool */
    bool started; /* the run holds memory */

    /* Of its subtree. */
    weir__reserved total;
    size_t smallest_waiting; /* or SIZE_MAX */
} weir__reservation;

void weir__reservations_init(weir__tree *reservations);

/* After adding one, call weir__tree_update() for each change, and weir__tree_remove() at the end. */
void weir__reservations_add(weir__tree *reservations, weir__reservation *reservation);

/* Of them all, and of those before this one. */
weir__reserved weir__reserved_in_all(const weir__tree *reservations);
weir__reserved weir__reserved_before(const weir__reservation *reservation);

bool weir__any_reservation_waits(const weir__tree *reservations);

/* The first that waits, and that either has no bytes reserved before it, or would leave those
 * of `room`. It looks only at what comes after `previous`, unless that is NULL. Returns NULL if there is
 * none. */
weir__reservation *weir__next_to_serve(const weir__tree *reservations, const weir__reservation *previous,
                                       size_t room);
