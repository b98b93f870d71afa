#include "bindings/cpu/engine/context.h"

#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/stream.h"

#include <stdio.h>

enum { DRIVER_VERSION = 12040, MULTIPROCESSOR_COUNT = 4 };

static struct CUctx_st devices[CPU_CONTEXT_COUNT] = {
    {.ordinal = 0}, {.ordinal = 1, .index = 1}, {.ordinal = 2, .index = 2}, {.ordinal = 3, .index = 3}};
static _Thread_local cu_context current, beneath; /* A stack of two. */

static bool exists(cu_device device) {
    return device >= 0 && device < CPU_DEVICE_COUNT;
}

cu_context weir__cpu_current(void) {
    return current && current->retained ? current : NULL;
}

cu_result weir__cpu_device_error(cu_context device) {
    return device->active_tasks ? CU__SUCCESS : device->fault;
}

cu_result weir__cpu_Init(unsigned flags) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    return flags ? CU__ERROR_INVALID_VALUE : CU__SUCCESS;
}

cu_result weir__cpu_DriverGetVersion(int *version) {
    *version = DRIVER_VERSION;
    return CU__SUCCESS;
}

cu_result weir__cpu_DeviceGetCount(int *count) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    *count = CPU_DEVICE_COUNT;
    return CU__SUCCESS;
}

cu_result weir__cpu_DeviceGet(cu_device *device, int ordinal) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!exists(ordinal)) return CU__ERROR_INVALID_DEVICE;
    *device = ordinal;
    return CU__SUCCESS;
}

cu_result weir__cpu_DeviceGetName(char *name, int size, cu_device device) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!exists(device)) return CU__ERROR_INVALID_DEVICE;
    if (size <= 0) return CU__ERROR_INVALID_VALUE;
    snprintf(name, (size_t)size, "CPU device");
    return CU__SUCCESS;
}

cu_result weir__cpu_DeviceGetAttribute(int *value, unsigned attribute, cu_device device) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!exists(device)) return CU__ERROR_INVALID_DEVICE;
    switch (attribute) {
    case CU__DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU__DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU__DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: *value = CPU_MAX_THREADS; break;
    case CU__DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: *value = CPU_MAX_BLOCK_Z; break;
    case CU__DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: *value = CPU_MAX_GRID_X; break;
    case CU__DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU__DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: *value = CPU_MAX_GRID_YZ; break;
    case CU__DEVICE_ATTRIBUTE_MAX_PITCH: *value = CPU_MAX_PITCH; break;
    case CU__DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = MULTIPROCESSOR_COUNT; break;
    case CU__DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = 9; break;
    case CU__DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 0; break;
    case CU__DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = CPU_MAX_SHARED_BYTES; break;
    case CU__DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU__DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: *value = 1; break;
    default: return CU__ERROR_INVALID_VALUE;
    }
    return CU__SUCCESS;
}

cu_result weir__cpu_DevicePrimaryCtxRetain(cu_context *context, cu_device device) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    if (!exists(device)) return CU__ERROR_INVALID_DEVICE;
    cu_result error = weir__cpu_device_error(&devices[device]);
    if (error) return error;
    if (!weir__cpu_start_workers()) return CU__ERROR_OUT_OF_MEMORY;
    devices[device].retained++;
    *context = &devices[device];
    return CU__SUCCESS;
}

cu_result weir__cpu_DevicePrimaryCtxRelease(cu_device device) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!exists(device)) return CU__ERROR_INVALID_DEVICE;
    if (!devices[device].retained) return CU__ERROR_INVALID_CONTEXT;
    devices[device].retained--;
    return CU__SUCCESS;
}

cu_result weir__cpu_DeviceTotalMem(size_t *bytes, cu_device device) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    *bytes = weir__cpu_memory_size();
    return exists(device) ? CU__SUCCESS : CU__ERROR_INVALID_DEVICE;
}

cu_result weir__cpu_CtxCreate(cu_context *context, unsigned flags, cu_device device) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    if (!exists(device)) return CU__ERROR_INVALID_DEVICE;
    if (flags) return CU__ERROR_INVALID_VALUE;
    cu_result error = weir__cpu_device_error(&devices[device]);
    if (error) return error;
    int index = CPU_DEVICE_COUNT;
    while (index < CPU_CONTEXT_COUNT && (devices[index].retained || devices[index].fault)) index++;
    if (index == CPU_CONTEXT_COUNT || !weir__cpu_start_workers()) return CU__ERROR_OUT_OF_MEMORY;
    beneath = current;
    *context = current = &devices[index];
    current->ordinal = device;
    current->index = index;
    current->retained = 1;
    weir__cpu_count_created();
    return CU__SUCCESS;
}

cu_result weir__cpu_CtxPopCurrent(cu_context *context) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT);
    *context = current;
    current = beneath;
    beneath = NULL;
    return CU__SUCCESS;
}

cu_result weir__cpu_CtxDestroy(cu_context context) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!context || context->index < CPU_DEVICE_COUNT || !context->retained) return CU__ERROR_INVALID_CONTEXT;
    weir__cpu_drain(context);
    context->retained = 0;
    weir__cpu_count_released();
    return CU__SUCCESS;
}

cu_result weir__cpu_CtxGetDevice(cu_device *device) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT);
    *device = current->ordinal;
    return CU__SUCCESS;
}

/* The next two surround most other calls and touch only this thread's state, so they skip the lock. */

cu_result weir__cpu_CtxGetCurrent(cu_context *context) {
    if (weir__cpu_forked()) return CU__ERROR_NOT_INITIALIZED;
    *context = current;
    return CU__SUCCESS;
}

cu_result weir__cpu_CtxSetCurrent(cu_context context) {
    if (weir__cpu_forked()) return CU__ERROR_NOT_INITIALIZED;
    bool known = !context;
    for (int i = 0; !known && i < CPU_CONTEXT_COUNT; i++) known = context == &devices[i];
    if (!known) return CU__ERROR_INVALID_CONTEXT;
    current = context;
    return CU__SUCCESS;
}

cu_result weir__cpu_CtxGetStreamPriorityRange(int *least, int *greatest) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT);
    if (least) *least = 0;
    if (greatest) *greatest = 1 - CPU_PRIORITY_COUNT;
    return CU__SUCCESS;
}
