/* Fences. A timeline numbers the work put on one CUDA stream, and a fence is a timeline and such a number.
 *
 * A mark makes the device write a counter in pinned memory, so asking whether a fence has passed costs one
 * load. Events are recorded only when needed: for another stream to wait on, or for a thread to sleep on.
 * An event covers everything before it, so a mark gets its event just before more work goes behind it.
 * Where the device cannot write a counter, a mark is that event alone, and is tested by a query.
 *
 * One thread at a time may use a timeline, with the context current. */
#pragma once

#include "core/base/ring.h"
#include "core/memory/pool.h"

enum { WEIR__SPARE_EVENTS = 128 };

typedef struct {
    weir_context *context; /* not a reference */
    cu_stream raw;
    bool owns_raw;
    weir__block *counter;
    uint32_t last_value; /* that a mark was asked to write; it wraps */
    /* Sequence numbers: of the last work that was enqueued, that has a mark after it, and that has ended. */
    uint64_t issued, marked, passed;
    uint64_t calls, calls_passed; /* everything in the driver's queue counts, marks and events too */
    weir__ring points;            /* where marks and events stand, oldest first */
    cu_event lent_event;          /* that another thread is sleeping on */
    bool recycle_lent_event;      /* its point has passed, so it is recycled when it is returned */
    struct weir__spare_events {
        size_t count;
        cu_event events[WEIR__SPARE_EVENTS];
    } spare[2]; /* plain, and blocking */
} weir__timeline;

typedef struct {
    weir__timeline *timeline;
    uint64_t sequence;
} weir__fence;

/* Over `borrowed`, or over a new stream of this priority if that is NULL. After a failure, destroy it. */
weir_status weir__timeline_init(weir__timeline *timeline, weir_context *context, cu_stream borrowed,
                                int priority, weir_error *error);
void weir__timeline_destroy(weir__timeline *timeline);

/* The slow path of weir__timeline_begin(): gives a mark at the tail its event, and makes room for a point. */
weir_status weir__timeline_prepare(weir__timeline *timeline, weir_error *error);

/* Call it before putting work on the raw stream. That work's fence is then `issued`. */
static inline weir_status weir__timeline_begin(weir__timeline *timeline, weir_error *error) {
    if (timeline->marked == timeline->issued || timeline->points.count == timeline->points.capacity) {
        weir_status status = weir__timeline_prepare(timeline, error);
        if (status) return status;
    }
    timeline->issued++;
    timeline->calls++;
    return WEIR_OK;
}

/* Marks the work so far. If that fails, `marked` stays behind, and the caller should try again later. */
void weir__timeline_mark(weir__timeline *timeline);

/* Notes a mark for work that itself ends by writing `value` to `counter`, which must outlive the fence. */
void weir__timeline_add_mark(weir__timeline *timeline, const atomic_uint *counter, uint32_t value);

/* Records an event now, so that a later wait for the work so far does not wait for more. */
weir_status weir__timeline_record_event(weir__timeline *timeline, weir_error *error);

/* Makes later work wait for a fence of another timeline. */
weir_status weir__timeline_wait(weir__timeline *timeline, weir__fence fence, weir_error *error);

/* Reads the counters, and returns `passed`. It calls the driver only for a mark that has no counter, and to
 * destroy a surplus event. */
uint64_t weir__timeline_poll(weir__timeline *timeline);

/* Asks the driver instead, which also finds unmarked work that has ended, and faults. */
weir_status weir__timeline_query(weir__timeline *timeline, weir_error *error);

/* Has the driver report a fault, if there is one. It does not touch a borrowed stream whose work is marked.
 */
void weir__timeline_check(weir__timeline *timeline);

/* Notes that the work up to `sequence` is known to have ended. */
void weir__timeline_advance(weir__timeline *timeline, uint64_t sequence);

/* An event for one thread to sleep on until the oldest mark passes, or NULL if none can be had. Return it
 * before borrowing another. */
cu_event weir__timeline_lend_event(weir__timeline *timeline);
void weir__timeline_return_event(weir__timeline *timeline);

static inline bool weir__fence_passed(weir__fence fence) {
    WEIR__ASSERT(!fence.timeline || fence.sequence <= fence.timeline->issued);
    return !fence.timeline || fence.timeline->passed >= fence.sequence;
}

static inline bool weir__timeline_is_idle(const weir__timeline *timeline) {
    return timeline->passed == timeline->issued;
}

/* At most this many items are in the driver's queue. */
static inline uint64_t weir__timeline_depth(const weir__timeline *timeline) {
    return timeline->calls - timeline->calls_passed;
}
