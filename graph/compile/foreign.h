/* An imported graph as the compiler sees it. In a plan it is one step, with the declared accesses. In a DAG
 * it is all its nodes. It never changes, so any thread may read it. */
#pragma once

#include "async/runtime/extension.h"

typedef struct {
    cu_node_params params; /* of a kernel, copy, memset or empty node, ready for the driver */
    const char *name;      /* its kernel's, or else its kind's */
    const uint32_t *predecessors;
    const cu_launch_attribute *attributes; /* a kernel's */
    uint32_t predecessor_count, attribute_count;
    bool cooperative;
    bool starts_early;     /* it has one predecessor, and that edge was programmatic */
    bool kernel_can_reach; /* it is a copy or a memset, and a kernel can use its addresses */
    bool touches_managed_memory;
} weir__foreign_node;

/* It has no child graphs, and each node lies after its predecessors. Every other node comes after the first
 * and before the last, so edges to and from those two order the whole. */
typedef struct {
    weir__foreign_node *nodes;
    uint32_t count; /* at least 1 */
} weir__foreign_graph;

/* Its state is a weir__foreign_graph. Only a freeze and a dry run have such steps. */
extern const weir__step_kind weir__import_step;

/* NULL for any other kind of step. */
static inline const weir__foreign_graph *weir__step_import(const weir__step *step) {
    return step->kind == &weir__import_step ? step->state : NULL;
}

/* The address of the first byte that a copy reads, or writes. That end of the copy is no CUDA array. */
cu_address weir__copy_source(const cu_copy_3d *copy);
cu_address weir__copy_destination(const cu_copy_3d *copy);

/* The node's work if it is a copy or a fill that one of weir's kernels could do, and otherwise WEIR__NOTHING.
 */
void weir__foreign_command(const weir__foreign_node *node, weir__command *command);
