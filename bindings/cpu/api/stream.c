#include "bindings/cpu/api/stream.h"

#include "bindings/cpu/api/call.h"
#include "bindings/cpu/api/capture_mode.h"
#include "bindings/cpu/api/upload.h"
#include "bindings/cpu/engine/counters.h"

/* Unlike the driver's, these do not synchronise with other streams, since all of weir's are non-blocking. */
static struct CUstream_st default_streams[CPU_MAX_CONTEXTS];

cu_result weir__cpu_stream_resolve(cu_stream *stream) {
    if ((uintptr_t)*stream <= CU__STREAM_LEGACY) {
        cu_context context = weir__cpu_current_context();
        if (!context) return CU__ERROR_INVALID_CONTEXT;
        cu_result error = weir__cpu_check_legacy_stream(context);
        if (error) return error;
        *stream = &default_streams[context->index];
        (*stream)->context = context;
    }
    return weir__cpu_context_error((*stream)->context);
}

cu_result weir__cpu_stream_resolve_uncaptured(cu_stream *stream) {
    cu_result error = weir__cpu_stream_resolve(stream);
    if (error || !(*stream)->capturing) return error;
    if (!(*stream)->captured) return CU__ERROR_STREAM_CAPTURE_INVALIDATED;
    weir__cpu_capture_invalidate(*stream);
    return CU__ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

/* The driver clamps a priority that is out of range. */
static unsigned priority_level(int priority) {
    if (priority >= 0) return 0;
    if (priority <= -CPU_PRIORITY_COUNT) return CPU_PRIORITY_COUNT - 1;
    return (unsigned)-priority;
}

cu_result weir__cpu_StreamCreateWithPriority(cu_stream *stream, unsigned flags, int priority) {
    WEIR__CPU_ENTER(CPU_CALL_NEEDS_CONTEXT | CPU_CALL_FALLIBLE);
    if (flags & ~(unsigned)CU__STREAM_NON_BLOCKING) return CU__ERROR_INVALID_VALUE;
    cu_context context = weir__cpu_current_context();
    cu_result error = weir__cpu_context_error(context);
    if (error) return error;

    cu_stream made = weir__cpu_stream_new(context, priority_level(priority));
    if (!made) return CU__ERROR_OUT_OF_MEMORY;
    made->blocking = !(flags & CU__STREAM_NON_BLOCKING);
    weir__cpu_count_created();
    *stream = made;
    return CU__SUCCESS;
}

cu_result weir__cpu_StreamDestroy(cu_stream stream) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    if (!stream) return CU__ERROR_INVALID_HANDLE;
    cu_context context = stream->context;
    weir__cpu_capture_end(stream);
    weir__cpu_stream_destroy(stream);
    weir__cpu_count_released();
    return weir__cpu_context_error(context);
}

cu_result weir__cpu_StreamGetCtx(cu_stream stream, cu_context *context) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    cu_result error = weir__cpu_stream_resolve(&stream);
    if (!error) *context = stream->context;
    return error;
}

cu_result weir__cpu_StreamQuery(cu_stream stream) {
    WEIR__CPU_ENTER(CPU_CALL_UNSAFE);
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    if (error) return error;
    return weir__cpu_item_query(stream->context, stream->tail);
}

cu_result weir__cpu_StreamSynchronize(cu_stream stream) {
    WEIR__CPU_ENTER(CPU_CALL_UNSAFE);
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    if (error) return error;
    weir__cpu_uploads_end_on(stream);
    return weir__cpu_item_synchronize(stream->context, stream->tail);
}
