#include "core/stream/timeline.h"

#include "core/context/driver_status.h"

#include <weir/device/cpu_tsan.h>

enum { PLAIN, BLOCKING };

/* A place in the stream that has a mark, an event or both. */
typedef struct {
    uint64_t sequence, calls;
    bool is_mark;
    const atomic_uint *counter; /* NULL for a mark that has only its blocking event */
    uint32_t value;
    cu_event events[2];
} point;

static point *point_at(const weir__timeline *timeline, size_t index) {
    return weir__ring_at(&timeline->points, index, sizeof(point));
}

static point *tail_point(const weir__timeline *timeline) {
    point *last = timeline->points.count ? point_at(timeline, timeline->points.count - 1) : NULL;
    return last && last->sequence == timeline->issued ? last : NULL;
}

/* weir__timeline_begin() has reserved the room. */
static point *make_tail_point(weir__timeline *timeline) {
    point *tail = tail_point(timeline);
    if (tail) return tail;
    tail = weir__ring_push(&timeline->points, sizeof *tail);
    *tail = (point){.sequence = timeline->issued, .calls = timeline->calls};
    return tail;
}

static void recycle(weir__timeline *timeline, cu_event event, int kind) {
    struct weir__spare_events *spare = &timeline->spare[kind];
    if (!event) return;
    if (event == timeline->lent_event)
        timeline->recycle_lent_event = true; /* recording it again now would make the thread sleep longer */
    else if (spare->count < WEIR__SPARE_EVENTS)
        spare->events[spare->count++] = event;
    else
        timeline->context->driver->EventDestroy(event);
}

static weir_status record(weir__timeline *timeline, point *tail, int kind, weir_error *error) {
    const weir__driver *driver = timeline->context->driver;
    struct weir__spare_events *spare = &timeline->spare[kind];
    cu_event event = spare->count ? spare->events[--spare->count] : NULL;
    unsigned flags = CU__EVENT_DISABLE_TIMING | (kind == BLOCKING ? CU__EVENT_BLOCKING_SYNC : 0);
    cu_result result = event ? CU__SUCCESS : driver->EventCreate(&event, flags);
    if (result) return weir__driver_status(timeline->context, result, "creating an event", error);
    result = driver->EventRecord(event, timeline->raw);
    if (result) {
        recycle(timeline, event, kind);
        return weir__driver_status(timeline->context, result, "recording an event", error);
    }
    tail->events[kind] = event;
    tail->calls = ++timeline->calls;
    return WEIR_OK;
}

static bool event_has_passed(const weir__timeline *timeline, cu_event event) {
    WEIR__USE_CONTEXT(timeline->context);
    return weir__wait_status(timeline->context, timeline->context->driver->EventQuery(event), NULL) ==
           WEIR_OK;
}

static bool counter_has_passed(const point *mark) {
    bool passed = (int32_t)(atomic_load_explicit(mark->counter, memory_order_acquire) - mark->value) >= 0;
    if (passed) weir__tsan_acquire(mark->counter);
    return passed;
}

static bool has_passed(const weir__timeline *timeline, const point *mark) {
    return mark->counter ? counter_has_passed(mark) : event_has_passed(timeline, mark->events[BLOCKING]);
}

weir_status weir__timeline_prepare(weir__timeline *timeline, weir_error *error) {
    point *tail = tail_point(timeline);
    if (tail && tail->counter && !tail->events[BLOCKING]) {
        weir_status status = WEIR_OK;
        if (counter_has_passed(tail))
            weir__timeline_advance(timeline, tail->sequence);
        else
            status = record(timeline, tail, BLOCKING, error);
        if (status) return status;
    }
    if (timeline->points.count == timeline->points.capacity &&
        !weir__ring_reserve(&timeline->points, 1, sizeof *tail))
        return weir__no_memory(error);
    return WEIR_OK;
}

void weir__timeline_add_mark(weir__timeline *timeline, const atomic_uint *counter, uint32_t value) {
    WEIR__ASSERT(timeline->marked < timeline->issued);
    point *tail = make_tail_point(timeline);
    tail->is_mark = true;
    tail->counter = counter;
    tail->value = value;
    tail->calls = timeline->calls;
    timeline->marked = timeline->issued;
    /* The owner of a borrowed stream can put work behind the mark at any time. */
    if (!timeline->owns_raw && !tail->events[BLOCKING]) record(timeline, tail, BLOCKING, NULL);
}

static bool mark_by_write(weir__timeline *timeline) {
    weir_context *context = timeline->context;
    if (atomic_load_explicit(&context->lacks_stream_writes, memory_order_relaxed)) return false;
    cu_address counter = timeline->counter->address;
    uint32_t value = timeline->last_value + 1;
    cu_result result = context->driver->StreamWriteValue32(timeline->raw, counter, value, 0);
    if (result == CU__ERROR_NOT_SUPPORTED) atomic_store(&context->lacks_stream_writes, true);
    if (result) return false;
    timeline->last_value = value;
    timeline->calls++;
    weir__timeline_add_mark(timeline, weir__pointer(counter), value);
    return true;
}

static bool mark_by_event(weir__timeline *timeline) {
    point *tail = make_tail_point(timeline);
    if (record(timeline, tail, BLOCKING, NULL)) return false;
    tail->is_mark = true;
    timeline->marked = timeline->issued;
    return true;
}

void weir__timeline_mark(weir__timeline *timeline) {
    if (timeline->marked == timeline->issued) return;
    if (mark_by_write(timeline) || mark_by_event(timeline)) return;
    weir__timeline_query(timeline, NULL); /* the last way to learn that the work has ended */
}

weir_status weir__timeline_record_event(weir__timeline *timeline, weir_error *error) {
    if (weir__timeline_is_idle(timeline)) return WEIR_OK;
    point *tail = make_tail_point(timeline);
    return tail->events[PLAIN] || tail->events[BLOCKING] ? WEIR_OK : record(timeline, tail, PLAIN, error);
}

static cu_event first_event_from(const weir__timeline *timeline, uint64_t sequence) {
    cu_event found = NULL;
    for (size_t i = timeline->points.count; i-- && point_at(timeline, i)->sequence >= sequence;) {
        const point *candidate = point_at(timeline, i);
        if (candidate->events[BLOCKING]) found = candidate->events[BLOCKING];
        if (candidate->events[PLAIN]) found = candidate->events[PLAIN];
    }
    return found;
}

weir_status weir__timeline_wait(weir__timeline *timeline, weir__fence fence, weir_error *error) {
    WEIR__ASSERT(fence.timeline != timeline);
    if (weir__fence_passed(fence)) return WEIR_OK;
    cu_event event = first_event_from(fence.timeline, fence.sequence);
    weir_status status = event ? WEIR_OK : weir__timeline_record_event(fence.timeline, error);
    if (!status) status = weir__timeline_begin(timeline, error);
    if (status) return status;
    if (!event) event = first_event_from(fence.timeline, fence.sequence);
    WEIR__ASSERT(event);
    cu_result result = timeline->context->driver->StreamWaitEvent(timeline->raw, event, 0);
    return weir__driver_status(timeline->context, result, "ordering two streams", error);
}

void weir__timeline_advance(weir__timeline *timeline, uint64_t sequence) {
    WEIR__ASSERT(sequence <= timeline->issued);
    while (timeline->points.count && point_at(timeline, 0)->sequence <= sequence) {
        const point *oldest = point_at(timeline, 0);
        recycle(timeline, oldest->events[PLAIN], PLAIN);
        recycle(timeline, oldest->events[BLOCKING], BLOCKING);
        timeline->calls_passed = oldest->calls;
        weir__ring_pop(&timeline->points);
    }
    timeline->passed = WEIR__MAX(timeline->passed, sequence);
    timeline->marked = WEIR__MAX(timeline->marked, sequence);
    if (weir__timeline_is_idle(timeline)) timeline->calls_passed = timeline->calls;
    WEIR__ASSERT(timeline->passed <= timeline->marked && timeline->calls_passed <= timeline->calls);
}

static point *oldest_mark(const weir__timeline *timeline) {
    for (size_t i = 0; i < timeline->points.count; i++)
        if (point_at(timeline, i)->is_mark) return point_at(timeline, i);
    return NULL;
}

uint64_t weir__timeline_poll(weir__timeline *timeline) {
    for (const point *mark = oldest_mark(timeline); mark && has_passed(timeline, mark);
         mark = oldest_mark(timeline))
        weir__timeline_advance(timeline, mark->sequence);
    return timeline->passed;
}

weir_status weir__timeline_query(weir__timeline *timeline, weir_error *error) {
    weir_status status =
        weir__wait_status(timeline->context, timeline->context->driver->StreamQuery(timeline->raw), error);
    if (!status) weir__timeline_advance(timeline, timeline->issued);
    return status;
}

void weir__timeline_check(weir__timeline *timeline) {
    const point *mark = oldest_mark(timeline);
    if (timeline->owns_raw || !mark || !mark->events[BLOCKING]) {
        weir__timeline_query(timeline, NULL);
        return;
    }
    /* The owner may have begun to capture the stream, and a query of it would invalidate that capture. */
    if (event_has_passed(timeline, mark->events[BLOCKING])) weir__timeline_advance(timeline, mark->sequence);
}

cu_event weir__timeline_lend_event(weir__timeline *timeline) {
    WEIR__ASSERT(!timeline->lent_event);
    point *mark = oldest_mark(timeline);
    if (!mark) return NULL;
    if (!mark->events[BLOCKING] && record(timeline, mark, BLOCKING, NULL)) return NULL;
    timeline->recycle_lent_event = false;
    timeline->lent_event = mark->events[BLOCKING];
    return timeline->lent_event;
}

void weir__timeline_return_event(weir__timeline *timeline) {
    cu_event event = timeline->lent_event;
    timeline->lent_event = NULL;
    if (timeline->recycle_lent_event) recycle(timeline, event, BLOCKING);
}

weir_status weir__timeline_init(weir__timeline *timeline, weir_context *context, cu_stream borrowed,
                                int priority, weir_error *error) {
    *timeline = (weir__timeline){.context = context, .raw = borrowed};
    weir_error cause = {0};
    timeline->counter = weir__pool_allocate(&context->pools[WEIR_MEMORY_PINNED], sizeof(atomic_uint), &cause);
    if (!timeline->counter) return weir__propagate(error, &cause, NULL);
    atomic_init((atomic_uint *)weir__pointer(timeline->counter->address), 0);
    if (borrowed) return WEIR_OK;
    cu_result result =
        context->driver->StreamCreateWithPriority(&timeline->raw, CU__STREAM_NON_BLOCKING, priority);
    timeline->owns_raw = !result;
    return weir__driver_status(context, result, "creating a stream", error);
}

void weir__timeline_destroy(weir__timeline *timeline) {
    const weir__driver *driver = timeline->context->driver;
    weir__timeline_return_event(timeline);
    weir__timeline_advance(timeline, timeline->issued);
    for (int kind = PLAIN; kind <= BLOCKING; kind++)
        for (size_t i = 0; i < timeline->spare[kind].count; i++)
            driver->EventDestroy(timeline->spare[kind].events[i]);
    if (timeline->owns_raw) driver->StreamDestroy(timeline->raw);
    weir__pool_give(&timeline->context->pools[WEIR_MEMORY_PINNED], timeline->counter);
    free(timeline->points.items);
}
