/* What a Python extension would do with a tensor, for pytorch.py to call through ctypes. */
#include "bridge_kernels.h"

#include <weir/core.h>
#include <weir/testing.h>

static weir_error error;
static weir_context *context;
static weir_module *module;
static weir_stream *stream;

/* The first failure since the last call, or "". */
const char *bridge_error(void) {
    static weir_error taken;
    taken = error;
    error = (weir_error){0};
    return taken.message;
}

void bridge_open(const char *device) {
    weir_testing_reset();
    context = weir_context_new(WEIR_CONTEXT_OPTIONS(.device = device), &error);
    module = bridge_kernels_load(context, &error);
    stream = weir_stream_new(context, &error);
}

static void order(weir_stream *first, weir_stream *second) {
    WEIR_AUTO weir_event *event = weir_stream_record(first, &error);
    weir_stream_wait(second, event, &error);
}

/* Adds to each element of a tensor of 32-bit integers, in place and on weir's own stream: after what is on
 * `producer`, and before what comes next on `consumer`. It waits for nothing. */
struct DLManagedTensor *bridge_add(struct DLManagedTensor *tensor, uint32_t amount,
                                   struct CUstream_st *producer, struct CUstream_st *consumer) {
    WEIR_AUTO weir_buffer *x = weir_buffer_from_dlpack(context, tensor, &error);
    WEIR_AUTO weir_buffer *as_u32 = weir_buffer_view_as(x, WEIR_U32, &error);
    WEIR_AUTO weir_stream *before = weir_stream_borrow(context, producer, &error);
    WEIR_AUTO weir_stream *after = weir_stream_borrow(context, consumer, &error);
    size_t count = weir_buffer_count(as_u32);
    order(before, stream);
    bridge_kernels_add_on(stream, module, weir_launch_1d(count), count, amount, as_u32, &error);
    order(stream, after);
    return error.status ? NULL : weir_buffer_to_dlpack(x, NULL, 0, &error);
}

void bridge_sync(void) {
    weir_stream_sync(stream, &error);
}

/* Returns the number of handles that are left. */
size_t bridge_close(void) {
    weir_unref(stream);
    weir_unref(module);
    weir_unref(context);
    return weir_testing_live_handles();
}
