#include "bindings/cpu/engine/transfer.h"

#include "bindings/cpu/engine/device_limits.h"

#include <weir/device/cpu_tsan.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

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

static void write_word(_Atomic uint32_t *word, uint32_t value) {
    weir__tsan_release(word);
    atomic_store_explicit(word, value, memory_order_release);
}

static cu_result run_transfer(const weir__cpu_action *action, weir__cpu_task *task) {
    (void)task;
    const weir__cpu_transfer *transfer = weir__cpu_as_transfer(action);
    for (size_t row = 0; row < transfer->rows; row++) {
        void *to = transfer->to.start + row * transfer->to.pitch;
        if (action->type == CPU_ACTION_COPY)
            memmove(to, transfer->from.start + row * transfer->from.pitch, transfer->row_bytes);
        else if (action->type == CPU_ACTION_FILL)
            fill_row(to, transfer->row_bytes, transfer->value, transfer->value_size);
        else
            write_word(to, transfer->value);
    }
    return CU__SUCCESS;
}

/* Fills in and checks a region that has the rows of `shape`. */
static cu_result init_region(weir__cpu_region *region, const weir__cpu_transfer *shape, cu_address start,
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
    return weir__cpu_classify_range(start, extent, &region->kind);
}

static cu_result new_transfer(weir__cpu_action **action, weir__cpu_action_type type,
                              const weir__cpu_transfer *draft) {
    weir__cpu_transfer *transfer = malloc(sizeof *transfer);
    if (!transfer) return CU__ERROR_OUT_OF_MEMORY;
    *transfer = *draft;
    transfer->action = (weir__cpu_action){.refs = 1, .type = type, .run = run_transfer};
    *action = &transfer->action;
    return CU__SUCCESS;
}

cu_result weir__cpu_copy_action(weir__cpu_action **action, const cu_copy_3d *copy) {
    if (!copy->Depth) return CU__ERROR_INVALID_VALUE;
    if (copy->srcMemoryType != CU__MEMORYTYPE_UNIFIED || copy->dstMemoryType != CU__MEMORYTYPE_UNIFIED ||
        copy->Depth > 1 || copy->srcZ || copy->dstZ)
        return CU__ERROR_NOT_SUPPORTED;

    weir__cpu_transfer draft = {.row_bytes = copy->WidthInBytes, .rows = copy->Height};
    cu_address to = copy->dstDevice + copy->dstY * copy->dstPitch + copy->dstXInBytes;
    cu_address from = copy->srcDevice + copy->srcY * copy->srcPitch + copy->srcXInBytes;
    cu_result error = init_region(&draft.to, &draft, to, copy->dstPitch);
    if (!error) error = init_region(&draft.from, &draft, from, copy->srcPitch);
    if (error) return error;
    return new_transfer(action, CPU_ACTION_COPY, &draft);
}

cu_result weir__cpu_fill_action(weir__cpu_action **action, const cu_memset_params *fill) {
    unsigned size = fill->elementSize;
    if (size != 1 && size != 2 && size != 4) return CU__ERROR_INVALID_VALUE;
    if (fill->dst % size || (fill->height > 1 && fill->pitch % size) || fill->width > SIZE_MAX / size)
        return CU__ERROR_INVALID_VALUE;

    weir__cpu_transfer draft = {
        .row_bytes = fill->width * size, .rows = fill->height, .value = fill->value, .value_size = size};
    cu_result error = init_region(&draft.to, &draft, fill->dst, fill->pitch);
    if (error) return error;
    return new_transfer(action, CPU_ACTION_FILL, &draft);
}

cu_result weir__cpu_write_action(weir__cpu_action **action, cu_address address, uint32_t value) {
    if (address % sizeof value) return CU__ERROR_INVALID_VALUE;
    weir__cpu_transfer draft = {.row_bytes = sizeof value, .rows = 1, .value = value};
    cu_result error = init_region(&draft.to, &draft, address, 0);
    if (error) return error;
    return new_transfer(action, CPU_ACTION_WRITE, &draft);
}
