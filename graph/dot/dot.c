/* From an op or a graph to a whole drawing. */
#include "graph/dot/drawing.h"

#include "async/plan/order.h"
#include "graph/replay/graph.h"

#include <weir/dot.h>

/* In the order of their first appearance, which is the reverse of the plan's list. */
static void number_resources(const weir__plan *plan, uint32_t *numbers) {
    uint32_t counts[2] = {0};
    for (const weir__resource *resource = plan->resources; resource; resource = resource->next)
        if (resource->buffer && resource->kind != WEIR__SLOT) counts[resource->kind == WEIR__TEMP]++;
    for (const weir__resource *resource = plan->resources; resource; resource = resource->next)
        if (resource->buffer && resource->kind != WEIR__SLOT)
            numbers[resource->index] = counts[resource->kind == WEIR__TEMP]--;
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
            drawing->nodes[nodes[i].predecessors[p]].first_follower = i;
    for (uint32_t i = 0; i < drawing->dag->count; i++) {
        if (nodes[i].within && !nodes[i].predecessor_count)
            weir__dot_print(&drawing->out, "  n%u -> n%u [style=dotted, arrowhead=none];\n",
                            nodes[i].within->index, i);
        for (uint32_t p = 0; p < nodes[i].predecessor_count; p++)
            weir__draw_edge(drawing, nodes[i].predecessors[p], i);
    }
}

static void draw_caption(weir__drawing *drawing) {
    const weir__dag *dag = drawing->dag;
    weir__dot_text *out = &drawing->out;
    size_t edges = 0;
    for (uint32_t i = 0; i < dag->count; i++) edges += dag->nodes[i].predecessor_count;
    weir__dot_print(out, "  label=< <br/>%s: %u, edges: %zu", dag->plan->freezing ? "nodes" : "steps",
                    dag->count, edges);
    if (dag->plan->freezing) weir__dot_print(out, ", arena: %zu bytes", dag->arena_bytes);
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

/* Makes one node of each step, with no tests and none of the graph layer's kernels. It recurses likewise. */
static bool list_steps(weir__dag *dag, size_t *capacity, weir__steps *steps, const weir__step *within) {
    if (!weir__order(dag->plan, steps, NULL)) return false;
    for (weir__step *step = steps->first; step; step = step->next) {
        weir__control *control = weir__step_control(step);
        weir__node node = {.step = step,
                           .within = within,
                           .role = control ? WEIR__CONDITIONAL : WEIR__WORK,
                           .predecessors = WEIR__TAKE(&dag->plan->arena, uint32_t, step->unretired)};
        if (!node.predecessors || !WEIR__RESERVE(dag->nodes, *capacity, (size_t)dag->count + 1)) return false;
        step->index = dag->count++;
        for (const weir__edge *edge = step->in; edge; edge = edge->next_in) {
            weir__node *from = &dag->nodes[edge->from->index];
            if (from->last_follower != dag->count)
                node.predecessors[node.predecessor_count++] = edge->from->index;
            from->last_follower = dag->count;
        }
        dag->nodes[step->index] = node;
        if (control && !list_steps(dag, capacity, &control->body, step)) return false;
    }
    return true;
}

static bool is_wholly_elsewhere(const weir__dag *dag) {
    for (const weir__resource *resource = dag->plan->resources; resource; resource = resource->next)
        if (weir__has_memory(resource->kind) && !resource->site) return false;
    for (uint32_t i = 0; i < dag->count; i++)
        if (dag->nodes[i].step->located && !dag->nodes[i].step->site) return false;
    return dag->plan->several->count > 1;
}

char *weir_op_dot(weir_context *context, const weir_device_op *op, weir_error *error) {
    if (weir_op_status(op, error) || weir__context_check(context, error)) return NULL;
    weir__contexts contexts = {.at = {context}, .count = 1};
    weir__plan plan = {.serial = 1, .context = context, .several = &contexts, .dry_run = true};
    weir__dag dag = {.plan = &plan};
    weir__walk walk = {0};
    size_t capacity = 0;
    char *text = NULL;
    if (!weir__lower(&plan, &walk, op, NULL, error)) {
        if (!list_steps(&dag, &capacity, &plan.steps, NULL))
            weir__no_memory(error);
        else if (is_wholly_elsewhere(&dag))
            weir_fail(error, WEIR_ERR_INVALID, "the op belongs to another context: pass one that it uses");
        else
            text = draw(&dag, error);
    }
    free(walk.frames);
    weir__dag_free(&dag);
    weir__arena_free(&plan.arena);
    return text;
}

char *weir_graph_dot(const weir_graph *graph, weir_error *error) {
    if (graph) return draw(&graph->dag, error);
    weir_fail(error, WEIR_ERR_INVALID, "the graph is NULL");
    return NULL;
}
