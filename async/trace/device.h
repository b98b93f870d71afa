/* The times of steps on the device. Every call belongs to the loop's thread. */
#pragma once

#include "async/trace/state.h"

/* Gives each context its tracks and its base event. Close them after a failure too. */
weir_status weir__trace_open_tracks(weir__trace *trace, weir_error *error);
void weir__trace_close_tracks(weir__trace *trace);

/* The tracer's `time_step`. A failure to time the step does not fail it. */
weir_status weir__trace_time_step(weir__tracer *tracer, weir__enqueue_function *enqueue, weir__step *step,
                                  weir__sched_stream *stream, weir_error *error);

/* The tracer's `collect`: makes spans of the steps whose events the device has passed, for part of a turn. */
void weir__trace_collect(weir__tracer *tracer);

/* The same for every step that has ended, however long that takes. */
void weir__trace_collect_all(weir__trace *trace);
