/* Freezing an op into a CUDA graph, and replaying it. */
#pragma once

#include <weir/op.h>

WEIR_BEGIN_DECLS

/* The graph compiler's passes. None of them changes a result. */
typedef enum {
    WEIR_PASS_PRUNE_EDGES = 1,      /* drops edges that others imply */
    WEIR_PASS_SHARE_TEMPS = 2,      /* lets temps that are already ordered share memory */
    WEIR_PASS_COPY_BY_KERNEL = 4,   /* does small copies and fills with kernels */
    WEIR_PASS_PROGRAMMATIC = 8,     /* starts a kernel while the one before it finishes (sm_90 and later) */
    WEIR_PASS_SIGNAL_IN_GRAPH = 16, /* reports completion from inside the graph */
    WEIR_PASS_LIMIT_WIDTH = 32,     /* lines up more than 128 parallel nodes in 16 chains */
    WEIR_PASS_ALL = 0xffffff        /* also the passes that later versions add */
} weir_pass;

typedef struct {
    size_t size;
    /* An instance runs one replay at a time, and has its own temps and staging. The freeze makes `instances`,
     * 1 by default. More are made off the loop as replays queue up, to `max_instances`, 8 by default. Slots
     * that only copies use get staging from the pinned pool: up to 4 MiB for each instance at the freeze, and
     * the rest when a replay first needs it. Reserve that pool ahead. A slot of more than 4 MiB mostly needs
     * none: see weir_op_replay(). */
    uint32_t instances, max_instances;
    uint64_t skip_passes; /* weir_pass values, or-ed */
} weir_graph_options;

#define WEIR_GRAPH_OPTIONS(...) WEIR_OPTIONS(weir_graph_options, __VA_ARGS__)

/* Consumes the op and compiles it, without running it. Slots that it leaves unbound are the graph's
 * parameters, and host memory can enter only through them. Returns a new reference, or NULL. The graph
 * retains all that it uses, and replays on this runtime alone. Any thread, while the runtime is alive. It
 * blocks, and a context's first freeze stalls other launches until the device is idle. */
WEIR_API weir_graph *weir_graph_freeze(weir_runtime *runtime, weir_device_op *op,
                                       const weir_graph_options *options, weir_error *error);

/* One run of the graph, as an op that is built as <weir/op.h> says and retains the graph. Bind its slots with
 * WEIR_BIND. Frozen again, it is inlined. A slot of more than 4 MiB that is bound to host memory is copied in
 * chunks through a temp, unless device memory is capped or short, or the graph's use of it needs staging. */
WEIR_API weir_device_op *weir_op_replay(weir_graph *graph);

typedef enum {
    WEIR_GRAPH_NODES,
    WEIR_GRAPH_EDGES,
    WEIR_GRAPH_PROGRAMMATIC_EDGES,
    WEIR_GRAPH_ARENA_BYTES, /* of temps, in each instance */
    WEIR_GRAPH_INSTANCES,
    WEIR_GRAPH_REPLAYS,
    WEIR_GRAPH_PATCHES, /* nodes given new arguments */
    WEIR_GRAPH_REBUILDS /* instances built again because the driver could not patch them */
} weir_graph_counter_id;

/* 0 for NULL or an unknown counter. Any thread. */
WEIR_API uint64_t weir_graph_counter(const weir_graph *graph, weir_graph_counter_id counter);

WEIR_END_DECLS
