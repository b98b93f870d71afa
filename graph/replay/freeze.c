/* From an op to a graph: its plan, the compiler, and the first instances. */
#include "core/base/options.h"
#include "core/context/driver_status.h"
#include "core/memory/guard.h"
#include "graph/compile/compile.h"
#include "graph/replay/instance.h"

enum { DEFAULT_MAX_INSTANCES = 8, MAX_INSTANCES = 256 };

static void destroy(void *object) {
    weir_graph *graph = object;
    if (weir__forked()) return;
    WEIR__ASSERT(!graph->in_use && !weir__step_queue_first(&graph->waiters));
    if (graph->instances) {
        WEIR__USE_CONTEXT(graph->context);
        for (size_t i = 0; i < graph->instance_count; i++) weir__instance_destroy(&graph->instances[i]);
    }
    if (graph->discarded) weir__discard_executables(graph->discarded);
    free(graph->instances);
    free(graph->patched_in_round);
    free(graph->scalars_to_check);
    weir__footprint_free(&graph->footprint);
    weir__dag_free(&graph->dag);
    weir__plan_free(graph->plan);
    weir_unref(graph->shared_arena);
    weir_unref(graph->op);
    weir_unref(graph->context);
    free(graph);
}

static void count_shape(weir_graph *graph) {
    const weir__dag *dag = &graph->dag;
    weir__graph_count(graph, WEIR_GRAPH_NODES, dag->count);
    weir__graph_count(graph, WEIR_GRAPH_ARENA_BYTES, dag->arena_bytes);
    for (const weir__node *node = dag->nodes; node < dag->nodes + dag->count; node++) {
        weir__graph_count(graph, WEIR_GRAPH_EDGES, node->predecessor_count);
        weir__graph_count(graph, WEIR_GRAPH_PROGRAMMATIC_EDGES, node->programmatic);
    }
}

static bool list_checks(weir_graph *graph) {
    weir__plan *plan = graph->plan;
    size_t count = 0;
    for (const weir__step *step = plan->steps.first; step; step = step->next)
        count += step->kind->work == WEIR__CHECKS;
    graph->checks = WEIR__TAKE(&plan->arena, const weir__step *, count);
    if (!graph->checks) return false;
    for (const weir__step *step = plan->steps.first; step; step = step->next)
        if (step->kind->work == WEIR__CHECKS) graph->checks[graph->check_count++] = step;
    return true;
}

static weir_status compile(weir_graph *graph, const weir_runtime *runtime, uint64_t passes,
                           weir_error *error) {
    graph->plan = weir__runtime_plan(runtime, WEIR__FOR_FREEZE, graph->op, error);
    if (!graph->plan) return error->status;
    graph->context = weir_ref(weir__plan_default_context(graph->plan));
    if (weir__compile(graph->plan, passes, &graph->dag, &graph->footprint, error)) return error->status;
    /* The graph may outlive the runtime, and with it the other contexts. */
    graph->plan->context = graph->context;
    graph->plan->contexts = NULL;
    graph->signals = passes & WEIR_PASS_SIGNAL_IN_GRAPH;
    graph->patched_in_round = weir__calloc(graph->dag.count, sizeof *graph->patched_in_round);
    graph->scalars_to_check = weir__calloc(graph->plan->resource_count, sizeof *graph->scalars_to_check);
    if (!graph->patched_in_round || !graph->scalars_to_check || !list_checks(graph))
        return weir__no_memory(error);
    count_shape(graph);
    return WEIR_OK;
}

static weir_status build_ahead(weir__instance *instance, weir_error *error) {
    /* A large copy of a slot has no node until a replay says where the slot is. */
    if (!weir__instance_can_build(instance)) return weir__instance_allocate(instance, error);
    if (weir__instance_build(instance, error)) return error->status;
    const weir_graph *graph = instance->graph;
    return weir__driver_status(graph->context, weir__executable_upload(&graph->dag, instance->exec),
                               "uploading the graph", error);
}

static weir_status make_instances(weir_graph *graph, const weir_graph_options *options, weir_error *error) {
    size_t count = options->max_instances;
    bool has_foreign_work = graph->dag.captures || graph->dag.has_imports;
    if (!count) count = WEIR__MAX(options->instances, has_foreign_work ? 1 : DEFAULT_MAX_INSTANCES);
    graph->instances = weir__calloc(count, sizeof *graph->instances);
    graph->discarded = weir__discarded_executables_new(&graph->dag, count);
    if (!graph->instances || !graph->discarded) return weir__no_memory(error);
    WEIR__USE_CONTEXT(graph->context);
    while (graph->instance_count < count) {
        weir__instance *instance = &graph->instances[graph->instance_count++];
        if (weir__instance_init(instance, graph, error)) return error->status;
        weir__list_append(&graph->idle, &instance->link);
        if (graph->instance_count <= options->instances && build_ahead(instance, error)) return error->status;
    }
    graph->usable = graph->instance_count;
    return WEIR_OK;
}

static weir_status read_options(weir_graph_options *options, const weir_graph_options *given,
                                weir_error *error) {
    if (WEIR__READ_OPTIONS(weir_graph_options, options, given, error)) return error->status;
    if (!options->instances) options->instances = 1;
    uint32_t count = options->max_instances ? options->max_instances : options->instances;
    if (count > MAX_INSTANCES)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%u instances are past the limit of %d", count,
                          MAX_INSTANCES);
    if (options->instances > count)
        return WEIR__INVALID(error, "instances is %u, above max_instances of %u", options->instances,
                             options->max_instances);
    if (options->skip_passes & ~(uint64_t)WEIR_PASS_ALL)
        return WEIR__INVALID(error, "skip_passes has a bit that is no weir_pass");
    return WEIR_OK;
}

/* With guards each temp has an allocation of its own, which would last as long as the arena. */
static bool may_share(const weir_graph *graph, const weir_buffer *arena) {
    return arena && arena->bytes >= graph->dag.arena_bytes && arena->root->context == graph->context &&
           !weir__uses_guards(graph->context);
}

static weir_graph *freeze(weir_runtime *runtime, weir_device_op *op, const weir_graph_options *given,
                          weir_buffer *arena, weir_error *error) {
    weir_graph_options options = {0};
    weir_error cause = {0};
    bool valid = !weir_op_status(op, &cause) && !weir__runtime_check(runtime, &cause) &&
                 !read_options(&options, given, &cause);
    weir_graph *graph = valid ? weir__object_new(sizeof *graph, destroy, &cause) : NULL;
    if (graph) {
        graph->op = op;
        weir__list_init(&graph->idle);
        weir__step_queue_init(&graph->waiters);
        if (!compile(graph, runtime, ~options.skip_passes, &cause)) {
            if (may_share(graph, arena)) graph->shared_arena = weir_ref(arena);
            if (!make_instances(graph, &options, &cause)) return graph;
        }
        weir_unref(graph);
    } else {
        weir_unref(op);
    }
    weir__propagate(error, &cause, NULL);
    return NULL;
}

weir_graph *weir_graph_freeze(weir_runtime *runtime, weir_device_op *op, const weir_graph_options *options,
                              weir_error *error) {
    return freeze(runtime, op, options, NULL, error);
}

weir_graph *weir__graph_freeze_on(weir_runtime *runtime, weir_device_op *op, weir_buffer *arena,
                                  weir_error *error) {
    return freeze(runtime, op, WEIR_GRAPH_OPTIONS(.max_instances = 1), arena, error);
}

uint64_t weir_graph_counter(const weir_graph *graph, weir_graph_counter_id counter) {
    if (!graph || (size_t)counter >= WEIR__LENGTH(graph->counters)) return 0;
    return atomic_load(&graph->counters[counter]);
}
