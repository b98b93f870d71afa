/* The calls that put an action on a stream. */
#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/stream.h"
#include "bindings/cpu/grid/function.h"

static bool copies_pageable_memory(const weir__cpu_action *action) {
    return action->type == CPU_ACTION_COPY &&
           (action->to.kind == CPU_MEMORY_PAGEABLE || action->from.kind == CPU_MEMORY_PAGEABLE);
}

/* Consumes the action. */
static cu_result enqueue(cu_stream stream, weir__cpu_action *action, const char *label) {
    if (stream->capturing) return weir__cpu_capture_add(stream, action);

    cu_result error =
        weir__cpu_take_label_failure(label) ? CU__ERROR_UNKNOWN : weir__cpu_stream_await_room(stream);
    weir__cpu_item *item = error ? NULL : weir__cpu_item_add(stream, NULL, label);
    if (!item) {
        weir__cpu_action_unref(action);
        return error ? error : CU__ERROR_OUT_OF_MEMORY;
    }
    item->task.action = action;
    return copies_pageable_memory(action) ? weir__cpu_item_await(stream->device, item) : CU__SUCCESS;
}

cu_result weir__cpu_LaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 cu_stream stream, void **params, void **extra) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    cu_result error = weir__cpu_stream_resolve(&stream);
    if (error) return error;
    if (function && function->device != stream->device) return CU__ERROR_INVALID_HANDLE;

    cu_kernel_params launch = {.func = function,
                               .gridDimX = grid_x,
                               .gridDimY = grid_y,
                               .gridDimZ = grid_z,
                               .blockDimX = block_x,
                               .blockDimY = block_y,
                               .blockDimZ = block_z,
                               .sharedMemBytes = shared_bytes,
                               .kernelParams = params,
                               .extra = extra};
    weir__cpu_action *action;
    error = weir__cpu_kernel_action(&action, &launch);
    return error ? error : enqueue(stream, action, weir__cpu_label());
}

cu_result weir__cpu_Memcpy3DAsync(const cu_copy_3d *copy, cu_stream stream) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    cu_result error = weir__cpu_stream_resolve(&stream);
    if (error || !copy->WidthInBytes || !copy->Height || !copy->Depth) return error;

    weir__cpu_action *action;
    error = weir__cpu_copy_action(&action, copy);
    return error ? error : enqueue(stream, action, weir__cpu_label());
}

cu_result weir__cpu_MemcpyAsync(cu_address to, cu_address from, size_t bytes, cu_stream stream) {
    cu_copy_3d copy = {.srcMemoryType = CU__MEMORYTYPE_UNIFIED,
                       .srcDevice = from,
                       .dstMemoryType = CU__MEMORYTYPE_UNIFIED,
                       .dstDevice = to,
                       .WidthInBytes = bytes,
                       .Height = 1,
                       .Depth = 1};
    return weir__cpu_Memcpy3DAsync(&copy, stream);
}

static cu_result fill(cu_address to, unsigned value, unsigned value_size, size_t count, cu_stream stream) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    cu_result error = weir__cpu_stream_resolve(&stream);
    if (error || !count) return error;

    cu_memset_params row = {
        .dst = to, .value = value, .elementSize = value_size, .width = count, .height = 1};
    weir__cpu_action *action;
    error = weir__cpu_fill_action(&action, &row);
    return error ? error : enqueue(stream, action, weir__cpu_label());
}

cu_result weir__cpu_MemsetD8Async(cu_address to, unsigned char value, size_t count, cu_stream stream) {
    return fill(to, value, sizeof value, count, stream);
}

cu_result weir__cpu_MemsetD16Async(cu_address to, unsigned short value, size_t count, cu_stream stream) {
    return fill(to, value, sizeof value, count, stream);
}

cu_result weir__cpu_MemsetD32Async(cu_address to, unsigned value, size_t count, cu_stream stream) {
    return fill(to, value, sizeof value, count, stream);
}

cu_result weir__cpu_StreamWriteValue32(cu_stream stream, cu_address address, uint32_t value, unsigned flags) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    if (flags) return CU__ERROR_NOT_SUPPORTED;
    weir__cpu_action *action;
    cu_result error = weir__cpu_stream_resolve(&stream);
    if (!error) error = weir__cpu_write_action(&action, address, value);
    return error ? error : enqueue(stream, action, NULL);
}
