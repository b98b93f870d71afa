/* The actions that move data: copies, fills and value writes. */
#pragma once

#include "bindings/cpu/engine/action.h"
#include "bindings/cpu/engine/allocation.h"

/* Rows of memory. */
typedef struct {
    char *start;
    size_t pitch;
    weir__cpu_memory_kind kind;
} weir__cpu_region;

typedef struct {
    weir__cpu_action action;
    size_t row_bytes, rows;
    weir__cpu_region to;
    weir__cpu_region from; /* Of a copy. */
    uint32_t value;        /* Of a fill or a value write. */
    uint32_t value_size;   /* Of a fill. */
} weir__cpu_transfer;

/* On success, the caller owns one reference to `*action`. These refuse a size of zero, as graphs do. */
cu_result weir__cpu_copy_action(weir__cpu_action **action, const cu_copy_3d *copy);
cu_result weir__cpu_fill_action(weir__cpu_action **action, const cu_memset_params *fill);
cu_result weir__cpu_write_action(weir__cpu_action **action, cu_address address, uint32_t value);

static inline const weir__cpu_transfer *weir__cpu_as_transfer(const weir__cpu_action *action) {
    WEIR__ASSERT(action->type != CPU_ACTION_KERNEL);
    return (const weir__cpu_transfer *)action;
}
