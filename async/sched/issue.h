/* Putting a ready step on a stream, with an event for each edge from another stream. An issued step has a
 * fence, and its successors can become ready. */
#pragma once

#include "async/sched/stream.h"

/* The stream's context is current. A failure fails the step. */
void weir__issue(weir__step *step, weir__sched_stream *stream);

/* For a step with no device work: if one fence covers all its predecessors, the step takes that fence as its
 * own, and this returns true. */
bool weir__issue_without_stream(weir__step *step);

/* For a ready step whose work the lead, which has just been issued, has put on its stream. */
void weir__issue_with(weir__step *step, const weir__step *lead);
