#include "graph/replay/nodes.h"

#include "core/context/driver_status.h"

#include <string.h>

/* The driver's parameters point into the rest. */
typedef struct {
    cu_node_params params;
    weir__command command;
    void *arguments[WEIR__MAX_PARAMS];
} description;

/* The conditional node of a control-flow step. */
static struct weir__driver_node *conditional_of(const weir__instance *instance, const weir__step *step) {
    return &instance->nodes[step->node]; /* NOLINT(clang-analyzer-core.NullDereference): a test has a step */
}

static void describe(const weir__instance *instance, uint32_t index, description *out) {
    const weir__dag *dag = &instance->graph->dag;
    const weir__command *command = &out->command;
    cu_context context = instance->graph->context->raw;
    cu_node_params *params = memset(&out->params, 0, sizeof *params);
    const weir__node *node = &dag->nodes[index];
    uint64_t target =
        node->role == WEIR__TEST ? conditional_of(instance, node->step)->condition : instance->flag->address;
    weir__node_command(dag, node, &instance->wanted, target, &out->command);
    if (node->foreign && !node->function) {
        *params = node->foreign->params;
        return;
    }
    switch (command->kind) {
    case WEIR__LAUNCH: weir__command_kernel_node(command, out->arguments, params); break;
    case WEIR__COPY:
        params->type = CU__GRAPH_NODE_TYPE_MEMCPY;
        params->memcpy.copyCtx = context;
        params->memcpy.copyParams = weir__command_copy_3d(command);
        break;
    case WEIR__FILL:
        params->type = CU__GRAPH_NODE_TYPE_MEMSET;
        params->memset = (cu_memset_params){.dst = command->fill.to,
                                            .value = (unsigned)command->fill.bits,
                                            .elementSize = (unsigned)command->fill.size,
                                            .width = command->fill.count,
                                            .height = 1,
                                            .ctx = context};
        break;
    default: params->type = CU__GRAPH_NODE_TYPE_EMPTY;
    }
}

/* Older drivers mishandle a child graph with no nodes, so such a capture is dropped. */
static cu_result drop_if_empty(const weir__driver *driver, cu_graph *captured) {
    size_t count = 0;
    cu_result result = driver->GraphGetNodes(*captured, NULL, &count);
    if (result || count) return result;
    driver->GraphDestroy(*captured);
    *captured = NULL;
    return CU__SUCCESS;
}

/* `*captured` stays NULL if the function enqueues nothing. The capture has a stream of its own, so one that
 * fails invalidates no other work. */
static weir_status capture(weir__instance *instance, weir__step *step, cu_graph *captured,
                           weir_error *error) {
    weir_context *context = instance->graph->context;
    const weir__driver *driver = context->driver;
    cu_stream stream;
    cu_result result = driver->StreamCreateWithPriority(&stream, CU__STREAM_NON_BLOCKING, 0);
    if (result) return weir__driver_status(context, result, "creating a stream", error);
    result = driver->StreamBeginCapture(stream, CU__STREAM_CAPTURE_MODE_THREAD_LOCAL);
    if (!result) {
        step->kind->enqueue(step, &instance->wanted, stream, error);
        result = driver->StreamEndCapture(stream, captured);
    }
    if (!result) result = drop_if_empty(driver, captured);
    driver->StreamDestroy(stream);
    weir__driver_status(context, result, "capturing the function's work", error);
    return error->status;
}

/* The driver refuses some attributes' defaults, so those that the node has already are left alone. */
static cu_result set_foreign_attributes(const weir__driver *driver, cu_node node,
                                        const weir__foreign_node *foreign) {
    for (uint32_t i = 0; i < foreign->attribute_count; i++) {
        const cu_launch_attribute *wanted = &foreign->attributes[i];
        cu_attribute_value present = {0};
        cu_result result = driver->GraphKernelNodeGetAttribute(node, wanted->id, &present);
        if (!result && memcmp(present.pad, wanted->value.pad, sizeof present.pad) != 0)
            result = driver->GraphKernelNodeSetAttribute(node, wanted->id, &wanted->value);
        if (result) return result;
    }
    return CU__SUCCESS;
}

static weir_status make_node(weir__instance *instance, uint32_t index, const cu_node *dependencies,
                             weir_error *error) {
    static const cu_edge_data programmatic = {.from_port = CU__GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                              .type = CU__GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    weir_context *context = instance->graph->context;
    const weir__driver *driver = context->driver;
    const weir__node *node = &instance->graph->dag.nodes[index];
    struct weir__driver_node *made = &instance->nodes[index];
    cu_graph graph = node->within ? conditional_of(instance, node->within)->body : instance->raw;
    cu_graph captured = NULL;
    cu_result result = CU__SUCCESS;
    if (node->role == WEIR__TEST && node->within != node->step)
        result = driver->GraphConditionalHandleCreate(&conditional_of(instance, node->step)->condition, graph,
                                                      context->raw, 0, 0);

    description described;
    describe(instance, index, &described);
    if (weir__command_status(&described.command, error)) return error->status;
    if (node->role == WEIR__CONDITIONAL) {
        bool loops = weir__step_control(node->step)->form != WEIR__IF;
        described.params.type = CU__GRAPH_NODE_TYPE_CONDITIONAL;
        described.params.conditional =
            (cu_conditional_params){.handle = made->condition,
                                    .type = loops ? CU__GRAPH_COND_TYPE_WHILE : CU__GRAPH_COND_TYPE_IF,
                                    .size = 1,
                                    .ctx = context->raw};
    } else if (node->role == WEIR__CAPTURE && node->step) {
        capture(instance, node->step, &captured, error);
    }
    if (captured) {
        described.params.type = CU__GRAPH_NODE_TYPE_GRAPH;
        described.params.graph.graph = captured;
    }
    if (!result && !error->status)
        result = driver->GraphAddNode(&made->raw, graph, node->predecessor_count ? dependencies : NULL,
                                      node->programmatic ? &programmatic : NULL, node->predecessor_count,
                                      &described.params);
    if (!result && weir__is_foreign_kernel(node))
        result = set_foreign_attributes(driver, made->raw, node->foreign);
    else if (!result && described.params.type == CU__GRAPH_NODE_TYPE_KERNEL)
        result = weir__set_node_attributes(driver, made->raw, &described.command.launch.shape);
    if (captured) driver->GraphDestroy(captured); /* the node has a copy */
    if (!result && !error->status && node->role == WEIR__CONDITIONAL)
        made->body = described.params.conditional.phGraph_out[0];
    weir__driver_status(context, result, "adding a node to the graph", error);
    return error->status;
}

static weir_status add_node(weir__instance *instance, uint32_t index, cu_node *dependencies,
                            weir_error *error) {
    const weir__driver *driver = instance->graph->context->driver;
    const weir__node *node = &instance->graph->dag.nodes[index];
    const char *label = node->step ? node->step->label : NULL;
    for (uint32_t p = 0; p < node->predecessor_count; p++)
        dependencies[p] = instance->nodes[node->predecessors[p]].raw;
    WEIR__LOCAL_ERROR(cause);
    if (driver->set_label) driver->set_label(label);
    make_node(instance, index, dependencies, &cause);
    if (driver->set_label) driver->set_label(NULL);
    if (!cause.status) return WEIR_OK;
    weir_error named = {0};
    const char *name = node->step ? weir__step_name(node->step) : NULL;
    weir__propagate(&named, &cause, node->foreign ? node->foreign->name : name);
    return weir__propagate(error, &named, label);
}

weir_status weir__add_nodes(weir__instance *instance, weir_error *error) {
    uint32_t count = instance->graph->dag.count;
    cu_node *dependencies = (cu_node *)weir__calloc(count, sizeof(cu_node));
    weir_status status = dependencies ? WEIR_OK : weir__no_memory(error);
    for (uint32_t i = 0; !status && i < count; i++) status = add_node(instance, i, dependencies, error);
    free((void *)dependencies);
    return status;
}

cu_result weir__patch_node(weir__instance *instance, uint32_t index) {
    if (instance->graph->dag.nodes[index].role == WEIR__CAPTURE) return CU__ERROR_NOT_SUPPORTED;
    if (instance->graph->dag.nodes[index].foreign) return CU__SUCCESS; /* its addresses are fixed */
    description described;
    describe(instance, index, &described);
    if (described.params.type == CU__GRAPH_NODE_TYPE_EMPTY) return CU__SUCCESS;
    if (weir__command_status(&described.command, NULL))
        return CU__ERROR_INVALID_VALUE; /* the rebuild says why */
    weir__graph_count(instance->graph, WEIR_GRAPH_PATCHES, 1);
    return instance->graph->context->driver->GraphExecNodeSetParams(
        instance->exec, instance->nodes[index].raw, &described.params);
}
