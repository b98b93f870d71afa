/* The range tracker. It knows, for each range of bytes, the last step that wrote it and those that have read
 * it since, and from that says what a new access must follow. The steps of an op, the submissions to a
 * runtime and the nodes of a graph are all ordered by it.
 *
 * It is exact until one access meets more than WEIR__MAX_EXACT ranges or readers. Then it puts a join in
 * their place, which keeps the edges in proportion to the accesses at the price of some needless order. */
#pragma once

#include "async/plan/plan.h"

enum { WEIR__MAX_EXACT = 16 };

/* Starts as {0}. It does not keep plans alive, but their `serial` must stay readable until it is cleared. */
typedef struct {
    struct weir__segment *root;
    size_t count, count_after_sweep;
    /* Segments lie side by side and are used again, since many from malloc would be scattered. */
    weir__arena arena;
    struct weir__segment *spare; /* a list, through `next` */
} weir__tracker;

/* How the tracker reports. Both return false, or NULL, if host memory has run out. */
typedef struct weir__tracking {
    weir__step *step; /* the one that makes the access */
    bool (*edge)(struct weir__tracking *tracking, weir__step *from, weir__step *to, bool from_wrote);
    weir__step *(*join)(struct weir__tracking *tracking); /* a new step, just before `step` */
} weir__tracking;

/* Track all of a step's reads before its writes. After a failure, earlier accesses are still ordered. */
bool weir__track(weir__tracker *tracker, weir__range range, bool writes, weir__tracking *tracking);

/* Forgets steps whose plans are gone. It does so only when the tracker has doubled, so it costs constant time
 * overall. */
void weir__tracker_sweep(weir__tracker *tracker);

void weir__tracker_clear(weir__tracker *tracker);
