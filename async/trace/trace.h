/* A trace is a ring of spans. Those of the loop enter it as they end. A step on a stream gets a timing event
 * on each side, and enters it once the device has passed both. */
#pragma once

#include "async/sched/run.h"

#include <weir/trace.h>

typedef enum {
    WEIR__SPAN_SUBMIT,
    WEIR__SPAN_ISSUE,
    WEIR__SPAN_CALLBACK,
    WEIR__SPAN_HOST,
    WEIR__SPAN_DEVICE
} weir__span_kind;

typedef struct {
    uint64_t begin, end; /* by uv_hrtime() */
    uint64_t submission; /* 0 if it is not of one */
    uint16_t kind, track;
    char name[68], label[160];
} weir__span;

/* Each context has this many tracks. The first is the loop's, or unused. Then come the pool's streams, and
 * callers', of which the last takes all the rest. */
enum { WEIR__TRACKS = 64, WEIR__SPARE_TIMERS = 1024 };

typedef struct {
    cu_stream stream;
    char name[48];
    weir__ring timings; /* of steps that are on the device, oldest first */
    uint64_t last_end;
} weir__track_of_trace;

/* A trace's part for one context, since the driver compares events only within one. */
typedef struct {
    struct weir__trace *trace;
    const weir__site *site;
    weir__track_of_trace tracks[WEIR__TRACKS];
    size_t track_count, pool_tracks;
    cu_event base;
    uint64_t base_time; /* when the device passed it, by uv_hrtime() */
    bool base_passed;
    size_t spare_count;
    cu_event spare[WEIR__SPARE_TIMERS];
} weir__timers;

typedef struct weir__trace {
    weir_runtime *runtime;
    uint64_t origin;
    weir__span *spans;
    size_t capacity;
    uint64_t recorded; /* those that have been overwritten too */
    uint64_t untimed;  /* steps whose times could not be had */
    size_t timing_count, site_count;
    weir__timers sites[];
} weir__trace;

/* trace.c */
void weir__trace_free(weir__trace *trace);
void weir__span_name(weir__span *span, const weir__step *step);

static inline weir__span *weir__trace_next(weir__trace *trace) {
    return &trace->spans[trace->recorded++ % trace->capacity];
}

/* When a span of the loop begins; 0 if no trace is on, and then there is no span to end. */
static inline uint64_t weir__trace_begin(const weir_runtime *runtime) {
    return __builtin_expect(runtime->tracing, false) ? uv_hrtime() : 0;
}

/* `step` is that of a host span, and otherwise NULL. */
__attribute__((cold)) void weir__trace_end(weir_runtime *runtime, uint64_t begin, weir__span_kind kind,
                                           uint64_t submission, const weir__step *step);

/* trace_device.c */
weir_status weir__trace_open_tracks(weir__trace *trace, weir_error *error);
void weir__trace_close_tracks(weir__trace *trace);

/* Calls `enqueue` between two timing events. A failure to time the step does not fail it. */
typedef weir_status weir__enqueue_function(weir__step *step, weir__lane *lane, weir_error *error);
__attribute__((cold)) weir_status weir__trace_enqueue(weir__enqueue_function *enqueue, weir__step *step,
                                                      weir__lane *lane, weir_error *error);

/* Makes spans of the steps whose events the device has passed, for a part of one turn. */
__attribute__((cold)) void weir__trace_collect(weir__trace *trace);

/* The same for every step that has ended, however long that takes. */
void weir__trace_collect_all(weir__trace *trace);

/* trace_nvtx.c: these do nothing in a build without NVTX's header. */
void weir__nvtx_push(const weir__span *span);
void weir__nvtx_pop(void);
