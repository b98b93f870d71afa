/* One executable graph of a structure, and the values that its nodes have. It runs one group at a time. One
 * thread at a time may use it. */
#pragma once

#include "graph/group/structure.h"

typedef struct weir__group_instance {
    const weir__structure *structure;
    void *owner;
    weir__link link; /* in its owner's list */
    cu_address flag; /* in pinned memory that its owner provides; its last node sets that */
    cu_graph raw;
    cu_exec exec;                     /* NULL until it is built */
    uint64_t shape_hash, memory_hash; /* of the group that it last ran; see lead.h */
    struct weir__node_values {
        cu_node raw;
        const weir__function *function; /* NULL after a patch has failed */
        weir_launch shape;
    } *nodes; /* by work */
    uint64_t *values;
} weir__group_instance;

/* An instance that has no values yet; or NULL. Give every node its values, and then build it. */
weir__group_instance *weir__group_instance_new(const weir__structure *structure);

typedef enum { WEIR__UNCHANGED, WEIR__PATCHED, WEIR__PATCH_FAILED } weir__patch_outcome;

/* Makes one node do the command, which it may change. If the instance is built, the context must be current.
 */
weir__patch_outcome weir__group_instance_set(weir__group_instance *instance, uint32_t work,
                                             weir__command *command);

/* For an instance that has its flag, and a compiled structure whose modules live. It blocks. The driver holds
 * all launches back meanwhile, and may wait for running kernels; so this first waits for a time when these
 * streams are idle, or fails with WEIR_ERR_BUSY. `error` is clear, and not NULL. */
weir_status weir__group_instance_build(weir__group_instance *instance, const cu_stream *streams,
                                       size_t stream_count, weir_error *error);

/* It blocks, if the instance is built. NULL is fine. */
void weir__group_instance_free(weir__group_instance *instance);
