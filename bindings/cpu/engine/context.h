/* The devices. A cu_context stands for both a device and a context on it, so each context has memory
 * and faults of its own. */
#pragma once

#include "bindings/cpu/api/call.h"

/* Those of an H100. */
enum {
    CPU_MAX_THREADS = 1024,
    CPU_MAX_BLOCK_Z = 64,
    CPU_MAX_GRID_X = INT32_MAX,
    CPU_MAX_GRID_YZ = 65535,
    CPU_MAX_PITCH = INT32_MAX,
    CPU_DEFAULT_SHARED_BYTES = 48 * 1024,
    CPU_MAX_SHARED_BYTES = 227 * 1024,
    CPU_PRIORITY_COUNT = 6, /* 0 is the least urgent, -5 the most. */
};

enum { CPU_DEVICE_COUNT = 4, CPU_CONTEXT_COUNT = 64 };

struct CUctx_st {
    cu_device ordinal;
    int index; /* Among all contexts. The primary ones come first. */
    size_t retained;
    size_t allocated_bytes;
    size_t active_tasks; /* Running or asleep. */
    cu_result fault;     /* The first one. Callers are told by weir__cpu_device_error(). */
    /* The items of all its streams that have not ended, in the order of their serial numbers. */
    struct weir__cpu_item *oldest, *newest;
    uint64_t last_serial;
};

/* This thread's context, or NULL if it has none or that has been released. */
cu_context weir__cpu_current(void);

/* The device's fault, once nothing runs there any more: whoever sees it may free what the work used. */
cu_result weir__cpu_device_error(cu_context device);
