/* The grid runner: runs one kernel launch on the calling thread. It uses none of the engine's state. */
#pragma once

#include "bindings/driver/types.h"

#include <weir/cpu_module.h>

#include <stdbool.h>

typedef struct {
    const weir_cpu_kernel *kernel;
    void **params;
    uint32_t grid[3], block[3], shared_bytes;
    /* The kernel called weir_sleep(): other work may run meanwhile. Returning false abandons the launch,
     * which then returns success. If this is NULL, a sleep ends at once. */
    bool (*sleep)(void *owner, uint32_t nanoseconds);
    /* The kernel set the value of a graph's conditional node. If this is NULL, that is a trap. */
    void (*set_condition)(void *owner, cu_condition handle, unsigned value);
    void *owner;
} weir__cpu_grid;

/* Borrows `grid` and the arguments until it returns. Returns CU__SUCCESS, CU__ERROR_INVALID_VALUE for a bad
 * shape, CU__ERROR_OUT_OF_MEMORY, or the fault that ended the launch. Any thread, without the device lock. */
cu_result weir__cpu_run_grid(const weir__cpu_grid *grid);
