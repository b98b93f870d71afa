/* What a Python extension would do with a captured graph, for pytorch_import.py to call through ctypes. */
#include <weir/testing.h>
#include <weir/weir.h>

static weir_error error;
static weir_context *context;
static weir_runtime *runtime;

/* The graph reads one tensor and writes another. */
static weir_buffer *input, *output;
static weir_graph *imported, *nested;

/* The first failure since the last call, or "". */
const char *bridge_error(void) {
    static weir_error taken;
    taken = error;
    error = (weir_error){0};
    return taken.message;
}

void bridge_open(void) {
    weir_testing_reset();
    context = weir_context_new(NULL, &error);
    runtime = weir_runtime_new(NULL, context, NULL, &error);
}

static weir_device_op *request(void) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U8, weir_buffer_bytes(input));
    WEIR_AUTO weir_buffer *out = weir_slot("out", WEIR_U8, weir_buffer_bytes(output));
    return WEIR_ALL(weir_op_copy(input, in), weir_op_replay(imported), weir_op_copy(out, output));
}

/* Returns the number of nodes. The tensors and PyTorch's graph must last until bridge_forget(). */
uint64_t bridge_import(struct CUgraph_st *raw, void *in, size_t in_bytes, void *out, size_t out_bytes) {
    input = weir_buffer_borrow(context, WEIR_U8, in, in_bytes, NULL, NULL, &error);
    output = weir_buffer_borrow(context, WEIR_U8, out, out_bytes, NULL, NULL, &error);
    imported = weir_graph_import(
        runtime, raw, WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_reads(input), weir_writes(output))), &error);
    nested = weir_graph_freeze(runtime, request(), NULL, &error);
    return weir_graph_counter(imported, WEIR_GRAPH_NODES);
}

/* From plain memory to plain memory: by eager copies around the replay, or by one graph that has all three.
 */
void bridge_run(bool as_one_graph, const void *in, void *out) {
    weir_sync(runtime,
              WEIR_BIND(as_one_graph ? weir_op_replay(nested) : request(),
                        weir_bind_host_const("in", in, weir_buffer_bytes(input)),
                        weir_bind_host("out", out, weir_buffer_bytes(output))),
              &error);
}

void bridge_forget(void) {
    weir_unref(nested);
    weir_unref(imported);
    weir_unref(output);
    weir_unref(input);
}

/* Returns the number of handles that are left. */
size_t bridge_close(void) {
    weir_unref(runtime);
    weir_unref(context);
    return weir_testing_live_handles();
}
