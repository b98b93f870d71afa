/* What the scheduler and the runtime tell a trace. async/trace/ implements it. While no trace is on, each
 * report costs one test of a flag. */
#pragma once

#include "async/sched/state.h"

typedef enum {
    WEIR__SPAN_SUBMIT,
    WEIR__SPAN_ISSUE,
    WEIR__SPAN_CALLBACK,
    WEIR__SPAN_HOST,
    WEIR__SPAN_DEVICE
} weir__span_kind;

typedef weir_status weir__enqueue_function(weir__step *step, weir__sched_stream *stream, weir_error *error);

typedef struct weir__tracer {
    /* Adds a span of the loop's thread that ends now. `step` is that of a host span, and otherwise NULL. */
    void (*add_span)(struct weir__tracer *tracer, uint64_t begin, weir__span_kind kind, uint64_t submission,
                     const weir__step *step);
    /* Calls `enqueue` between two timing events, and returns its result. */
    weir_status (*time_step)(struct weir__tracer *tracer, weir__enqueue_function *enqueue, weir__step *step,
                             weir__sched_stream *stream, weir_error *error);
    /* Reads the times of steps that the device has passed. It is called in each turn, also once stopped. */
    void (*collect)(struct weir__tracer *tracer);
    void (*destroy)(struct weir__tracer *tracer);
} weir__tracer;

/* Takes over the tracer, in place of the last one. */
static inline void weir__start_tracing(weir__scheduler *scheduler, weir__tracer *tracer) {
    if (scheduler->tracer) scheduler->tracer->destroy(scheduler->tracer);
    scheduler->tracer = tracer;
    scheduler->tracing = true;
}

static inline void weir__stop_tracing(weir__scheduler *scheduler) {
    scheduler->tracing = false;
}

/* The time at which a span begins; or 0 if no trace is on. */
static inline uint64_t weir__span_begin(const weir__scheduler *scheduler) {
    return __builtin_expect(scheduler->tracing, false) ? uv_hrtime() : 0;
}

/* It does nothing if `begin` is 0. */
static inline void weir__span_end(weir__scheduler *scheduler, uint64_t begin, weir__span_kind kind,
                                  uint64_t submission, const weir__step *step) {
    if (begin) scheduler->tracer->add_span(scheduler->tracer, begin, kind, submission, step);
}
