/* How a run enters the scheduler, and its place among the other runs. */
#pragma once

#include "async/sched/run.h"

/* Before lowering: keeps every step on the context of the stream that the run will be pinned to. */
void weir__run_keep_to_context(weir__run *run, const weir_stream *stream);

/* After lowering: counts the run against the limit on steps, and pins it to the program's stream, or to the
 * one that the policy gives it. It may still be freed afterwards. */
weir_status weir__run_reserve(weir__run *run, weir_stream *stream, weir_error *error);

/* Orders a root run after the earlier ones, and begins it. From here on the completion queue says when to
 * free it. If host memory runs out it returns false; then the run is refused and stopped, but stays, since
 * some of its steps are in the order already. */
bool weir__run_admit(weir__run *run);

/* Makes the first steps of an ordered run ready. */
void weir__run_begin(weir__run *run);

/* Lets the runs that follow this one call back. It has called back, and has no dependencies left itself. */
void weir__run_release_dependents(weir__run *run);
