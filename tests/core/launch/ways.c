#include "ways.h"

weir_status launch_in(int way, weir_module *module, const char *kernel, weir_launch launch,
                      const weir_arg *args, size_t count) {
    if (way == ON_A_STREAM) {
        WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
        weir_status status = weir_stream_launch_named(stream, module, kernel, launch, args, count, &err);
        return status ? status : weir_stream_sync(stream, &err);
    }
    weir_device_op *op = weir_op_launch_named(module, kernel, launch, args, count);
    if (way == EAGERLY) return weir_sync(rt, op, &err);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, op, NULL, &err);
    return graph ? weir_sync(rt, weir_op_replay(graph), &err) : err.status;
}
