/* Gives steps the edges that their accesses call for. */
#pragma once

#include "async/plan/tracker.h"

/* How a plan is ordered after earlier ones. */
typedef struct {
    weir__tracker *tracker; /* of all memory but temps */
    /* Called for each edge from another plan. It may change the flags, or set `*from` to NULL for no edge. It
     * returns false if host memory has run out. */
    bool (*on_edge)(weir__step **from, weir__step *to, unsigned *flags);
} weir__history;

/* With a NULL history the steps are ordered only among themselves. False if host memory has run out; then
 * some of them are in the history, and must still keep their places. */
bool weir__order(weir__plan *plan, weir__step_list *steps, const weir__history *history);
