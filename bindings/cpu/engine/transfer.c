#include "bindings/cpu/engine/action.h"

#include "bindings/cpu/engine/context.h"
#include "bindings/cpu/grid/function.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static size_t padded(size_t bytes) {
    return (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

static bool within(unsigned size, unsigned limit) {
    return size >= 1 && size <= limit;
}

static bool fits_device(const cu_kernel_params *launch) {
    return within(launch->gridDimX, CPU_MAX_GRID_X) && within(launch->gridDimY, CPU_MAX_GRID_YZ) &&
           within(launch->gridDimZ, CPU_MAX_GRID_YZ) && within(launch->blockDimX, CPU_MAX_THREADS) &&
           within(launch->blockDimY, CPU_MAX_THREADS) && within(launch->blockDimZ, CPU_MAX_BLOCK_Z) &&
           launch->blockDimX * launch->blockDimY * launch->blockDimZ <= CPU_MAX_THREADS &&
           launch->sharedMemBytes <= launch->func->max_dynamic_shared_bytes;
}

cu_result weir__cpu_kernel_action(weir__cpu_action **action, const cu_kernel_params *launch) {
    if (!launch->func) return CU__ERROR_INVALID_HANDLE;
    if (launch->extra) return CU__ERROR_NOT_SUPPORTED;
    const weir_cpu_kernel *kernel = launch->func->kernel;
    if (!fits_device(launch) || (kernel->param_count && !launch->kernelParams))
        return CU__ERROR_INVALID_VALUE;

    /* One block holds the action, the address of each argument, and then the arguments. */
    size_t header_size = padded(sizeof **action + kernel->param_count * sizeof(void *));
    size_t size = header_size;
    for (uint32_t i = 0; i < kernel->param_count; i++) size += padded(kernel->param_sizes[i]);
    weir__cpu_action *made = malloc(size);
    if (!made) return CU__ERROR_OUT_OF_MEMORY;

    void **params = (void **)(made + 1);
    char *argument = (char *)made + header_size;
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        params[i] = memcpy(argument, launch->kernelParams[i], kernel->param_sizes[i]);
        argument += padded(kernel->param_sizes[i]);
    }
    *made = (weir__cpu_action){.refs = 1,
                               .type = CPU_ACTION_KERNEL,
                               .grid = {.kernel = kernel,
                                        .params = params,
                                        .grid = {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                                        .block = {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
                                        .shared_bytes = launch->sharedMemBytes}};
    *action = made;
    return CU__SUCCESS;
}

/* Checks a region that has the action's shape. */
static cu_result locate(weir__cpu_region *region, const weir__cpu_action *shape, cu_address start,
                        size_t pitch) {
    if (!shape->row_bytes || !shape->rows) return CU__ERROR_INVALID_VALUE;
    if (shape->rows > 1 && (pitch < shape->row_bytes || pitch > CPU_MAX_PITCH))
        return CU__ERROR_INVALID_VALUE;

    size_t extent;
    if (__builtin_mul_overflow(shape->rows - 1, pitch, &extent) ||
        __builtin_add_overflow(extent, shape->row_bytes, &extent))
        return CU__ERROR_INVALID_VALUE;
    region->start = weir__cpu_pointer(start);
    region->pitch = pitch;
    return weir__cpu_classify(start, extent, &region->kind);
}

static cu_result keep(weir__cpu_action **action, const weir__cpu_action *draft) {
    *action = malloc(sizeof **action);
    if (!*action) return CU__ERROR_OUT_OF_MEMORY;
    **action = *draft;
    (*action)->refs = 1;
    return CU__SUCCESS;
}

cu_result weir__cpu_copy_action(weir__cpu_action **action, const cu_copy_3d *copy) {
    if (!copy->Depth) return CU__ERROR_INVALID_VALUE;
    if (copy->srcMemoryType != CU__MEMORYTYPE_UNIFIED || copy->dstMemoryType != CU__MEMORYTYPE_UNIFIED ||
        copy->Depth > 1 || copy->srcZ || copy->dstZ)
        return CU__ERROR_NOT_SUPPORTED;

    weir__cpu_action draft = {.type = CPU_ACTION_COPY, .row_bytes = copy->WidthInBytes, .rows = copy->Height};
    cu_address to = copy->dstDevice + copy->dstY * copy->dstPitch + copy->dstXInBytes;
    cu_address from = copy->srcDevice + copy->srcY * copy->srcPitch + copy->srcXInBytes;
    cu_result error = locate(&draft.to, &draft, to, copy->dstPitch);
    if (!error) error = locate(&draft.from, &draft, from, copy->srcPitch);
    return error ? error : keep(action, &draft);
}

cu_result weir__cpu_fill_action(weir__cpu_action **action, const cu_memset_params *fill) {
    unsigned size = fill->elementSize;
    if (size != 1 && size != 2 && size != 4) return CU__ERROR_INVALID_VALUE;
    if (fill->dst % size || (fill->height > 1 && fill->pitch % size) || fill->width > SIZE_MAX / size)
        return CU__ERROR_INVALID_VALUE;

    weir__cpu_action draft = {.type = CPU_ACTION_FILL,
                              .row_bytes = fill->width * size,
                              .rows = fill->height,
                              .value = fill->value,
                              .value_size = size};
    cu_result error = locate(&draft.to, &draft, fill->dst, fill->pitch);
    return error ? error : keep(action, &draft);
}

cu_result weir__cpu_write_action(weir__cpu_action **action, cu_address address, uint32_t value) {
    if (address % sizeof value) return CU__ERROR_INVALID_VALUE;
    weir__cpu_action draft = {.type = CPU_ACTION_WRITE, .row_bytes = sizeof value, .rows = 1, .value = value};
    cu_result error = locate(&draft.to, &draft, address, 0);
    return error ? error : keep(action, &draft);
}

weir__cpu_action *weir__cpu_action_ref(weir__cpu_action *action) {
    if (action) action->refs++;
    return action;
}

void weir__cpu_action_unref(weir__cpu_action *action) {
    if (action && --action->refs == 0) free(action);
}

bool weir__cpu_action_can_become(const weir__cpu_action *old, const weir__cpu_action *next) {
    if (old->type != next->type) return false;
    if (old->type == CPU_ACTION_KERNEL) return true;
    if (old->to.kind != next->to.kind || old->from.kind != next->from.kind) return false;
    if (old->rows == 1 && next->rows == 1) return true;
    /* Of two-dimensional nodes, only a fill that keeps its shape. */
    return old->type == CPU_ACTION_FILL && old->rows == next->rows && old->row_bytes == next->row_bytes &&
           old->to.pitch == next->to.pitch && old->value_size == next->value_size;
}

static void fill_row(void *row, size_t bytes, uint32_t value, uint32_t value_size) {
    if (value_size == sizeof(uint32_t)) {
        uint32_t *words = row;
        for (size_t i = 0; i < bytes / sizeof *words; i++) words[i] = value;
    } else if (value_size == sizeof(uint16_t)) {
        uint16_t *halves = row;
        for (size_t i = 0; i < bytes / sizeof *halves; i++) halves[i] = (uint16_t)value;
    } else {
        memset(row, (uint8_t)value, bytes);
    }
}

void weir__cpu_action_move_data(const weir__cpu_action *action) {
    for (size_t row = 0; row < action->rows; row++) {
        void *to = action->to.start + row * action->to.pitch;
        if (action->type == CPU_ACTION_COPY)
            memmove(to, action->from.start + row * action->from.pitch, action->row_bytes);
        else if (action->type == CPU_ACTION_FILL)
            fill_row(to, action->row_bytes, action->value, action->value_size);
        else
            atomic_store_explicit((_Atomic uint32_t *)to, action->value, memory_order_release);
    }
}
