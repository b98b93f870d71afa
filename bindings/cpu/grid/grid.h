/* Runs one kernel launch on the calling thread. */
#pragma once

#include "bindings/driver/types.h"

#include <weir/cpu_module.h>

#include <stdbool.h>

typedef struct {
    const weir_cpu_kernel *kernel;
    void **params;
    uint32_t grid[3], block[3], shared_bytes;
    /* The kernel called weir_sleep(): other work may run meanwhile. Returning false abandons the launch. */
    bool (*sleep)(void *owner, uint32_t nanoseconds);
    /* The kernel set the value of a graph's conditional node. */
    void (*set_condition)(void *owner, cu_condition handle, unsigned value);
    void *owner;
} weir__cpu_grid;

/* Returns CU__SUCCESS, or the fault that ended the launch. Any thread. */
cu_result weir__cpu_run_grid(const weir__cpu_grid *grid);
