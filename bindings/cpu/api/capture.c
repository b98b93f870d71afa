/* Capture of one stream, which gives a chain of nodes. Events cannot bring other streams into it. */
#include "bindings/cpu/engine/graph.h"
#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/stream.h"

cu_result weir__cpu_capture_add(cu_stream stream, weir__cpu_action *action) {
    cu_result error = CU__ERROR_STREAM_CAPTURE_INVALIDATED;
    if (stream->captured) error = weir__cpu_graph_chain(stream->captured, action);
    if (error) weir__cpu_capture_invalidate(stream);
    weir__cpu_action_unref(action);
    return error;
}

void weir__cpu_capture_invalidate(cu_stream stream) {
    if (stream->captured) weir__cpu_graph_free(stream->captured);
    stream->captured = NULL;
}

cu_result weir__cpu_StreamBeginCapture(cu_stream stream, unsigned mode) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    (void)mode; /* It says which other calls are refused meanwhile, and none are. */
    if (!stream) return CU__ERROR_STREAM_CAPTURE_UNSUPPORTED;
    cu_result error = weir__cpu_device_error(stream->device);
    if (error) return error;
    if (stream->capturing) return CU__ERROR_ILLEGAL_STATE;

    stream->captured = weir__cpu_graph_new(NULL);
    if (!stream->captured) return CU__ERROR_OUT_OF_MEMORY;
    stream->capturing = true;
    return CU__SUCCESS;
}

cu_result weir__cpu_StreamEndCapture(cu_stream stream, cu_graph *graph) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!stream || !stream->capturing) return CU__ERROR_ILLEGAL_STATE;
    *graph = stream->captured;
    stream->captured = NULL;
    stream->capturing = false;
    if (!*graph) return CU__ERROR_STREAM_CAPTURE_INVALIDATED;
    weir__cpu_count_created();
    return CU__SUCCESS;
}
