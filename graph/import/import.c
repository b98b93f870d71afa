/* An import is a freeze of one op, which holds the foreign nodes. Nesting the graph inlines that op, as for
 * any other graph. */
#include "core/base/options.h"
#include "core/context/driver_status.h"
#include "core/memory/buffer_check.h"
#include "graph/import/flatten.h"
#include "graph/import/private_memory.h"

#include <weir/import.h>

#include <stdio.h>

typedef struct {
    weir_device_op op;
    weir__foreign_graph graph;
    weir__arena arena;
    /* It also keeps the context, and the clone that has the kernels' arguments. */
    weir_buffer *private_memory;
    bool may_print;
    size_t use_count;
    weir_use uses[]; /* the declared buffers, and then the private memory */
} import_op;

static weir_status lower(const weir_device_op *leaf, weir__lowering *lowering) {
    const import_op *op = (const import_op *)leaf;
    WEIR__ASSERT(weir__is_freezing(lowering->plan) || weir__is_dry_run(lowering->plan));
    lowering->ops_visited += op->graph.count - 1;
    if (lowering->ops_visited > WEIR__MAX_OP_SIZE) return weir__op_too_large(&lowering->error);
    if (weir__set_next_context(lowering, op->private_memory->context, weir__import_step.name, "graph"))
        return lowering->error.status;
    const weir__access *accesses = weir__resolve_uses(lowering, op->uses, op->use_count, 0);
    if (!accesses) return weir__lower_fail_in(lowering, weir__import_step.name);
    lowering->plan->may_print |= op->may_print;
    weir__add_step_with_state(lowering, &weir__import_step, leaf, accesses, op->use_count,
                              (void *)&op->graph);
    return lowering->error.status;
}

static void destroy(void *object) {
    import_op *op = object;
    for (size_t i = 0; i < op->use_count; i++) weir_unref(op->uses[i].buffer);
    free(op->graph.nodes);
    weir__arena_free(&op->arena);
    free(op);
}

static size_t count_uses(const weir_use *uses) {
    size_t count = 0;
    while (uses && uses[count].mode) count++;
    return count;
}

static weir_context *choose_context(const weir_runtime *runtime, const weir_import_options *options) {
    if (options->context) return options->context;
    const weir_buffer *first = count_uses(options->uses) ? options->uses[0].buffer : NULL;
    return first && first->root->context ? first->root->context : weir_runtime_context(runtime);
}

static weir_status declare(import_op *op, weir_use use, weir__node_reader *reader, weir_error *error) {
    char role[48];
    snprintf(role, sizeof role, "declared buffer %zu", op->use_count);
    if (weir__check_buffer(use.buffer, weir__use_mode(use), role, error)) return error->status;
    if (!weir__has_memory(use.buffer->kind))
        return WEIR__INVALID(error,
                             "%s is %s, expected device or pinned memory: the graph's addresses are fixed",
                             role, weir__kind_name(use.buffer->kind));
    if (use.buffer->root->context != reader->context)
        return WEIR__INVALID(error, "%s belongs to another context", role);
    if (!weir__declared_memory_add(&reader->declared, use)) return weir__no_memory(error);
    op->uses[op->use_count++] = (weir_use){weir_ref(use.buffer), use.mode};
    return WEIR_OK;
}

/* The clone keeps the kernels' arguments, and the user objects that libraries have attached to the graph. */
static weir_status read_graph(import_op *op, const weir__node_reader *reader, cu_graph raw,
                              weir_error *error) {
    weir_context *context = reader->context;
    WEIR__USE_CONTEXT(context);
    cu_graph clone;
    cu_result result = context->driver->GraphClone(&clone, raw);
    if (result) {
        /* The driver does not say which node it cannot clone, but reading the original does. */
        if (weir__flatten(reader, raw, &op->graph, error)) return error->status;
        return weir__driver_status(context, result, "cloning the graph", error);
    }
    op->private_memory = weir__private_memory_new(context, clone, error);
    if (!op->private_memory) return error->status;
    op->uses[op->use_count++] = weir_scratch(op->private_memory);
    return weir__flatten(reader, clone, &op->graph, error);
}

static import_op *new_op(const weir_runtime *runtime, weir_context *context, cu_graph raw,
                         const weir_import_options *options, weir_error *error) {
    size_t count = count_uses(options->uses);
    import_op *op = weir__op_new(sizeof *op + (count + 1) * sizeof(weir_use), WEIR__OP_LEAF, lower, destroy);
    if (!op) {
        weir__no_memory(error);
        return NULL;
    }
    memset(&op->graph, 0, sizeof *op - offsetof(import_op, graph));
    op->may_print = options->may_print;
    weir__node_reader reader = {
        .context = context, .declared.contexts = weir__runtime_contexts(runtime), .arena = &op->arena};
    weir_status status = WEIR_OK;
    for (size_t i = 0; !status && i < count; i++) status = declare(op, options->uses[i], &reader, error);
    if (!status) status = read_graph(op, &reader, raw, error);
    weir__declared_memory_free(&reader.declared);
    if (!status) return op;
    weir_unref(&op->op);
    return NULL;
}

static weir_graph *import(weir_runtime *runtime, cu_graph raw, const weir_import_options *options,
                          weir_error *error) {
    if (weir__runtime_check(runtime, error)) return NULL;
    if (!raw) {
        weir_fail(error, WEIR_ERR_INVALID, "the CUDA graph is NULL");
        return NULL;
    }
    weir_context *context = choose_context(runtime, options);
    if (weir__context_check(context, error)) return NULL;
    import_op *op = new_op(runtime, context, raw, options, error);
    if (!op) return NULL;
    weir_graph *graph =
        weir_graph_freeze(runtime, &op->op, WEIR_GRAPH_OPTIONS(.skip_passes = options->skip_passes), error);
    if (graph) weir__private_memory_on_release(op->private_memory, options->destroy_data, options->data);
    return graph;
}

weir_graph *weir_graph_import(weir_runtime *runtime, struct CUgraph_st *raw, const weir_import_options *given,
                              weir_error *error) {
    weir_import_options options;
    weir_error cause = {0};
    if (!WEIR__READ_OPTIONS(weir_import_options, &options, given, &cause)) {
        weir_graph *graph = import(runtime, raw, &options, &cause);
        if (graph) return graph;
    }
    if (options.destroy_data) options.destroy_data(options.data);
    weir__propagate(error, &cause, "import");
    return NULL;
}
