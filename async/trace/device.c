/* The driver gives only the time between two events, as a float. So a step is placed against a base event,
 * whose time on the host is known, and the base moves forward as the trace goes on, which keeps that float
 * small.
 *
 * Nothing waits for the base. Its time is first taken to be when it was recorded, and each step then corrects
 * it: a step cannot begin before it was issued, nor end after it was seen to. That also follows the clocks'
 * drift. */
#include "async/trace/device.h"

#include "async/sched/step.h"
#include "async/trace/nvtx.h"
#include "core/context/driver_status.h"

#include <sched.h>
#include <stdio.h>

enum { MAX_TIMINGS = 8192 };
#define MAX_BASE_MS 100.0F /* where a float still resolves 8 ns */
#define MAX_WAIT_NS UINT64_C(200000000)

typedef struct {
    weir__span span; /* with no times yet */
    uint64_t issue_time;
    cu_event before, after;
    uint64_t sequence;
} timing;

static const weir__driver *driver_of(const weir__context_trace *part) {
    return part->state->context->driver;
}

static void recycle(weir__context_trace *part, cu_event event) {
    if (!event) return;
    if (part->spare_count < WEIR__SPARE_TIMING_EVENTS)
        part->spare[part->spare_count++] = event;
    else
        driver_of(part)->EventDestroy(event);
}

static cu_result record(weir__context_trace *part, weir__timeline *timeline, cu_event *recorded) {
    cu_event event = part->spare_count ? part->spare[--part->spare_count] : NULL;
    cu_result result = event ? CU__SUCCESS : driver_of(part)->EventCreate(&event, 0);
    if (result) return result;
    result = driver_of(part)->EventRecord(event, timeline->raw);
    if (result) {
        recycle(part, event);
        return result;
    }
    timeline->calls++;
    *recorded = event;
    return CU__SUCCESS;
}

static void name_track(const weir__context_trace *part, weir__trace_track *track, const char *kind,
                       size_t number) {
    if (part->trace->scheduler->contexts.count > 1)
        snprintf(track->name, sizeof track->name, "context %u: %sstream %u", part->state->index, kind,
                 (unsigned)number);
    else
        snprintf(track->name, sizeof track->name, "%sstream %u", kind, (unsigned)number);
}

static weir_status open_tracks(weir__context_trace *part, weir_error *error) {
    const weir__sched_context *state = part->state;
    weir__timeline *least_busy = &state->pools[0].streams[0]->timeline;
    snprintf(part->tracks[part->track_count++].name, sizeof part->tracks->name, "loop");
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++) {
        for (size_t i = 0; i < state->pools[priority].count; i++) {
            weir__timeline *timeline = &state->pools[priority].streams[i]->timeline;
            weir__trace_track *track = &part->tracks[part->track_count++];
            track->stream = timeline->raw;
            name_track(part, track, priority ? "high-priority " : "", i);
            if (weir__timeline_depth(timeline) < weir__timeline_depth(least_busy)) least_busy = timeline;
        }
    }
    part->pool_tracks = part->track_count;
    WEIR__USE_CONTEXT(state->context);
    part->base_time = uv_hrtime();
    return weir__driver_status(state->context, record(part, least_busy, &part->base), "starting a trace",
                               error);
}

weir_status weir__trace_open_tracks(weir__trace *trace, weir_error *error) {
    weir_status status = WEIR_OK;
    for (const weir__sched_context *state = trace->scheduler->context_states[0]; state && !status;
         state = state->next) {
        weir__context_trace *part = &trace->contexts[trace->context_count++];
        part->trace = trace;
        part->state = state;
        status = open_tracks(part, error);
    }
    return status;
}

static timing *oldest_timing(const weir__trace_track *track) {
    return track->timings.count ? weir__ring_at(&track->timings, 0, sizeof(timing)) : NULL;
}

static void drop_oldest(weir__context_trace *part, weir__trace_track *track) {
    const timing *oldest = oldest_timing(track);
    recycle(part, oldest->before);
    recycle(part, oldest->after);
    weir__ring_pop(&track->timings);
    part->trace->timing_count--;
}

static void close_tracks(weir__context_trace *part) {
    WEIR__USE_CONTEXT(part->state->context);
    for (weir__trace_track *track = part->tracks; track < part->tracks + part->track_count; track++) {
        while (track->timings.count) drop_oldest(part, track);
        free(track->timings.items);
    }
    recycle(part, part->base);
    while (part->spare_count) driver_of(part)->EventDestroy(part->spare[--part->spare_count]);
}

void weir__trace_close_tracks(weir__trace *trace) {
    for (size_t i = 0; i < trace->context_count; i++) close_tracks(&trace->contexts[i]);
}

static uint16_t track_for(weir__context_trace *part, cu_stream stream) {
    size_t index = 1;
    while (index < part->track_count && part->tracks[index].stream != stream) index++;
    if (index == WEIR__TRACKS) {
        snprintf(part->tracks[--index].name, sizeof part->tracks->name, "other streams");
    } else if (index == part->track_count) {
        weir__trace_track *track = &part->tracks[part->track_count++];
        track->stream = stream;
        name_track(part, track, "caller's ", index - part->pool_tracks);
    }
    return (uint16_t)index;
}

weir_status weir__trace_time_step(weir__tracer *tracer, weir__enqueue_function *enqueue, weir__step *step,
                                  weir__sched_stream *stream, weir_error *error) {
    if (!weir__has_device_work(step)) return enqueue(step, stream, error);
    weir__context_trace *part = &weir__trace_of(tracer)->contexts[stream->context_index];
    weir__timeline *timeline = &stream->timeline;
    timing made = {.span = {.kind = WEIR__SPAN_DEVICE, .track = track_for(part, timeline->raw)},
                   .sequence = timeline->issued};
    weir__ring *timings = &part->tracks[made.span.track].timings;
    weir__span_set_step(&made.span, step);
    bool has_room = part->trace->timing_count < MAX_TIMINGS && weir__ring_reserve(timings, 1, sizeof made);

    weir__nvtx_push(&made.span);
    made.issue_time = uv_hrtime();
    bool timed = has_room && !record(part, timeline, &made.before);
    weir_status status = enqueue(step, stream, error);
    timed = timed && !status && !record(part, timeline, &made.after);
    weir__nvtx_pop();

    if (timed) {
        *(timing *)weir__ring_push(timings, sizeof made) = made;
        part->trace->timing_count++;
    } else {
        recycle(part, made.before);
        part->trace->untimed++;
    }
    return status;
}

static int64_t nanoseconds(float milliseconds) {
    return (int64_t)((double)milliseconds * 1e6);
}

/* The device has passed its events, and the base. */
static bool add_span(weir__context_trace *part, weir__trace_track *track, timing *passed) {
    float since_base, length;
    if (driver_of(part)->EventElapsedTime(&since_base, part->base, passed->before) ||
        driver_of(part)->EventElapsedTime(&length, passed->before, passed->after))
        return false;
    int64_t duration = WEIR__MAX(nanoseconds(length), 0), latest = (int64_t)uv_hrtime() - duration;
    int64_t measured = (int64_t)part->base_time + nanoseconds(since_base);
    uint64_t begin = (uint64_t)WEIR__MAX(WEIR__MIN(measured, latest), (int64_t)passed->issue_time);
    part->base_time += begin - (uint64_t)measured;
    if (since_base > MAX_BASE_MS) {
        recycle(part, part->base);
        part->base = passed->before;
        part->base_time = begin;
        passed->before = NULL;
    }
    weir__span *span = weir__trace_next(part->trace);
    *span = passed->span;
    span->track = (uint16_t)(span->track + part->state->index * WEIR__TRACKS);
    span->begin = WEIR__MAX(begin, track->last_end); /* a viewer drops spans that overlap on a track */
    span->end = WEIR__MAX(begin + (uint64_t)duration, span->begin);
    track->last_end = span->end;
    return true;
}

/* Of the tracks that are not in `unready`, the one whose oldest step was issued first; or NULL. In that
 * order, a correction never puts a step before one that it followed. */
static weir__trace_track *next_track(weir__context_trace *part, uint64_t unready) {
    weir__trace_track *next = NULL;
    for (size_t i = 0; i < part->track_count; i++) {
        if (unready & UINT64_C(1) << i) continue;
        const timing *oldest = oldest_timing(&part->tracks[i]);
        if (oldest && (!next || oldest->issue_time < oldest_timing(next)->issue_time))
            next = &part->tracks[i];
    }
    return next;
}

static void collect_until(weir__context_trace *part, uint64_t deadline) {
    if (!part->trace->timing_count) return;
    WEIR__USE_CONTEXT(part->state->context);
    if (!part->base_passed && driver_of(part)->EventQuery(part->base) == CU__ERROR_NOT_READY) return;
    part->base_passed = true;
    uint64_t unready = 0;
    for (weir__trace_track *track; (track = next_track(part, unready)) && uv_hrtime() < deadline;) {
        timing *oldest = oldest_timing(track);
        cu_result result = driver_of(part)->EventQuery(oldest->after);
        if (result == CU__ERROR_NOT_READY) {
            unready |= UINT64_C(1) << (track - part->tracks);
            continue;
        }
        if (result || !add_span(part, track, oldest)) part->trace->untimed++;
        drop_oldest(part, track);
    }
}

void weir__trace_collect(weir__tracer *tracer) {
    weir__trace *trace = weir__trace_of(tracer);
    for (size_t i = 0; trace->timing_count && i < trace->context_count; i++)
        collect_until(&trace->contexts[i], uv_hrtime() + WEIR__TURN_NS / trace->context_count);
}

/* A replay that signals from inside its graph has ended a moment before the device passes its event. */
static bool has_ended_step(const weir__context_trace *part) {
    for (const weir__trace_track *track = part->tracks; track < part->tracks + part->track_count; track++) {
        const timing *oldest = oldest_timing(track);
        if (!oldest) continue;
        const weir__sched_stream *stream = part->trace->scheduler->streams;
        while (stream && stream->timeline.raw != track->stream) stream = stream->next;
        if (!stream || stream->timeline.passed >= oldest->sequence) return true;
    }
    return false;
}

void weir__trace_collect_all(weir__trace *trace) {
    for (weir__context_trace *part = trace->contexts; part < trace->contexts + trace->context_count; part++) {
        collect_until(part, UINT64_MAX);
        for (uint64_t since = uv_hrtime(); has_ended_step(part) && uv_hrtime() - since < MAX_WAIT_NS;) {
            sched_yield();
            collect_until(part, UINT64_MAX);
        }
    }
}
