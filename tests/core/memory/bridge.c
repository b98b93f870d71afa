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

/* Adds to each element of a buffer of 32-bit integers, in place and on weir's own stream: after what is on
 * `producer`, and before what comes next on `consumer`. It waits for nothing. */
static void add(weir_buffer *x, uint32_t amount, struct CUstream_st *producer, struct CUstream_st *consumer) {
    WEIR_AUTO weir_buffer *as_u32 = weir_buffer_view_as(x, WEIR_U32, &error);
    WEIR_AUTO weir_stream *before = weir_stream_borrow(context, producer, &error);
    WEIR_AUTO weir_stream *after = weir_stream_borrow(context, consumer, &error);
    size_t count = weir_buffer_count(as_u32);
    order(before, stream);
    bridge_kernels_add_on(stream, module, weir_launch_1d(count), count, amount, as_u32, &error);
    order(stream, after);
}

struct DLManagedTensor *bridge_add(struct DLManagedTensor *tensor, uint32_t amount,
                                   struct CUstream_st *producer, struct CUstream_st *consumer) {
    WEIR_AUTO weir_buffer *x = weir_buffer_from_dlpack(context, tensor, &error);
    add(x, amount, producer, consumer);
    return error.status ? NULL : weir_buffer_to_dlpack(x, NULL, 0, &error);
}

/* The same on the default stream. Pinned memory goes back as a CPU tensor. */
struct DLManagedTensorVersioned *bridge_add_versioned(struct DLManagedTensorVersioned *tensor,
                                                      uint32_t amount) {
    WEIR_AUTO weir_buffer *x = weir_buffer_from_dlpack_versioned(context, tensor, &error);
    add(x, amount, NULL, NULL);
    unsigned flags = weir_buffer_data(x) ? WEIR_DLPACK_AS_CPU : 0;
    return error.status ? NULL : weir_buffer_to_dlpack_versioned(x, NULL, 0, flags, &error);
}

/* A CPU tensor over weir's own pinned memory, which the device has filled. */
struct DLManagedTensorVersioned *bridge_new_pinned(size_t count, int32_t value, bool sealed) {
    WEIR_AUTO weir_buffer *x = weir_buffer_new_pinned(context, WEIR_I32, count, &error);
    weir_stream_fill(stream, x, weir_arg_i32(value), &error);
    weir_stream_sync(stream, &error);
    if (sealed) weir_buffer_seal(x, &error);
    return error.status ? NULL : weir_buffer_to_dlpack_versioned(x, NULL, 0, WEIR_DLPACK_AS_CPU, &error);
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
