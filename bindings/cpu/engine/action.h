/* What a task does: a kernel launch, a copy, a fill or a value write. An action is checked when it is made
 * and never changes, so graphs, executable graphs and their launches share it. */
#pragma once

#include "bindings/cpu/engine/allocation.h"
#include "bindings/cpu/grid/grid.h"

/* Rows of memory. */
typedef struct {
    char *start;
    size_t pitch;
    weir__cpu_memory_kind kind;
} weir__cpu_region;

typedef struct {
    size_t refs;
    enum { CPU_ACTION_KERNEL, CPU_ACTION_COPY, CPU_ACTION_FILL, CPU_ACTION_WRITE } type;
    union {
        weir__cpu_grid grid; /* Without its hooks. The arguments follow the action. */
        struct {
            weir__cpu_region to, from;
            size_t row_bytes, rows;
            uint32_t value, value_size;
        };
    };
} weir__cpu_action;

/* These refuse a size of zero, as graphs do. */
cu_result weir__cpu_kernel_action(weir__cpu_action **action, const cu_kernel_params *launch);
cu_result weir__cpu_copy_action(weir__cpu_action **action, const cu_copy_3d *copy);
cu_result weir__cpu_fill_action(weir__cpu_action **action, const cu_memset_params *fill);
cu_result weir__cpu_write_action(weir__cpu_action **action, cu_address address, uint32_t value);

/* NULL is fine. */
weir__cpu_action *weir__cpu_action_ref(weir__cpu_action *action);
void weir__cpu_action_unref(weir__cpu_action *action);

/* Whether the driver can patch a node of an executable graph from one action to the other. */
bool weir__cpu_action_can_become(const weir__cpu_action *old, const weir__cpu_action *next);

/* Performs anything but a kernel launch. Needs no lock. */
void weir__cpu_action_move_data(const weir__cpu_action *action);
