/* Starting and stopping a trace, and the loop's spans. */
#include "async/runtime/check.h"
#include "async/runtime/state.h"
#include "async/trace/device.h"
#include "core/base/options.h"

enum { DEFAULT_EVENTS = 1 << 16, MAX_EVENTS = 1 << 24 };

static void destroy(weir__tracer *tracer) {
    weir__trace *trace = weir__trace_of(tracer);
    weir__trace_close_tracks(trace);
    free(trace->spans);
    free(trace);
}

static void add_span(weir__tracer *tracer, uint64_t begin, weir__span_kind kind, uint64_t submission,
                     const weir__step *step) {
    weir__trace *trace = weir__trace_of(tracer);
    if (begin < trace->start_time) return; /* a callback has started another trace */
    weir__span *span = weir__trace_next(trace);
    *span = (weir__span){.begin = begin, .end = uv_hrtime(), .submission = submission, .kind = kind};
    if (step) weir__span_set_step(span, step);
}

static weir__trace *new_trace(const weir__scheduler *scheduler, size_t capacity, weir_error *error) {
    weir__trace *trace = weir__calloc(1, sizeof *trace + scheduler->contexts.count * sizeof *trace->contexts);
    if (trace) trace->spans = weir__calloc(capacity, sizeof *trace->spans);
    if (!trace || !trace->spans) {
        free(trace);
        weir__no_memory(error);
        return NULL;
    }
    trace->tracer = (weir__tracer){.add_span = add_span,
                                   .time_step = weir__trace_time_step,
                                   .collect = weir__trace_collect,
                                   .destroy = destroy};
    trace->scheduler = scheduler;
    trace->capacity = capacity;
    trace->start_time = uv_hrtime();
    if (!weir__trace_open_tracks(trace, error)) return trace;
    destroy(&trace->tracer);
    return NULL;
}

weir_status weir_trace_start(weir_runtime *runtime, const weir_trace_options *given, weir_error *error) {
    weir_trace_options options;
    weir_status status = weir__runtime_check(runtime, error);
    if (!status) status = WEIR__READ_OPTIONS(weir_trace_options, &options, given, error);
    if (status) return status;
    if (options.max_events > MAX_EVENTS)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%zu events are past the limit of %d", options.max_events,
                          MAX_EVENTS);
    weir__scheduler *scheduler = &runtime->scheduler;
    if (scheduler->tracing) return WEIR__FAIL(error, WEIR_ERR_BUSY, "a trace is on already");
    if (scheduler->scheduling)
        return WEIR__INVALID(error, "a trace cannot start while a step is being issued");

    weir_error cause = {0};
    weir__trace *trace =
        new_trace(scheduler, options.max_events ? options.max_events : DEFAULT_EVENTS, &cause);
    if (!trace) return weir__propagate(error, &cause, NULL);
    weir__start_tracing(scheduler, &trace->tracer);
    return WEIR_OK;
}

void weir_trace_stop(weir_runtime *runtime) {
    if (runtime) weir__stop_tracing(&runtime->scheduler);
}
