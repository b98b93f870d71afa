/* Lets nn_peers.py, through ctypes, build ops of <weir/nn.h> on PyTorch's tensors and time them as a graph.
 */
#include "bridge_error.h"

#include <weir/nn.h>
#include <weir/weir.h>

static weir_context *context;
static weir_runtime *runtime;
static weir_nn *nn;

void bridge_open(void) {
    context = weir_context_new(NULL, &error);
    runtime = weir_runtime_new(NULL, context, NULL, &error);
    nn = weir_nn_new(context, &error);
}

weir_buffer *bridge_borrow(weir_type type, void *address, size_t count, bool is_sealed) {
    weir_buffer *buffer = weir_buffer_borrow(context, type, address, count, NULL, NULL, &error);
    if (is_sealed) weir_buffer_seal(buffer, &error);
    return buffer;
}

void bridge_release(void *handle) {
    weir_handle_unref(handle);
}

weir_device_op *bridge_linear(weir_buffer *x, weir_buffer *weights, weir_buffer *y, uint32_t m, uint32_t n,
                              uint32_t k, size_t x_stride) {
    return weir_nn_matmul(nn, WEIR_NN_MATMUL_OPTIONS(.m = m, .n = n, .k = k, .a = x, .b = weights, .y = y,
                                                     .transpose_b = true, .a_stride = x_stride));
}

/* The window is square, and padded by half its side. */
weir_device_op *bridge_conv(weir_buffer *x, weir_buffer *weights, weir_buffer *y, uint32_t batch,
                            uint32_t side, uint32_t channels, uint32_t filters, uint32_t window,
                            uint32_t stride) {
    uint32_t padding = window / 2;
    return weir_nn_conv(nn, WEIR_NN_CONV_OPTIONS(.batch = batch, .height = side, .width = side,
                                                 .channels = channels, .filters = filters,
                                                 .window = {window, window}, .stride = {stride, stride},
                                                 .padding = {padding, padding, padding, padding}, .x = x,
                                                 .weights = weights, .y = y));
}

weir_device_op *bridge_attention(weir_buffer *q, weir_buffer *k, weir_buffer *v, weir_buffer *y,
                                 weir_buffer *key_mask, uint32_t batch, uint32_t tokens, uint32_t heads,
                                 uint32_t head_size, bool causal) {
    return weir_nn_attention(nn, WEIR_NN_ATTENTION_OPTIONS(.batch = batch, .heads = heads, .queries = tokens,
                                                           .keys = tokens, .head_size = head_size, .q = q,
                                                           .k = k, .v = v, .y = y, .causal = causal,
                                                           .key_mask = key_mask));
}

/* Consumes the ops, which run one after another. */
weir_graph *bridge_freeze(weir_device_op *const *ops, size_t count) {
    return weir_graph_freeze(runtime, weir_op_then(ops, count), NULL, &error);
}

/* `function` records an event of the caller's on the stream that it is given. */
void bridge_replay(weir_graph *graph, weir_stream_function *function, void *start, void *end) {
    weir_sync(runtime,
              WEIR_THEN(weir_op_on_stream(function, WEIR_FUNCTION_OPTIONS(.data = start)),
                        weir_op_replay(graph),
                        weir_op_on_stream(function, WEIR_FUNCTION_OPTIONS(.data = end))),
              &error);
}
