/* Whether a group can run through a template. It needs the same launches, copies and fills in the same order,
 * none of them larger; temps that the template has in the same places; and no edge that the template's graph
 * does not imply. It may have fewer edges, as work of size 0 does. */
#pragma once

#include "graph/template/state.h"

/* Fills the template's `limits` and `ancestors`, from its compiled structure and the steps that that was made
 * from. False if host memory has run out. */
bool weir__find_limits(weir_template *made, const weir__step *first);

/* Words the obstacle of an outline that could not be made, or the lack of host memory. */
weir_status weir__refuse_outline(const weir__outline *outline, weir_status status, weir_error *error);

typedef struct {
    weir__resource **temps; /* by the template's numbers, in the plan's arena */
    /* Its edges are not implied, but they may be needless ones that the tracker has put in place of many. */
    bool must_run_eagerly;
} weir__match;

/* For the members of a lead, which the template's outline describes. A failure names the first difference. */
weir_status weir__match_template(const weir_template *through, const weir__step *lead, weir__match *match,
                                 weir_error *error);
