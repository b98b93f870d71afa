/* From an op to a graph: lower, order, the passes, and the first instances. */
#include "graph/replay/graph.h"

#include "weir_graph_kernels.h"

enum { DEFAULT_MAX_INSTANCES = 8, MAX_INSTANCES = 256 };

static void destroy(void *object) {
    weir_graph *graph = object;
    if (weir__forked()) return;
    {
        WEIR__USE_CONTEXT(graph->context);
        for (size_t i = 0; i < graph->instance_count; i++) weir__instance_destroy(&graph->instances[i]);
    }
    free(graph->instances);
    free(graph->patched_in);
    weir__free_parts(graph);
    weir__dag_free(&graph->dag);
    weir__arena_free(&graph->plan.arena);
    weir_unref(graph->op);
    weir_unref(graph->context);
    free(graph);
}

static bool run_passes(weir__dag *dag, uint64_t passes) {
    if (passes & WEIR_PASS_PRUNE_EDGES && !weir__pass_prune_edges(dag)) return false;
    if (passes & WEIR_PASS_LIMIT_WIDTH && !weir__pass_limit_width(dag)) return false;
    /* Lining nodes up makes more edges implied. */
    if (passes & WEIR_PASS_PRUNE_EDGES && !weir__pass_prune_edges(dag)) return false;
    if (passes & WEIR_PASS_COPY_BY_KERNEL) weir__pass_copy_by_kernel(dag);
    if (passes & WEIR_PASS_SIGNAL_IN_GRAPH && !weir__pass_signal_in_graph(dag)) return false;
    if (passes & WEIR_PASS_PROGRAMMATIC) weir__pass_programmatic(dag);
    return weir__dag_trace_ancestry(dag) && weir__pass_lay_out_temps(dag, passes & WEIR_PASS_SHARE_TEMPS);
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

static weir_status compile(weir_graph *graph, weir_runtime *runtime, uint64_t passes, weir_error *error) {
    weir__plan *plan = &graph->plan;
    *plan =
        (weir__plan){.serial = 1, .context = graph->context, .several = runtime->several, .freezing = true};
    if (weir__lower(plan, &runtime->walk, graph->op, NULL, error)) return error->status;
    weir_unref(graph->context);
    graph->context = plan->context = weir_ref(runtime->contexts.at[plan->home]);
    plan->several = NULL; /* the graph may outlive the runtime */
    graph->dag.plan = plan;
    graph->dag.kernels = weir__builtin_binary(graph->context, &weir_graph_kernels_image, error);
    if (!graph->dag.kernels || weir__dag_build(&graph->dag, error)) return error->status;
    graph->signals = passes & WEIR_PASS_SIGNAL_IN_GRAPH;
    if (!run_passes(&graph->dag, passes) || !weir__find_parts(graph) ||
        !(graph->patched_in = weir__calloc(graph->dag.count, sizeof *graph->patched_in)))
        return weir__no_memory(error);
    count_shape(graph);
    return WEIR_OK;
}

/* Otherwise the instance's first launch would do it, on the loop. */
static void upload(const weir__instance *instance) {
    const weir__driver *driver = instance->graph->context->driver;
    cu_stream stream;
    if (driver->StreamCreateWithPriority(&stream, CU__STREAM_NON_BLOCKING, 0)) return;
    driver->GraphUpload(instance->exec, stream);
    driver->StreamDestroy(stream);
}

static weir_status make_instances(weir_graph *graph, const weir_graph_options *options, weir_error *error) {
    size_t most = options->max_instances;
    if (!most) most = WEIR__MAX(options->instances, graph->dag.captures ? 1 : DEFAULT_MAX_INSTANCES);
    if (!(graph->instances = weir__calloc(most, sizeof *graph->instances))) return weir__no_memory(error);
    WEIR__USE_CONTEXT(graph->context);
    while (graph->instance_count < most) {
        weir__instance *instance = &graph->instances[graph->instance_count++];
        if (weir__instance_init(instance, graph, error)) return error->status;
        weir__list_append(&graph->idle, &instance->link);
        if (graph->instance_count > options->instances) continue;
        /* A large copy of a slot has no node until a replay says where the slot is. */
        bool can_build = weir__instance_can_build(instance);
        if ((can_build ? weir__instance_build : weir__instance_allocate)(instance, error))
            return error->status;
        if (can_build) upload(instance);
    }
    graph->usable = graph->instance_count;
    return WEIR_OK;
}

static weir_status read_options(weir_graph_options *options, const weir_graph_options *given,
                                weir_error *error) {
    if (WEIR__READ_OPTIONS(weir_graph_options, options, given, error)) return error->status;
    if (!options->instances) options->instances = 1;
    uint32_t most = options->max_instances ? options->max_instances : options->instances;
    if (most > MAX_INSTANCES)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%u instances are past the limit of %d", most,
                          MAX_INSTANCES);
    if (options->instances > most)
        return WEIR__INVALID(error, "instances is %u, above max_instances of %u", options->instances,
                             options->max_instances);
    if (options->skip_passes & ~(uint64_t)WEIR_PASS_ALL)
        return WEIR__INVALID(error, "skip_passes has a bit that is no weir_pass");
    return WEIR_OK;
}

weir_graph *weir_graph_freeze(weir_runtime *runtime, weir_device_op *op, const weir_graph_options *given,
                              weir_error *error) {
    weir_graph_options options = {0};
    weir_error cause = {0};
    bool valid = !weir_op_status(op, &cause) && !weir__runtime_check(runtime, &cause) &&
                 !read_options(&options, given, &cause);
    weir_graph *graph = valid ? weir__object_new(sizeof *graph, destroy, &cause) : NULL;
    if (graph) {
        graph->context = weir_ref(runtime->context);
        graph->runtime_id = runtime->id;
        graph->op = op;
        weir__list_init(&graph->idle);
        weir__list_init(&graph->waiters);
        if (!compile(graph, runtime, ~options.skip_passes, &cause) &&
            !make_instances(graph, &options, &cause))
            return graph;
        weir_unref(graph);
    } else {
        weir_unref(op);
    }
    weir__propagate(error, &cause, NULL);
    return NULL;
}

uint64_t weir_graph_counter(const weir_graph *graph, weir_graph_counter_id counter) {
    return graph && (size_t)counter < WEIR__LENGTH(graph->counters) ? atomic_load(&graph->counters[counter])
                                                                    : 0;
}
