#include "bindings/cpu/api/capture_mode.h"

#include "bindings/cpu/engine/graph.h"

static _Thread_local unsigned thread_mode = CU__STREAM_CAPTURE_MODE_GLOBAL;
static cu_stream capturing_streams;

unsigned weir__cpu_exchange_capture_mode(unsigned mode) {
    unsigned previous = thread_mode;
    thread_mode = mode;
    return previous;
}

void weir__cpu_capture_begin(cu_stream stream, unsigned mode) {
    WEIR__ASSERT(!stream->capturing);
    stream->capturing = true;
    stream->capture_mode = mode;
    stream->capture_thread = pthread_self();
    stream->next_capturing = capturing_streams;
    capturing_streams = stream;
}

void weir__cpu_capture_invalidate(cu_stream stream) {
    if (stream->captured) weir__cpu_graph_free(stream->captured);
    stream->captured = NULL;
}

void weir__cpu_capture_end(cu_stream stream) {
    if (!stream->capturing) return;
    weir__cpu_capture_invalidate(stream);
    stream->capturing = false;
    cu_stream *link = &capturing_streams;
    while (*link != stream) link = &(*link)->next_capturing;
    *link = stream->next_capturing;
}

static bool began_on_this_thread(cu_stream stream) {
    return pthread_equal(stream->capture_thread, pthread_self());
}

bool weir__cpu_may_end_capture(cu_stream stream) {
    return stream->capture_mode == CU__STREAM_CAPTURE_MODE_RELAXED || began_on_this_thread(stream);
}

static bool forbids_unsafe_calls(cu_stream stream) {
    if (thread_mode == CU__STREAM_CAPTURE_MODE_RELAXED) return false;
    if (began_on_this_thread(stream)) return stream->capture_mode != CU__STREAM_CAPTURE_MODE_RELAXED;
    return thread_mode == CU__STREAM_CAPTURE_MODE_GLOBAL &&
           stream->capture_mode == CU__STREAM_CAPTURE_MODE_GLOBAL;
}

cu_result weir__cpu_check_unsafe_call(void) {
    cu_result error = CU__SUCCESS;
    for (cu_stream stream = capturing_streams; stream; stream = stream->next_capturing) {
        if (!forbids_unsafe_calls(stream)) continue;
        weir__cpu_capture_invalidate(stream);
        error = CU__ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    return error;
}

cu_result weir__cpu_check_legacy_stream(cu_context context) {
    cu_result error = CU__SUCCESS;
    for (cu_stream stream = capturing_streams; stream; stream = stream->next_capturing) {
        if (stream->context != context || !stream->blocking) continue;
        weir__cpu_capture_invalidate(stream);
        error = CU__ERROR_STREAM_CAPTURE_IMPLICIT;
    }
    return error;
}
