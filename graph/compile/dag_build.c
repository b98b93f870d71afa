/* From steps to nodes. A control-flow step becomes a test, a conditional node, the nodes of its body and, for
 * a loop, a test at the end of the body. All of them lie in the one array. */
#include "graph/compile/dag.h"

#include "async/plan/order.h"
#include "weir_control_kernels.h"

typedef struct {
    weir__dag *dag;
    size_t capacity;
    weir_error *error;
    const weir__step *ahead; /* in a body that runs in single file, the step last added */
} builder;

static weir__node *append(builder *build, weir__node node, size_t most_predecessors) {
    weir__dag *dag = build->dag;
    node.predecessors = WEIR__TAKE(&dag->plan->arena, uint32_t, most_predecessors);
    if (!node.predecessors ||
        !WEIR__RESERVE(dag->nodes, build->capacity, (size_t)dag->count + 2)) { /* one to signal */
        weir__no_memory(build->error);
        return NULL;
    }
    dag->nodes[dag->count] = node;
    return &dag->nodes[dag->count++];
}

static weir__node *append_after(builder *build, weir__node node, uint32_t predecessor) {
    weir__node *added = append(build, node, 1);
    if (added) added->predecessors[added->predecessor_count++] = predecessor;
    return added;
}

/* Adds a node that has the step's own edges, or in a single file the one edge from the step ahead. */
static weir__node *append_step(builder *build, weir__step *step, const weir__step *within, weir__role role) {
    if (build->ahead)
        return append_after(build, (weir__node){.step = step, .within = within, .role = role},
                            build->ahead->index);
    weir__node *node =
        append(build, (weir__node){.step = step, .within = within, .role = role}, step->unretired);
    for (const weir__edge *edge = step->in; node && edge; edge = edge->next_in) {
        weir__node *from = &build->dag->nodes[edge->from->index];
        if (from->last_follower != build->dag->count)
            node->predecessors[node->predecessor_count++] = edge->from->index;
        from->last_follower = build->dag->count;
    }
    return node;
}

static bool add_work(builder *build, weir__step *step, const weir__step *within) {
    weir__node *node = append_step(build, step, within, step->kind->enqueue ? WEIR__CAPTURE : WEIR__WORK);
    if (!node) return false;
    step->index = build->dag->count - 1;
    weir__command command;
    weir__node_shape(build->dag, node, &command);
    node->does_nothing = node->role == WEIR__WORK && command.kind == WEIR__NOTHING;
    if (command.kind == WEIR__LAUNCH) node->function = command.launch.function;
    node->cooperative = command.kind == WEIR__LAUNCH && command.launch.shape.flags & WEIR_LAUNCH_COOPERATIVE;
    if (command.kind == WEIR__FILL && command.fill.size == 8)
        node->function = build->dag->plan->context->fill_kernel;
    build->dag->captures |= node->role == WEIR__CAPTURE;
    return true;
}

static bool add_test_again(builder *build, weir__step *step, const weir__function *function) {
    const weir__steps *body = &weir__step_control(step)->body;
    weir__node test = {.step = step, .within = step, .role = WEIR__TEST, .function = function};
    if (build->ahead) return append_after(build, test, build->ahead->index);
    weir__node *node = append(build, test, body->count);
    for (const weir__step *last = body->first; node && last; last = last->next)
        if (!last->out) node->predecessors[node->predecessor_count++] = last->index;
    return node;
}

static bool has_work_after(const weir__dag *dag, uint32_t index) {
    while (++index < dag->count)
        if (!dag->nodes[index].does_nothing) return true;
    return false;
}

/* Such a body runs in single file: with driver 580, two loops side by side within a loop never ended. */
static bool has_control_flow(const weir__steps *body) {
    for (weir__step *step = body->first; step; step = step->next)
        if (weir__step_control(step)) return true;
    return false;
}

/* These recurse as control flow nests, at most 16 deep. */
static bool add_steps(builder *build, weir__steps *steps, const weir__step *within);

static bool add_control(builder *build, weir__step *step, const weir__step *within) {
    weir__control *control = weir__step_control(step);
    const weir__binary *kernels =
        weir__builtin_binary(build->dag->plan->context, &weir_control_kernels_image, build->error);
    weir__node *node = kernels ? append_step(build, step, within, WEIR__TEST) : NULL;
    if (!node) return false;
    bool counts = control->form == WEIR__REPEAT;
    node->function = weir__binary_find(kernels, counts ? "start_count" : "test", NULL);

    step->index = build->dag->count;
    if (!append_after(build, (weir__node){.step = step, .within = within, .role = WEIR__CONDITIONAL},
                      step->index - 1) ||
        !add_steps(build, &control->body, step))
        return false;
    /* Before CUDA 12.8 an empty body hangs, so such an if ends with a test as a loop does. */
    return (control->form == WEIR__IF && has_work_after(build->dag, step->index)) ||
           add_test_again(build, step, weir__binary_find(kernels, counts ? "count_down" : "test", NULL));
}

static bool add_steps(builder *build, weir__steps *steps, const weir__step *within) {
    if (!weir__order(build->dag->plan, steps, NULL)) return !weir__no_memory(build->error);
    bool single_file = within && has_control_flow(steps);
    build->ahead = NULL;
    for (weir__step *step = steps->first; step; step = step->next) {
        if (!(weir__step_control(step) ? add_control : add_work)(build, step, within)) return false;
        build->ahead = single_file ? step : NULL;
    }
    return true;
}

weir_status weir__dag_build(weir__dag *dag, weir_error *error) {
    return add_steps(&(builder){.dag = dag, .error = error}, &dag->plan->steps, NULL) ? WEIR_OK
                                                                                      : error->status;
}
