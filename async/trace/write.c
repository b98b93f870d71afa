/* A trace as a file in Chrome's JSON format. Only one event at a time is ever in memory as JSON. */
#include "async/runtime/check.h"
#include "async/runtime/state.h"
#include "async/trace/device.h"
#include "core/base/output_file.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

enum { PROCESS = 1 };

static const char *const categories[] = {[WEIR__SPAN_SUBMIT] = "submit",
                                         [WEIR__SPAN_ISSUE] = "issue",
                                         [WEIR__SPAN_CALLBACK] = "callback",
                                         [WEIR__SPAN_HOST] = "host",
                                         [WEIR__SPAN_DEVICE] = "device"};

/* Consumes the value. False, with errno set, if it is NULL or cannot be written. */
static bool put(FILE *file, const char *before, json_t *value) {
    errno = ENOMEM;
    bool written =
        value && fputs(before, file) >= 0 && !json_dumpf(value, file, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(value);
    return written;
}

static json_t *metadata(const char *what, int track, json_t *arguments) {
    return json_pack("{ss ss si si so}", "ph", "M", "name", what, "pid", PROCESS, "tid", track + 1, "args",
                     arguments);
}

static json_t *span_arguments(const weir__span *span) {
    if (!span->submission) return json_object();
    return json_pack("{sI ss*}", "submission", (json_int_t)span->submission, "label",
                     *span->label ? span->label : NULL);
}

static json_t *span_event(const weir__trace *trace, const weir__span *span) {
    const char *category = categories[span->kind];
    json_t *title =
        json_sprintf("%s%s%s", span->label, *span->label ? ": " : "", *span->name ? span->name : category);
    return json_pack("{ss so ss si si sf sf so}", "ph", "X", "name", title, "cat", category, "pid", PROCESS,
                     "tid", span->track + 1, "ts", (double)(span->begin - trace->start_time) / 1e3, "dur",
                     (double)(span->end - span->begin) / 1e3, "args", span_arguments(span));
}

static bool put_tracks(FILE *file, const weir__context_trace *part) {
    bool written = true;
    int first = part->state->index ? 1 : 0; /* only the first context has the loop's track */
    for (int i = first; written && i < (int)part->track_count; i++) {
        int track = part->state->index * WEIR__TRACKS + i;
        written =
            put(file, ",\n",
                metadata("thread_name", track, json_pack("{ss}", "name", part->tracks[i].name))) &&
            put(file, ",\n", metadata("thread_sort_index", track, json_pack("{si}", "sort_index", track)));
    }
    return written;
}

static bool write_trace(FILE *file, const weir__trace *trace) {
    uint64_t dropped = trace->recorded - WEIR__MIN(trace->recorded, trace->capacity);
    bool written =
        put(file, "{\"displayTimeUnit\":\"ns\",\"otherData\":",
            json_pack("{sI sI sI}", "dropped_events", (json_int_t)dropped, "untimed_steps",
                      (json_int_t)trace->untimed, "unfinished_steps", (json_int_t)trace->timing_count)) &&
        put(file, ",\"traceEvents\":[\n", metadata("process_name", 0, json_pack("{ss}", "name", "weir")));
    for (size_t i = 0; written && i < trace->context_count; i++)
        written = put_tracks(file, &trace->contexts[i]);
    for (uint64_t i = dropped; written && i < trace->recorded; i++)
        written = put(file, ",\n", span_event(trace, &trace->spans[i % trace->capacity]));
    return written && fputs("\n]}\n", file) >= 0;
}

static ssize_t write_to_output(void *output, const char *from, size_t bytes) {
    return weir__output_write(output, from, bytes) ? (ssize_t)bytes : 0;
}

/* Returns 0 or an errno value. */
static int save(const weir__trace *trace, weir__output_file *output) {
    FILE *buffered = fopencookie(output, "w", (cookie_io_functions_t){.write = write_to_output});
    if (!buffered) return errno;
    int cause = write_trace(buffered, trace) ? 0 : errno;
    if (fclose(buffered) && !cause) cause = errno;
    if (!cause && !weir__output_commit(output)) cause = errno;
    return cause;
}

weir_status weir_trace_write(weir_runtime *runtime, const char *path, weir_error *error) {
    if (!runtime || weir__forked()) return weir__runtime_check(runtime, error);
    if (!path || !*path) return WEIR__INVALID(error, "the trace's path is NULL or empty");
    if (!runtime->scheduler.tracer) return WEIR__INVALID(error, "no trace has been started");
    weir__trace *trace = weir__trace_of(runtime->scheduler.tracer);
    weir__trace_collect_all(trace);
    weir__output_file output;
    int cause = weir__output_open(&output, path) ? save(trace, &output) : errno;
    weir__output_close(&output);
    if (!cause) return WEIR_OK;
    char why[128];
    return WEIR__FAIL(error, cause == ENOMEM ? WEIR_ERR_NO_MEMORY : WEIR_ERR_INVALID, "cannot write '%s': %s",
                      path, strerror_r(cause, why, sizeof why));
}
