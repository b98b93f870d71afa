#pragma once

#include "core/memory/claim.h"
#include "core/stream/timeline.h"

#include <weir/stream.h>

struct weir_stream {
    weir__object object;
    weir_context *context;
    uint64_t id;
    weir_stream *previous, *next; /* in the context's list */
    weir__chore drain;

    pthread_mutex_t lock;
    weir__timeline timeline;
    weir__ring holds; /* what its work uses, oldest first */
    weir__clock clock;
    /* A borrowed stream may never be idle, and may be gone before its work has ended. So it is this event,
     * recorded behind the work up to `tail_sequence`, that is asked. */
    cu_event tail;
    uint64_t tail_sequence;
};

struct weir_event {
    weir__object object;
    weir_context *context;
    cu_event raw;
    bool borrowed, timed;
    atomic_size_t promised; /* records that a runtime has accepted and not issued yet */
    _Atomic uint64_t promised_by;
    bool from_stream; /* recorded once and for all, by weir_stream_record() */
    weir__clock clock;
};

/* One buffer that a piece of work on an explicit stream touches. */
typedef struct {
    weir_buffer *buffer;
    unsigned mode;
    const char *param; /* its name in messages */
} weir__use;

/* Work for an explicit stream, with what must be kept until it has ended. */
typedef struct {
    const char *name;
    const weir__use *uses;
    size_t use_count;
    void *owner; /* a handle, or NULL */
    weir_status (*enqueue)(void *data, weir_stream *stream, weir_error *error);
    void *data;
} weir__stream_work;

/* Claims and retains the buffers, and enqueues the work with the stream locked and the context current. */
weir_status weir__stream_submit(weir_stream *stream, const weir__stream_work *work, weir_error *error);

/* WEIR_OK unless the stream is NULL or its context is unusable. */
weir_status weir__stream_check(weir_stream *stream, weir_error *error);

/* Lets every explicit stream drop what its finished work used. Hold no stream's lock. */
void weir__reap_streams(weir_context *context);
