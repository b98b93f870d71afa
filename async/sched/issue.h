/* Putting a ready step on a stream, with an event for each edge from another stream. An issued step has a
 * fence, and its successors can become ready. */
#pragma once

#include "async/sched/stream.h"

/* The stream's context is current. A failure fails the step. */
void weir__issue(weir__step *step, weir__sched_stream *stream);

/* Steps of one run, before the clock is read and the next run is served. */
enum { WEIR__STEPS_IN_A_ROW = 16 };

/* After a step has been issued: issues the plain chain of launches that follows it, up to `max_steps`, and
 * returns how many. They are launched back to back and accounted for afterwards, since a call of the driver
 * leaves all other code cold. The stream's context is current, and no trace or custom policy needs to see
 * each step. */
size_t weir__issue_chain(const weir__step *first, size_t max_steps);

/* For a step with no device work: if one fence covers all its predecessors, the step takes that fence as its
 * own, and this returns true. */
bool weir__issue_without_stream(weir__step *step);

/* For a ready step whose work the lead, which has just been issued, has put on its stream. */
void weir__issue_with(weir__step *step, const weir__step *lead);
