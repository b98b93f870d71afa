/* Device times. The driver gives only the time between two events, as a float, so a step is placed against a
 * base event whose time on the host is known. The base moves up as the trace goes on, which keeps that float
 * small. Nothing waits for it: its time starts as that of its record, and every step corrects it, since none
 * begins before it is issued or ends after it is seen to have. That also follows the clocks' drift. */
#include "async/trace/trace.h"

#include <sched.h>
#include <stdio.h>

enum { MAX_TIMINGS = 8192 };
#define MAX_BASE_MS 100.0F /* where a float still resolves 8 ns */
#define MAX_WAIT_NS UINT64_C(200000000)

typedef struct {
    weir__span span; /* its `begin` is when it was issued */
    cu_event before, after;
    uint64_t sequence;
} timing;

static const weir__driver *driver_of(const weir__timers *timers) {
    return timers->site->context->driver;
}

static void recycle(weir__timers *timers, cu_event event) {
    if (!event) return;
    if (timers->spare_count < WEIR__SPARE_TIMERS)
        timers->spare[timers->spare_count++] = event;
    else
        driver_of(timers)->EventDestroy(event);
}

static cu_result record(weir__timers *timers, weir__timeline *timeline, cu_event *recorded) {
    cu_event event = timers->spare_count ? timers->spare[--timers->spare_count] : NULL;
    cu_result result = event ? CU__SUCCESS : driver_of(timers)->EventCreate(&event, 0);
    if (result) return result;
    if ((result = driver_of(timers)->EventRecord(event, timeline->raw))) {
        recycle(timers, event);
        return result;
    }
    timeline->calls++;
    *recorded = event;
    return CU__SUCCESS;
}

static void name_track(const weir__timers *timers, weir__track_of_trace *track, const char *kind,
                       size_t number) {
    if (timers->trace->runtime->several)
        snprintf(track->name, sizeof track->name, "context %u: %sstream %u", timers->site->index, kind,
                 (unsigned)number);
    else
        snprintf(track->name, sizeof track->name, "%sstream %u", kind, (unsigned)number);
}

static weir_status open_tracks(weir__timers *timers, weir_error *error) {
    const weir__site *site = timers->site;
    weir__timeline *quietest = &site->levels->lanes[0]->timeline;
    snprintf(timers->tracks[timers->track_count++].name, sizeof timers->tracks->name, "loop");
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++) {
        for (size_t i = 0; i < site->levels[priority].count; i++) {
            weir__timeline *timeline = &site->levels[priority].lanes[i]->timeline;
            weir__track_of_trace *track = &timers->tracks[timers->track_count++];
            track->stream = timeline->raw;
            name_track(timers, track, priority ? "high-priority " : "", i);
            if (weir__timeline_depth(timeline) < weir__timeline_depth(quietest)) quietest = timeline;
        }
    }
    timers->pool_tracks = timers->track_count;
    WEIR__USE_CONTEXT(site->context);
    timers->base_time = uv_hrtime();
    return weir__driver_status(site->context, record(timers, quietest, &timers->base), "starting a trace",
                               error);
}

weir_status weir__trace_open_tracks(weir__trace *trace, weir_error *error) {
    weir_status status = WEIR_OK;
    for (const weir__site *site = trace->runtime->sites[0]; site && !status; site = site->next) {
        weir__timers *timers = &trace->sites[trace->site_count++];
        timers->trace = trace;
        timers->site = site;
        status = open_tracks(timers, error);
    }
    return status;
}

static timing *oldest_timing(const weir__track_of_trace *track) {
    return track->timings.count ? weir__ring_at(&track->timings, 0, sizeof(timing)) : NULL;
}

static void drop_oldest(weir__timers *timers, weir__track_of_trace *track) {
    const timing *oldest = oldest_timing(track);
    recycle(timers, oldest->before);
    recycle(timers, oldest->after);
    weir__ring_pop(&track->timings);
    timers->trace->timing_count--;
}

static void close_tracks(weir__timers *timers) {
    WEIR__USE_CONTEXT(timers->site->context);
    for (weir__track_of_trace *track = timers->tracks; track < timers->tracks + timers->track_count;
         track++) {
        while (track->timings.count) drop_oldest(timers, track);
        free(track->timings.items);
    }
    recycle(timers, timers->base);
    while (timers->spare_count) driver_of(timers)->EventDestroy(timers->spare[--timers->spare_count]);
}

void weir__trace_close_tracks(weir__trace *trace) {
    for (size_t site = 0; site < trace->site_count; site++) close_tracks(&trace->sites[site]);
}

static uint16_t track_for(weir__timers *timers, cu_stream stream) {
    size_t index = 1;
    while (index < timers->track_count && timers->tracks[index].stream != stream) index++;
    if (index == WEIR__TRACKS) {
        snprintf(timers->tracks[--index].name, sizeof timers->tracks->name, "other streams");
    } else if (index == timers->track_count) {
        weir__track_of_trace *track = &timers->tracks[timers->track_count++];
        track->stream = stream;
        name_track(timers, track, "caller's ", index - timers->pool_tracks);
    }
    return (uint16_t)index;
}

weir_status weir__trace_enqueue(weir__enqueue_function *enqueue, weir__step *step, weir__lane *lane,
                                weir_error *error) {
    if (!weir__has_device_work(step)) return enqueue(step, lane, error);
    weir__timers *timers = &step->plan->runtime->trace->sites[lane->site];
    weir__timeline *timeline = &lane->timeline;
    timing made = {.span = {.kind = WEIR__SPAN_DEVICE, .track = track_for(timers, timeline->raw)},
                   .sequence = timeline->issued};
    weir__ring *timings = &timers->tracks[made.span.track].timings;
    weir__span_name(&made.span, step);
    bool has_room = timers->trace->timing_count < MAX_TIMINGS && weir__ring_reserve(timings, 1, sizeof made);

    weir__nvtx_push(&made.span);
    made.span.begin = uv_hrtime();
    bool timed = has_room && !record(timers, timeline, &made.before);
    weir_status status = enqueue(step, lane, error);
    timed = timed && !status && !record(timers, timeline, &made.after);
    weir__nvtx_pop();

    if (timed) {
        *(timing *)weir__ring_push(timings, sizeof made) = made;
        timers->trace->timing_count++;
    } else {
        recycle(timers, made.before);
        timers->trace->untimed++;
    }
    return status;
}

static int64_t nanoseconds(float milliseconds) {
    return (int64_t)((double)milliseconds * 1e6);
}

/* The device has passed its events, and the base. */
static bool add_span(weir__timers *timers, weir__track_of_trace *track, timing *passed) {
    float since_base, length;
    if (driver_of(timers)->EventElapsedTime(&since_base, timers->base, passed->before) ||
        driver_of(timers)->EventElapsedTime(&length, passed->before, passed->after))
        return false;
    int64_t duration = WEIR__MAX(nanoseconds(length), 0), latest = (int64_t)uv_hrtime() - duration;
    int64_t measured = (int64_t)timers->base_time + nanoseconds(since_base);
    uint64_t begin = (uint64_t)WEIR__MAX(WEIR__MIN(measured, latest), (int64_t)passed->span.begin);
    timers->base_time += begin - (uint64_t)measured;
    if (since_base > MAX_BASE_MS) {
        recycle(timers, timers->base);
        timers->base = passed->before;
        timers->base_time = begin;
        passed->before = NULL;
    }
    weir__span *span = weir__trace_next(timers->trace);
    *span = passed->span;
    span->track = (uint16_t)(span->track + timers->site->index * WEIR__TRACKS);
    span->begin = WEIR__MAX(begin, track->last_end); /* a viewer drops spans that overlap on a track */
    span->end = track->last_end = WEIR__MAX(begin + (uint64_t)duration, span->begin);
    return true;
}

/* Of the tracks that are not in `unready`, the one whose oldest step was issued first; or NULL. In that
 * order, a correction never puts a step before one that it followed. */
static weir__track_of_trace *next_track(weir__timers *timers, uint64_t unready) {
    weir__track_of_trace *next = NULL;
    for (size_t i = 0; i < timers->track_count; i++) {
        const timing *oldest = unready >> i & 1 ? NULL : oldest_timing(&timers->tracks[i]);
        if (oldest && (!next || oldest->span.begin < oldest_timing(next)->span.begin))
            next = &timers->tracks[i];
    }
    return next;
}

static void collect_until(weir__timers *timers, uint64_t deadline) {
    if (!timers->trace->timing_count) return;
    WEIR__USE_CONTEXT(timers->site->context);
    if (!timers->base_passed && driver_of(timers)->EventQuery(timers->base) == CU__ERROR_NOT_READY) return;
    timers->base_passed = true;
    uint64_t unready = 0;
    for (weir__track_of_trace *track; (track = next_track(timers, unready)) && uv_hrtime() < deadline;) {
        timing *oldest = oldest_timing(track);
        cu_result result = driver_of(timers)->EventQuery(oldest->after);
        if (result == CU__ERROR_NOT_READY) {
            unready |= UINT64_C(1) << (track - timers->tracks);
            continue;
        }
        if (result || !add_span(timers, track, oldest)) timers->trace->untimed++;
        drop_oldest(timers, track);
    }
}

void weir__trace_collect(weir__trace *trace) {
    for (size_t site = 0; trace->timing_count && site < trace->site_count; site++)
        collect_until(&trace->sites[site], uv_hrtime() + WEIR__TURN_NS / trace->site_count);
}

/* A replay that signals from inside its graph has ended a moment before the device passes its event. */
static bool has_ended_step(const weir__timers *timers) {
    for (const weir__track_of_trace *track = timers->tracks; track < timers->tracks + timers->track_count;
         track++) {
        const timing *oldest = oldest_timing(track);
        if (!oldest) continue;
        const weir__lane *lane = timers->trace->runtime->lanes;
        while (lane && lane->timeline.raw != track->stream) lane = lane->next;
        if (!lane || lane->timeline.passed >= oldest->sequence) return true;
    }
    return false;
}

void weir__trace_collect_all(weir__trace *trace) {
    for (weir__timers *timers = trace->sites; timers < trace->sites + trace->site_count; timers++) {
        collect_until(timers, UINT64_MAX);
        for (uint64_t since = uv_hrtime(); has_ended_step(timers) && uv_hrtime() - since < MAX_WAIT_NS;) {
            sched_yield();
            collect_until(timers, UINT64_MAX);
        }
    }
}
