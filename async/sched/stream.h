/* The CUDA streams that the scheduler issues to: those of each context's pools, and the program's own streams
 * to which runs are pinned. */
#pragma once

#include "async/sched/step_queue.h"
#include "async/thread/thread_pool.h"

#include <weir/future.h>

enum { WEIR__MAX_STREAMS = 32 };

typedef struct weir__scheduler weir__scheduler;

typedef struct weir__sched_stream {
    weir__link in_flight;   /* steps, in the stream's order */
    weir__link backlog;     /* runs that wait for room in the driver's queue */
    weir__step *tail;       /* the step that its last work belongs to; NULL once that has retired */
    uint64_t last_serial;   /* of the last submission that was issued to it */
    uint64_t wait_sequence; /* while a step is issued to another stream: the latest fence to wait for */
    struct weir__sched_stream *next;
    uint8_t context_index;
    weir_priority priority;
    weir_stream *user_stream; /* a reference; NULL for a stream of a pool */
    size_t pinned_runs;
    weir__job wait_job; /* sleeps on the timeline's lent event */
    cu_result wait_result;
    weir__timeline timeline;
} weir__sched_stream;

/* One context's streams of one priority. */
typedef struct {
    weir__sched_stream *streams[WEIR__MAX_STREAMS];
    size_t count;
    size_t round_robin;      /* runs that a policy has pinned so far */
    weir__link waiting_runs; /* for an idle stream */
} weir__stream_pool;

static inline weir__sched_stream *weir__stream_of(weir__fence fence) {
    return WEIR__CONTAINER(fence.timeline, weir__sched_stream, timeline);
}

/* The driver blocks a launch when 1,021 items are queued, and one step can add a wait for each other stream.
 * It also blocks at 56 blocking events: each point of a timeline may have one, and two streams may share a
 * hardware queue. */
static inline bool weir__stream_has_room(const weir__sched_stream *stream) {
    enum { MAX_QUEUE_DEPTH = 512, MAX_POINTS = 24 };
    return weir__timeline_depth(&stream->timeline) < MAX_QUEUE_DEPTH &&
           stream->timeline.points.count < MAX_POINTS;
}

/* While steps are issued, the first context is current. This makes the stream's context current until the end
 * of the scope, and costs nothing if that is the first. */
#define WEIR__USE_CONTEXT_OF(stream)                                                              \
    __attribute__((cleanup(weir__context_leave), unused)) const weir__context_guard weir__guard = \
        (stream)->context_index ? weir__context_enter((stream)->timeline.context) : (weir__context_guard){0}

/* Fills a new context's pools, one for each priority. After a failure it has no streams. `error` is not NULL.
 */
weir_status weir__stream_pools_init(weir__scheduler *scheduler, weir__stream_pool *pools,
                                    weir_context *context, uint8_t context_index, weir_error *error);

/* The scheduler's stream over one of the program's, which it adds if need be; or NULL. */
weir__sched_stream *weir__stream_for_user(weir__scheduler *scheduler, weir_stream *user_stream,
                                          weir_error *error);

/* Frees the streams over the program's that are no longer used. */
void weir__streams_free_unused(weir__scheduler *scheduler);
void weir__streams_free_all(weir__scheduler *scheduler);

bool weir__streams_are_busy(const weir__scheduler *scheduler);

/* Asks the driver about each busy stream, which is how a fault shows while polling. */
void weir__streams_query(weir__scheduler *scheduler);

/* Has a thread sleep on each busy stream's oldest mark, and then post to the inbox. Returns false if a stream
 * cannot be waited for, and must be polled. */
bool weir__streams_start_waits(weir__scheduler *scheduler);
