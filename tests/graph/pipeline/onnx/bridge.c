/* Lets bridge.py, through ctypes, run a model from pinned memory to pinned memory. */
#include "bridge_error.h"

#include <weir/pipeline.h>
#include <weir/weir.h>

#include <stdlib.h>

enum { MAX_PORTS = 64, MAX_DIMENSIONS = MAX_PORTS * WEIR_MAX_RANK };

/* A model at one set of sizes. Its ports are the inputs, and then the outputs. */
typedef struct {
    weir_device_op *op;
    size_t kernels, port_count;
    weir_tensor tensors[MAX_PORTS];
    weir_buffer *buffers[MAX_PORTS];
    weir_binding bindings[MAX_PORTS];
} request;

static weir_context *context;
static weir_runtime *runtime;

void bridge_open(void) {
    context = weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "cpu"), &error);
    runtime = weir_runtime_new(NULL, context, NULL, &error);
}

weir_pipeline *bridge_load(const char *path, weir_type precision) {
    return weir_pipeline_load_with(context, path, WEIR_PIPELINE_OPTIONS(.precision = precision), &error);
}

void bridge_finish(request *r) {
    for (size_t i = 0; i < r->port_count; i++) weir_unref(r->buffers[i]);
    weir_unref(r->op);
    free(r);
}

static void add_ports(request *r, const weir_pipeline *pipeline, weir_side side, const size_t *sizes) {
    for (size_t i = 0; i < weir_pipeline_count(pipeline, side) && !error.status; i++) {
        weir_tensor *tensor = &r->tensors[r->port_count];
        if (weir_pipeline_describe_at(pipeline, side, i, sizes, tensor, &error)) return;
        weir_buffer *buffer = weir_buffer_new_pinned(context, tensor->type, tensor->count, &error);
        r->bindings[r->port_count] = weir_bind_buffer(tensor->name, buffer);
        r->buffers[r->port_count++] = buffer;
    }
}

request *bridge_prepare(const weir_pipeline *pipeline, const weir_tensor *inputs) {
    size_t sizes[MAX_DIMENSIONS];
    if (weir_pipeline_count(pipeline, WEIR_INPUT) + weir_pipeline_count(pipeline, WEIR_OUTPUT) > MAX_PORTS) {
        weir_fail(&error, WEIR_ERR_LIMIT, "the bridge takes %d inputs and outputs", MAX_PORTS);
        return NULL;
    }
    if (weir_pipeline_sizes_for(pipeline, inputs, sizes, &error)) return NULL;
    request *r = calloc(1, sizeof *r);
    if (!r) abort();
    r->op = weir_pipeline_op_at(pipeline, sizes);
    weir_pipeline_measure_at(pipeline, sizes, &r->kernels, NULL, &error);
    add_ports(r, pipeline, WEIR_INPUT, sizes);
    add_ports(r, pipeline, WEIR_OUTPUT, sizes);
    if (!error.status) return r;
    bridge_finish(r);
    return NULL;
}

void bridge_freeze(request *r) {
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(runtime, r->op, NULL, &error);
    r->op = weir_op_replay(graph);
}

size_t bridge_kernels(const request *r) {
    return r->kernels;
}

/* NULL past the last port. */
const weir_tensor *bridge_tensor(const request *r, size_t port) {
    return port < r->port_count ? &r->tensors[port] : NULL;
}

void *bridge_memory(const request *r, size_t port) {
    return weir_buffer_data(r->buffers[port]);
}

weir_status bridge_run(const request *r) {
    return weir_sync(runtime, weir_op_bind(weir_ref(r->op), r->bindings, r->port_count), &error);
}
