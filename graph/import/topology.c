#include "graph/import/topology.h"

#include "core/base/table.h"
#include "core/context/driver_status.h"

typedef struct {
    weir__topology *topology;
    weir_context *context;
    cu_graph graph;
    weir__arena *arena;
    weir__table vertex_of; /* by the driver's node */
    weir_error *error;
} reader;

static weir_status check(const reader *read, cu_result result) {
    return weir__driver_status(read->context, result, "listing the graph's nodes and edges", read->error);
}

static weir_status read_nodes(reader *read) {
    const weir__driver *driver = read->context->driver;
    weir__topology *topology = read->topology;
    weir_status status = check(read, driver->GraphGetNodes(read->graph, NULL, &topology->count));
    if (status || !topology->count) return status;
    cu_node *nodes = WEIR__TAKE(read->arena, cu_node, topology->count);
    topology->vertices = WEIR__TAKE(read->arena, weir__vertex, topology->count);
    if (!nodes || !topology->vertices) return weir__no_memory(read->error);
    status = check(read, driver->GraphGetNodes(read->graph, nodes, &topology->count));
    for (size_t i = 0; !status && i < topology->count; i++) {
        topology->vertices[i] = (weir__vertex){.raw = nodes[i]};
        if (!weir__table_put(&read->vertex_of, read->arena, (weir__key){nodes[i], 0}, &topology->vertices[i]))
            status = weir__no_memory(read->error);
    }
    return status;
}

static void link_edge(const reader *read, struct weir__vertex_edge *edge, cu_node from, cu_node to,
                      cu_edge_data data) {
    edge->from = weir__table_get(&read->vertex_of, (weir__key){from, 0});
    edge->to = weir__table_get(&read->vertex_of, (weir__key){to, 0});
    edge->programmatic = data.type == CU__GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC &&
                         data.from_port == CU__GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    edge->next_in = edge->to->in;
    edge->to->in = edge;
    edge->to->in_count++;
    edge->next_out = edge->from->out;
    edge->from->out = edge;
}

static weir_status read_edges(const reader *read) {
    const weir__driver *driver = read->context->driver;
    size_t count = 0;
    weir_status status = check(read, driver->GraphGetEdges(read->graph, NULL, NULL, NULL, &count));
    if (status || !count) return status;
    cu_node *from = WEIR__TAKE(read->arena, cu_node, count), *to = WEIR__TAKE(read->arena, cu_node, count);
    cu_edge_data *data = WEIR__TAKE(read->arena, cu_edge_data, count);
    struct weir__vertex_edge *edges = WEIR__TAKE(read->arena, struct weir__vertex_edge, count);
    if (!from || !to || !data || !edges) return weir__no_memory(read->error);
    status = check(read, driver->GraphGetEdges(read->graph, from, to, data, &count));
    /* Backwards, so that each list ends up in the driver's order. */
    for (size_t i = count; !status && i-- > 0;) link_edge(read, &edges[i], from[i], to[i], data[i]);
    return status;
}

/* Kahn's algorithm, with the sorted list as its own queue. */
static weir_status sort(weir__topology *topology, weir_error *error) {
    weir__vertex **end = &topology->first;
    for (size_t i = 0; i < topology->count; i++) {
        weir__vertex *vertex = &topology->vertices[i];
        vertex->unsorted_predecessors = vertex->in_count;
        if (!vertex->out) topology->sink_count++;
        if (vertex->in) continue;
        topology->source_count++;
        *end = vertex;
        end = &vertex->next;
    }
    size_t sorted = 0;
    for (const weir__vertex *vertex = topology->first; vertex; vertex = vertex->next) {
        sorted++;
        for (const struct weir__vertex_edge *edge = vertex->out; edge; edge = edge->next_out) {
            edge->to->unsorted_predecessors--;
            if (edge->to->unsorted_predecessors) continue;
            *end = edge->to;
            end = &edge->to->next;
        }
    }
    return sorted == topology->count ? WEIR_OK : WEIR__INVALID(error, "the graph's edges form a cycle");
}

weir_status weir__topology_read(weir__topology *topology, weir_context *context, cu_graph graph,
                                weir__arena *arena, weir_error *error) {
    reader read = {.topology = topology, .context = context, .graph = graph, .arena = arena, .error = error};
    weir_status status = read_nodes(&read);
    if (!status) status = read_edges(&read);
    return status ? status : sort(topology, error);
}
