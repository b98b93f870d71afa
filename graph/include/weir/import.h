/* Making a weir_graph of a CUDA graph that other code has captured or built. */
#pragma once

#include <weir/graph.h>

/* What CUgraph and cudaGraph_t point to. */
struct CUgraph_st;

WEIR_BEGIN_DECLS

typedef struct {
    size_t size;
    /* The device and pinned buffers that the graph touches: WEIR_USES(...). A replay is ordered by them.
     * Memory that only the graph uses, and that is not weir's, needs no declaration. */
    const weir_use *uses;
    /* Frees what the nodes need, such as their memory and their modules. It runs once. If the import fails,
     * that is before it returns. Otherwise it is in the background, once the graph and every op and graph
     * that holds it have gone; weir_context_trim() waits for it then. It may release handles, but not make
     * calls of weir's that block. */
    void *data;
    void (*destroy_data)(void *data);
    /* The one that the nodes run in. By default it is that of the first declared buffer, or else the
     * runtime's first. */
    weir_context *context;
    bool may_print;       /* its kernels may call printf, so each replay ends by flushing their output */
    uint64_t skip_passes; /* weir_pass values, or-ed */
} weir_import_options;

#define WEIR_IMPORT_OPTIONS(...) WEIR_OPTIONS(weir_import_options, __VA_ARGS__)

/* Copies `raw` into a graph that is replayed, drawn and nested like any other. `raw` stays yours, to change
 * or destroy at once, but no other thread may use it during the call. The graph retains the declared buffers,
 * and has one instance. Its replays never overlap, also where other graphs nest it.
 *
 * Returns a new reference, or NULL. It takes kernel, copy, memset, empty and child graph nodes. Any other is
 * WEIR_ERR_UNSUPPORTED, as is a copy of plain host memory. A node of another context is WEIR_ERR_INVALID, as
 * is a copy or memset that contradicts the declarations. The message names the node. Any thread, while the
 * runtime is alive. It blocks and stalls as weir_graph_freeze() does. */
WEIR_API weir_graph *weir_graph_import(weir_runtime *runtime, struct CUgraph_st *raw,
                                       const weir_import_options *options, weir_error *error);

WEIR_END_DECLS
