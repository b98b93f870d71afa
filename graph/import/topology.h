/* The nodes and edges of one graph of the driver's, without those of its child graphs. */
#pragma once

#include "core/base/arena.h"
#include "core/context/context.h"

typedef struct weir__vertex {
    cu_node raw;
    struct weir__vertex_edge {
        struct weir__vertex *from, *to;
        struct weir__vertex_edge *next_in, *next_out;
        bool programmatic;
    } *in, *out;
    size_t in_count;
    size_t unsorted_predecessors; /* while sorting */
    struct weir__vertex *next;    /* in the sorted list, where each follows its predecessors */
    /* These two are for the caller. */
    uint32_t flat_index;
    const struct weir__vertex *last_successor;
} weir__vertex;

typedef struct {
    weir__vertex *vertices; /* as cuGraphGetNodes lists them */
    weir__vertex *first;    /* of the sorted list, or NULL */
    size_t count, source_count, sink_count;
} weir__topology;

/* Fills a zeroed topology, with memory from the arena. A graph with a cycle is refused. The context is
 * current.
 */
weir_status weir__topology_read(weir__topology *topology, weir_context *context, cu_graph graph,
                                weir__arena *arena, weir_error *error);
