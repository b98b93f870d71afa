#include "bindings/cpu/engine/stream.h"

#include "bindings/cpu/engine/label.h"

#include <stdlib.h>

enum { QUEUE_CAPACITY = 1021, MAX_BLOCKING_RECORDS = 56 }; /* As measured on an H100. */

/* Unlike the driver's, they do not order themselves with other streams: weir's are all non-blocking. */
static struct CUstream_st default_streams[CPU_CONTEXT_COUNT];

cu_result weir__cpu_stream_resolve(cu_stream *stream) {
    if ((uintptr_t)*stream <= CU__STREAM_LEGACY) {
        cu_context device = weir__cpu_current();
        if (!device) return CU__ERROR_INVALID_CONTEXT;
        *stream = &default_streams[device->index];
        (*stream)->device = device;
    }
    return weir__cpu_device_error((*stream)->device);
}

cu_result weir__cpu_stream_resolve_uncaptured(cu_stream *stream) {
    cu_result error = weir__cpu_stream_resolve(stream);
    if (error || !(*stream)->capturing) return error;
    if (!(*stream)->captured) return CU__ERROR_STREAM_CAPTURE_INVALIDATED;
    weir__cpu_capture_invalidate(*stream);
    return CU__ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static cu_result await_fewer(cu_stream stream, const size_t *count, size_t limit) {
    if (*count >= limit) weir__cpu_count_stall();
    while (*count >= limit && !weir__cpu_device_error(stream->device)) {
        stream->full = true;
        weir__cpu_wait(CPU_SIGNAL_PROGRESS, 0);
    }
    return weir__cpu_device_error(stream->device);
}

cu_result weir__cpu_stream_await_room(cu_stream stream) {
    return await_fewer(stream, &stream->queued, QUEUE_CAPACITY);
}

cu_result weir__cpu_stream_await_blocking_room(cu_stream stream) {
    cu_result error = await_fewer(stream, &stream->blocking_records, MAX_BLOCKING_RECORDS);
    return error ? error : weir__cpu_stream_await_room(stream);
}

/* The driver clamps a priority that is out of range. */
static unsigned urgency_of(int priority) {
    if (priority >= 0) return 0;
    return priority <= -CPU_PRIORITY_COUNT ? CPU_PRIORITY_COUNT - 1 : (unsigned)-priority;
}

cu_result weir__cpu_StreamCreateWithPriority(cu_stream *stream, unsigned flags, int priority) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    if (flags & ~(unsigned)CU__STREAM_NON_BLOCKING) return CU__ERROR_INVALID_VALUE;
    cu_context device = weir__cpu_current();
    cu_result error = weir__cpu_device_error(device);
    if (error) return error;

    cu_stream made = malloc(sizeof *made);
    if (!made) return CU__ERROR_OUT_OF_MEMORY;
    *made = (struct CUstream_st){.device = device, .urgency = urgency_of(priority)};
    weir__cpu_count_created();
    *stream = made;
    return CU__SUCCESS;
}

cu_result weir__cpu_StreamDestroy(cu_stream stream) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!stream) return CU__ERROR_INVALID_HANDLE;
    cu_context device = stream->device;
    weir__cpu_capture_invalidate(stream);
    stream->destroyed = true;
    if (!stream->queued) free(stream);
    weir__cpu_count_released();
    return weir__cpu_device_error(device);
}

cu_result weir__cpu_StreamGetCtx(cu_stream stream, cu_context *context) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    cu_result error = weir__cpu_stream_resolve(&stream);
    if (!error) *context = stream->device;
    return error;
}

cu_result weir__cpu_StreamQuery(cu_stream stream) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    return error ? error : weir__cpu_item_query(stream->device, stream->tail);
}

cu_result weir__cpu_StreamSynchronize(cu_stream stream) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    return error ? error : weir__cpu_item_await(stream->device, stream->tail);
}
