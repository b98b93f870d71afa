#include "bindings/cpu/api/capture.h"

#include "bindings/cpu/api/call.h"
#include "bindings/cpu/api/capture_mode.h"
#include "bindings/cpu/engine/counters.h"
#include "bindings/cpu/engine/graph.h"

/* Appends a node that depends on the last one. */
static cu_result append_action(cu_graph graph, weir__cpu_action *action) {
    cu_node node = weir__cpu_node_new(&graph->last, NULL, graph->last ? 1 : 0);
    if (!node) return CU__ERROR_OUT_OF_MEMORY;
    node->action = weir__cpu_action_ref(action);
    weir__cpu_graph_append(graph, node);
    return CU__SUCCESS;
}

cu_result weir__cpu_capture_add(cu_stream stream, weir__cpu_action *action) {
    WEIR__ASSERT(stream->capturing);
    cu_result error = CU__ERROR_STREAM_CAPTURE_INVALIDATED;
    if (stream->captured) error = append_action(stream->captured, action);
    if (error) weir__cpu_capture_invalidate(stream);
    weir__cpu_action_unref(action);
    return error;
}

static bool is_mode(unsigned mode) {
    return mode <= CU__STREAM_CAPTURE_MODE_RELAXED;
}

cu_result weir__cpu_StreamBeginCapture(cu_stream stream, unsigned mode) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE);
    if (!is_mode(mode)) return CU__ERROR_INVALID_VALUE;
    if ((uintptr_t)stream <= CU__STREAM_LEGACY) return CU__ERROR_STREAM_CAPTURE_UNSUPPORTED;
    cu_result error = weir__cpu_context_error(stream->context);
    if (error) return error;
    if (stream->capturing) return CU__ERROR_ILLEGAL_STATE;

    stream->captured = weir__cpu_graph_new();
    if (!stream->captured) return CU__ERROR_OUT_OF_MEMORY;
    weir__cpu_capture_begin(stream, mode);
    return CU__SUCCESS;
}

cu_result weir__cpu_StreamEndCapture(cu_stream stream, cu_graph *graph) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    if ((uintptr_t)stream <= CU__STREAM_LEGACY || !stream->capturing) return CU__ERROR_ILLEGAL_STATE;
    if (!weir__cpu_may_end_capture(stream)) return CU__ERROR_STREAM_CAPTURE_WRONG_THREAD;
    *graph = stream->captured;
    stream->captured = NULL;
    weir__cpu_capture_end(stream);
    if (!*graph) return CU__ERROR_STREAM_CAPTURE_INVALIDATED;
    weir__cpu_count_created();
    return CU__SUCCESS;
}

/* It surrounds many other calls and touches only this thread's state, so it skips the lock. */
cu_result weir__cpu_ThreadExchangeStreamCaptureMode(unsigned *mode) {
    if (weir__cpu_forked()) return CU__ERROR_NOT_INITIALIZED;
    if (!mode || !is_mode(*mode)) return CU__ERROR_INVALID_VALUE;
    *mode = weir__cpu_exchange_capture_mode(*mode);
    return CU__SUCCESS;
}
