/* A trace is a ring of spans. Those of the loop enter it as they end. A step on a stream gets a timing event
 * on each side, and enters it once the device has passed both. */
#pragma once

#include "async/sched/run.h"
#include "async/sched/tracer.h"

#include "core/base/text.h"

#include <weir/trace.h>

typedef struct {
    uint64_t begin, end; /* by uv_hrtime() */
    uint64_t submission; /* 0 if it is not of one */
    uint16_t kind, track;
    char name[68], label[160];
} weir__span;

/* Each context has this many tracks. The first is the loop's, or unused. Then come the pools' streams, and
 * then the program's, of which the last takes all the rest. */
enum { WEIR__TRACKS = 64, WEIR__SPARE_TIMING_EVENTS = 1024 };

typedef struct {
    cu_stream stream;
    char name[48];
    weir__ring timings; /* of steps that are on the device, oldest first */
    uint64_t last_end;
} weir__trace_track;

/* A trace's part for one context, since the driver compares events only within one. */
typedef struct {
    struct weir__trace *trace;
    const weir__sched_context *state;
    weir__trace_track tracks[WEIR__TRACKS];
    size_t track_count, pool_tracks;
    cu_event base;
    uint64_t base_time; /* when the device passed it, by uv_hrtime() */
    bool base_passed;
    size_t spare_count;
    cu_event spare[WEIR__SPARE_TIMING_EVENTS];
} weir__context_trace;

typedef struct weir__trace {
    weir__tracer tracer;
    const weir__scheduler *scheduler;
    uint64_t start_time;
    weir__span *spans;
    size_t capacity;
    uint64_t recorded; /* those that have been overwritten too */
    uint64_t untimed;  /* steps whose times could not be had */
    size_t timing_count, context_count;
    weir__context_trace contexts[];
} weir__trace;

static inline void weir__span_set_step(weir__span *span, const weir__step *step) {
    weir__copy_text(span->name, sizeof span->name, weir__step_name(step));
    weir__copy_text(span->label, sizeof span->label, step->label);
    span->submission = weir__root_of(step)->plan.serial;
}

static inline weir__trace *weir__trace_of(weir__tracer *tracer) {
    return WEIR__CONTAINER(tracer, weir__trace, tracer);
}

/* Room for one more span, over the oldest if the ring is full. */
static inline weir__span *weir__trace_next(weir__trace *trace) {
    return &trace->spans[trace->recorded++ % trace->capacity];
}
