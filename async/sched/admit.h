/* How a run enters the scheduler, and its place among the other runs. */
#pragma once

#include "async/plan/order.h"
#include "async/sched/run.h"

/* Takes over a root run that has been lowered: claims its buffers, orders it after the earlier runs, and
 * begins it. `stream` is the program's choice, or NULL. After a success the completion queue says when to
 * free the run. After a failure the caller must not touch it. */
weir_status weir__run_admit(weir__run *run, weir_stream *stream, weir_error *error);

/* Has each lead that lowering has made check its members. It first orders the steps among themselves alone,
 * so that a refusal leaves no trace in the runtime. Ordering them after earlier runs may add joins to a
 * group, which its lead has not seen. */
weir_status weir__run_check_groups(weir__run *run, weir_error *error);

/* Orders the plan as weir__order() does, and then links its groups. */
bool weir__run_order(weir__run *run, const weir__history *history);

/* Makes the first steps of an ordered run ready. */
void weir__run_begin(weir__run *run);

/* Lets the runs that follow this one call back. It has called back, and has no dependencies left itself. */
void weir__run_release_dependents(weir__run *run);
