#include "bindings/cpu/grid/kernel_action.h"

#include "bindings/cpu/engine/device_limits.h"
#include "bindings/cpu/engine/thread_pool.h"
#include "bindings/cpu/grid/function.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

static bool on_sleep(void *task, uint32_t nanoseconds) {
    return weir__cpu_task_sleep(task, nanoseconds);
}

static void on_set_condition(void *task, cu_condition handle, unsigned value) {
    weir__cpu_task_set_condition(task, handle, value);
}

static cu_result run_kernel(const weir__cpu_action *action, weir__cpu_task *task) {
    weir__cpu_grid grid = weir__cpu_as_kernel_launch(action)->grid;
    grid.sleep = on_sleep;
    grid.set_condition = on_set_condition;
    grid.owner = task;
    return weir__cpu_run_grid(&grid);
}

static size_t align_up(size_t bytes) {
    return (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

static bool in_range(unsigned size, unsigned limit) {
    return size >= 1 && size <= limit;
}

static bool fits_device(const cu_kernel_params *launch) {
    return in_range(launch->gridDimX, CPU_MAX_GRID_X) && in_range(launch->gridDimY, CPU_MAX_GRID_YZ) &&
           in_range(launch->gridDimZ, CPU_MAX_GRID_YZ) &&
           in_range(launch->blockDimX, CPU_MAX_BLOCK_THREADS) &&
           in_range(launch->blockDimY, CPU_MAX_BLOCK_THREADS) &&
           in_range(launch->blockDimZ, CPU_MAX_BLOCK_Z) &&
           launch->blockDimX * launch->blockDimY * launch->blockDimZ <= CPU_MAX_BLOCK_THREADS &&
           launch->sharedMemBytes <= launch->func->max_dynamic_shared_bytes;
}

cu_result weir__cpu_kernel_action(weir__cpu_action **action, const cu_kernel_params *launch) {
    if (!launch->func) return CU__ERROR_INVALID_HANDLE;
    if (launch->extra) return CU__ERROR_NOT_SUPPORTED;
    const weir_cpu_kernel *kernel = launch->func->kernel;
    if (!fits_device(launch) || (kernel->param_count && !launch->kernelParams))
        return CU__ERROR_INVALID_VALUE;

    /* One allocation holds the action, the address of each argument, and then the arguments. */
    size_t header_size = align_up(sizeof(weir__cpu_kernel_launch) + kernel->param_count * sizeof(void *));
    size_t size = header_size;
    for (uint32_t i = 0; i < kernel->param_count; i++) size += align_up(kernel->param_sizes[i]);
    weir__cpu_kernel_launch *made = malloc(size);
    if (!made) return CU__ERROR_OUT_OF_MEMORY;

    void **params = (void **)(made + 1);
    char *argument = (char *)made + header_size;
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        memcpy(argument, launch->kernelParams[i], kernel->param_sizes[i]);
        params[i] = argument;
        argument += align_up(kernel->param_sizes[i]);
    }
    made->action = (weir__cpu_action){.refs = 1, .type = CPU_ACTION_KERNEL, .run = run_kernel};
    made->function = launch->func;
    made->grid = (weir__cpu_grid){.kernel = kernel,
                                  .params = params,
                                  .grid = {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                                  .block = {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
                                  .shared_bytes = launch->sharedMemBytes};
    *action = &made->action;
    return CU__SUCCESS;
}
