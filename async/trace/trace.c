/* Starting and stopping a trace, and the loop's spans. */
#include "async/trace/trace.h"

#include "core/base/text.h"

enum { DEFAULT_EVENTS = 1 << 16, MAX_EVENTS = 1 << 24 };

void weir__trace_free(weir__trace *trace) {
    if (!trace) return;
    weir__trace_close_tracks(trace);
    free(trace->spans);
    free(trace);
}

void weir__span_name(weir__span *span, const weir__step *step) {
    weir__copy_text(span->name, sizeof span->name, weir__step_name(step));
    weir__copy_text(span->label, sizeof span->label, step->label);
    span->submission = weir__root_of(step)->plan.serial;
}

void weir__trace_end(weir_runtime *runtime, uint64_t begin, weir__span_kind kind, uint64_t submission,
                     const weir__step *step) {
    weir__trace *trace = runtime->trace;
    if (begin < trace->origin) return; /* a callback has started another trace */
    weir__span *span = weir__trace_next(trace);
    *span = (weir__span){.begin = begin, .end = uv_hrtime(), .submission = submission, .kind = kind};
    if (step) weir__span_name(span, step);
}

static weir__trace *new_trace(weir_runtime *runtime, size_t capacity, weir_error *error) {
    weir__trace *trace = weir__calloc(1, sizeof *trace + runtime->contexts.count * sizeof *trace->sites);
    if (!trace || !(trace->spans = weir__calloc(capacity, sizeof *trace->spans))) {
        free(trace);
        weir__no_memory(error);
        return NULL;
    }
    trace->runtime = runtime;
    trace->capacity = capacity;
    trace->origin = uv_hrtime();
    if (!weir__trace_open_tracks(trace, error)) return trace;
    weir__trace_free(trace);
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
    if (runtime->tracing) return WEIR__FAIL(error, WEIR_ERR_BUSY, "a trace is on already");
    if (runtime->scheduling) return WEIR__INVALID(error, "a trace cannot start while a step is being issued");

    weir_error cause = {0};
    weir__trace *trace = new_trace(runtime, options.max_events ? options.max_events : DEFAULT_EVENTS, &cause);
    if (!trace) return weir__propagate(error, &cause, NULL);
    weir__trace_free(runtime->trace);
    runtime->trace = trace;
    runtime->tracing = true;
    return WEIR_OK;
}

void weir_trace_stop(weir_runtime *runtime) {
    if (runtime) runtime->tracing = false;
}
