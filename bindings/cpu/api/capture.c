#include "bindings/cpu/api/capture.h"

#include "bindings/cpu/api/call.h"
#include "bindings/cpu/engine/counters.h"
#include "bindings/cpu/engine/graph.h"
#include "bindings/cpu/engine/stream.h"

/* Appends a node that depends on the last one. */
static cu_result append_action(cu_graph graph, weir__cpu_action *action) {
    cu_node node = weir__cpu_node_new(&graph->last, graph->last ? 1 : 0);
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

void weir__cpu_capture_invalidate(cu_stream stream) {
    if (stream->captured) weir__cpu_graph_free(stream->captured);
    stream->captured = NULL;
}

cu_result weir__cpu_StreamBeginCapture(cu_stream stream, unsigned mode) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE);
    (void)mode; /* The mode says which calls are unsafe during a capture. This device allows them all. */
    if (!stream) return CU__ERROR_STREAM_CAPTURE_UNSUPPORTED;
    cu_result error = weir__cpu_context_error(stream->context);
    if (error) return error;
    if (stream->capturing) return CU__ERROR_ILLEGAL_STATE;

    stream->captured = weir__cpu_graph_new();
    if (!stream->captured) return CU__ERROR_OUT_OF_MEMORY;
    stream->capturing = true;
    return CU__SUCCESS;
}

cu_result weir__cpu_StreamEndCapture(cu_stream stream, cu_graph *graph) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    if (!stream || !stream->capturing) return CU__ERROR_ILLEGAL_STATE;
    *graph = stream->captured;
    stream->captured = NULL;
    stream->capturing = false;
    if (!*graph) return CU__ERROR_STREAM_CAPTURE_INVALIDATED;
    weir__cpu_count_created();
    return CU__SUCCESS;
}
