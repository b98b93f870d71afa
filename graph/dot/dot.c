/* From an op or a graph to a whole drawing. */
#include "graph/compile/dag_build.h"
#include "graph/dot/drawing.h"
#include "graph/import/private_memory.h"
#include "graph/replay/graph.h"

#include <weir/dot.h>

static bool is_numbered_buffer(const weir__resource *resource) {
    return weir__has_memory(resource->kind) && !weir__is_private_memory(resource->buffer);
}

/* In the order of their first appearance, which is the reverse of the plan's list. */
static void number_resources(const weir__plan *plan, uint32_t *numbers) {
    uint32_t temps = 0, buffers = 0;
    for (const weir__resource *resource = plan->resources; resource; resource = resource->next) {
        if (resource->kind == WEIR__TEMP) temps++;
        if (is_numbered_buffer(resource)) buffers++;
    }
    for (const weir__resource *resource = plan->resources; resource; resource = resource->next) {
        if (resource->kind == WEIR__TEMP) numbers[resource->index] = temps--;
        if (is_numbered_buffer(resource)) numbers[resource->index] = buffers--;
    }
}

/* Draws from `first` to the end of a body, and returns the node after that. It recurses as control flow
 * nests, at most 16 deep. */
static uint32_t draw_body(weir__drawing *drawing, uint32_t first, const weir__step *within) {
    const weir__dag *dag = drawing->dag;
    uint32_t next = first;
    while (next < dag->count && dag->nodes[next].within == within) {
        uint32_t index = next++;
        const weir__node *node = &dag->nodes[index];
        if (node->role == WEIR__CONDITIONAL)
            weir__dot_print(&drawing->out,
                            "  subgraph cluster_%u {\n  label=\"\"; style=rounded; color=\"#bf8700\";\n",
                            index);
        weir__draw_node(drawing, index);
        if (node->role != WEIR__CONDITIONAL) continue;
        next = draw_body(drawing, next, node->step);
        drawing->nodes[index].last_within = next - 1;
        weir__dot_print(&drawing->out, "  }\n");
    }
    return next;
}

/* They come after every frame, since Graphviz moves a node into any frame that mentions it. */
static void draw_edges(weir__drawing *drawing) {
    const weir__node *nodes = drawing->dag->nodes;
    for (uint32_t i = drawing->dag->count; i--;)
        for (uint32_t p = 0; p < nodes[i].predecessor_count; p++)
            drawing->nodes[nodes[i].predecessors[p]].first_successor = i;
    for (uint32_t i = 0; i < drawing->dag->count; i++) {
        if (nodes[i].within && !nodes[i].predecessor_count)
            weir__dot_print(&drawing->out, "  n%u -> n%u [style=dotted, arrowhead=none];\n",
                            nodes[i].within->node, i);
        for (uint32_t p = 0; p < nodes[i].predecessor_count; p++)
            weir__draw_edge(drawing, nodes[i].predecessors[p], i);
    }
}

static void draw_caption(weir__drawing *drawing) {
    const weir__dag *dag = drawing->dag;
    weir__dot_text *out = &drawing->out;
    size_t edges = 0;
    for (uint32_t i = 0; i < dag->count; i++) edges += dag->nodes[i].predecessor_count;
    weir__dot_print(out, "  label=< <br/>%s: %u, edges: %zu",
                    weir__is_freezing(dag->plan) ? "nodes" : "steps", dag->count, edges);
    if (weir__is_freezing(dag->plan)) weir__dot_print(out, ", arena: %zu bytes", dag->arena_bytes);
    for (const weir__resource *resource = dag->plan->resources; resource; resource = resource->next) {
        if (resource->kind != WEIR__SLOT || resource->buffer) continue;
        weir__dot_print(out, "<br/>");
        weir__draw_resource(drawing, resource);
        weir__dot_print(out, " is a scalar %s", weir_type_name(resource->type));
    }
    weir__dot_print(out, ">;\n");
}

static char *draw(const weir__dag *dag, weir_error *error) {
    weir__drawing drawing = {.dag = dag,
                             .numbers = weir__calloc(dag->plan->resource_count, sizeof *drawing.numbers),
                             .nodes = weir__calloc(dag->count, sizeof *drawing.nodes)};
    drawing.out.failed = !drawing.numbers || !drawing.nodes;
    if (!drawing.out.failed) {
        number_resources(dag->plan, drawing.numbers);
        weir__dot_print(
            &drawing.out,
            "digraph weir {\n"
            "  graph [compound=true, fontname=Helvetica, fontsize=11, pad=0.2, ranksep=0.3];\n"
            "  node [shape=box, style=\"rounded,filled\", color=\"#8c959f\", margin=\"0.1,0.04\", "
            "fontname=Helvetica, fontsize=11];\n"
            "  edge [color=\"#57606a\", fontcolor=\"#57606a\", arrowsize=0.7, fontname=Helvetica, "
            "fontsize=10];\n");
        draw_caption(&drawing);
        draw_body(&drawing, 0, NULL);
        draw_edges(&drawing);
        weir__dot_print(&drawing.out, "}\n");
    }
    free(drawing.numbers);
    free(drawing.nodes);
    if (!drawing.out.failed) return drawing.out.text;
    free(drawing.out.text);
    weir__no_memory(error);
    return NULL;
}

static bool uses_only_other_contexts(const weir__dag *dag) {
    for (const weir__resource *resource = dag->plan->buffers; resource; resource = resource->next_buffer)
        if (!resource->context_index) return false;
    for (uint32_t i = 0; i < dag->count; i++)
        if (dag->nodes[i].step->has_context && !dag->nodes[i].step->context_index) return false;
    return dag->plan->contexts->count > 1;
}

char *weir_op_dot(weir_context *context, const weir_device_op *op, weir_error *error) {
    weir__plan *plan = weir__plan_dry_run(context, op, error);
    if (!plan) return NULL;
    weir__dag dag = {.plan = plan, .context = context};
    char *text = NULL;
    if (!weir__plan_order(plan) || !weir__dag_list_steps(&dag))
        weir__no_memory(error);
    else if (uses_only_other_contexts(&dag))
        weir_fail(error, WEIR_ERR_INVALID, "the op belongs to another context: pass one that it uses");
    else
        text = draw(&dag, error);
    weir__dag_free(&dag);
    weir__plan_free(plan);
    return text;
}

char *weir_graph_dot(const weir_graph *graph, weir_error *error) {
    if (graph) return draw(&graph->dag, error);
    weir_fail(error, WEIR_ERR_INVALID, "the graph is NULL");
    return NULL;
}
