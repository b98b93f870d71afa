/* Every graph, child or not, gets one first and one last node: an empty one where it has several of either.
 * So an edge into or out of a child graph stays one edge. */
#include "graph/import/flatten.h"

#include "core/context/driver_status.h"
#include "graph/import/topology.h"

#include <stdio.h>

enum { MAX_CHILD_DEPTH = 32 };

typedef struct {
    const weir__node_reader *reader;
    weir__foreign_graph *flat;
    size_t capacity;
    weir__arena scratch;
    weir_error *error;
    /* The node that is being read: its index at each level of child graphs. A failure leaves it as it is. */
    size_t path[MAX_CHILD_DEPTH + 1], depth;
    const char *name;
} flattener;

/* The predecessors of a node that is yet to be added. */
typedef struct {
    uint32_t *indices;
    uint32_t count;
    bool programmatic;
} edge_list;

static uint32_t last_index(const flattener *work) {
    return work->flat->count - 1;
}

/* Returns an empty node, which is valid until the next is added; or NULL. */
static weir__foreign_node *append(flattener *work, edge_list edges) {
    weir__foreign_graph *flat = work->flat;
    if (flat->count == WEIR__MAX_OP_SIZE) {
        weir_fail(work->error, WEIR_ERR_LIMIT, "the graph is past the limit of %zu nodes", WEIR__MAX_OP_SIZE);
        return NULL;
    }
    if (!WEIR__RESERVE(flat->nodes, work->capacity, (size_t)flat->count + 1)) {
        weir__no_memory(work->error);
        return NULL;
    }
    weir__foreign_node *node = memset(&flat->nodes[flat->count++], 0, sizeof *node);
    node->params.type = CU__GRAPH_NODE_TYPE_EMPTY;
    node->name = "empty";
    node->predecessors = edges.indices;
    node->predecessor_count = edges.count;
    return node;
}

static bool make_room(flattener *work, edge_list *edges, size_t count) {
    *edges = (edge_list){.indices = WEIR__TAKE(work->reader->arena, uint32_t, count)};
    if (!edges->indices) weir__no_memory(work->error);
    return edges->indices != NULL;
}

/* Two kernels can have an edge for each port. They become one ordinary edge. */
static bool list_edges(flattener *work, weir__vertex *vertex, edge_list *edges) {
    if (!make_room(work, edges, vertex->in_count)) return false;
    edges->programmatic = vertex->in_count == 1 && vertex->in->programmatic;
    for (const struct weir__vertex_edge *edge = vertex->in; edge; edge = edge->next_in) {
        if (edge->from->last_successor == vertex) continue;
        edge->from->last_successor = vertex;
        edges->indices[edges->count++] = edge->from->flat_index;
    }
    return true;
}

/* These recurse as child graphs nest, at most MAX_CHILD_DEPTH deep. */
static bool add_graph(flattener *work, cu_graph graph, edge_list into);

static bool add_child(flattener *work, cu_node raw, edge_list edges) {
    weir_context *context = work->reader->context;
    if (work->depth > MAX_CHILD_DEPTH) {
        weir_fail(work->error, WEIR_ERR_LIMIT, "child graphs are nested past the limit of %d",
                  MAX_CHILD_DEPTH);
        return false;
    }
    cu_graph child;
    cu_result result = context->driver->GraphChildGraphNodeGetGraph(raw, &child);
    if (weir__driver_status(context, result, "reading a child graph", work->error)) return false;
    return add_graph(work, child, edges);
}

static bool add_node(flattener *work, cu_node raw, edge_list edges) {
    weir_context *context = work->reader->context;
    unsigned type;
    cu_result result = context->driver->GraphNodeGetType(raw, &type);
    if (weir__driver_status(context, result, "reading the node's type", work->error)) return false;
    if (type == CU__GRAPH_NODE_TYPE_GRAPH) return add_child(work, raw, edges);
    weir__foreign_node *node = append(work, edges);
    if (!node) return false;
    node->starts_early = edges.programmatic;
    if (!weir__read_node(work->reader, raw, type, node, work->error)) return true;
    work->name = node->name;
    return false;
}

/* Adds an empty node, and makes `edges` the one edge from it. */
static bool add_fork(flattener *work, edge_list *edges) {
    if (!append(work, *edges) || !make_room(work, edges, 1)) return false;
    edges->indices[edges->count++] = last_index(work);
    return true;
}

static bool add_join(flattener *work, const weir__topology *topology) {
    edge_list edges;
    if (!make_room(work, &edges, topology->sink_count)) return false;
    for (const weir__vertex *vertex = topology->first; vertex; vertex = vertex->next)
        if (!vertex->out) edges.indices[edges.count++] = vertex->flat_index;
    return append(work, edges) != NULL;
}

static bool add_graph(flattener *work, cu_graph graph, edge_list into) {
    weir__topology topology = {0};
    if (weir__topology_read(&topology, work->reader->context, graph, &work->scratch, work->error))
        return false;
    if (topology.source_count != 1 && !add_fork(work, &into)) return false;
    for (weir__vertex *vertex = topology.first; vertex; vertex = vertex->next) {
        work->path[work->depth++] = (size_t)(vertex - topology.vertices);
        edge_list edges = into;
        if (vertex->in && !list_edges(work, vertex, &edges)) return false;
        if (!add_node(work, vertex->raw, edges)) return false;
        vertex->flat_index = last_index(work);
        work->depth--;
    }
    return topology.sink_count <= 1 || add_join(work, &topology);
}

/* Such as "node 2.0 (copy)", for the first node of the child graph that is node 2. */
static void name_failed_node(const flattener *work, char *text, size_t size) {
    size_t length = (size_t)snprintf(text, size, "node %zu", work->path[0]);
    for (size_t level = 1; level < work->depth && length < size; level++)
        length += (size_t)snprintf(text + length, size - length, ".%zu", work->path[level]);
    if (work->name && length < size) snprintf(text + length, size - length, " (%s)", work->name);
}

weir_status weir__flatten(const weir__node_reader *reader, cu_graph graph, weir__foreign_graph *flat,
                          weir_error *error) {
    weir_error cause = {0};
    flattener work = {.reader = reader, .flat = flat, .error = &cause};
    bool added = add_graph(&work, graph, (edge_list){0});
    weir__arena_free(&work.scratch);
    if (added) return WEIR_OK;
    char node[256];
    name_failed_node(&work, node, sizeof node);
    return weir__propagate(error, &cause, work.depth ? node : NULL);
}
