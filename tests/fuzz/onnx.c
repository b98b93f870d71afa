/* Reads an ONNX file and compiles it, which folds its constants. A small model also runs, on the CPU device.
 */
#include "target.h"

#include <weir/pipeline.h>
#include <weir/weir.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DIMENSIONS = 16, MAX_PORTS = 16, MAX_RUN_BYTES = 16 << 10 };

static weir_context *context;
static weir_runtime *runtime;
static char folder[] = "/tmp/weir-fuzz-XXXXXX", path[sizeof folder + sizeof "/m.onnx"];

static void tear_down(void) {
    unlink(path);
    rmdir(folder);
    weir_unref(runtime);
    weir_unref(context);
}

static void set_up(void) {
    context = weir_context_new(WEIR_CONTEXT_OPTIONS(.device = "cpu"), NULL);
    runtime = weir_runtime_new(NULL, context, NULL, NULL);
    REQUIRE(runtime && mkdtemp(folder) && atexit(tear_down) == 0);
    snprintf(path, sizeof path, "%s/m.onnx", folder);
}

/* False if there are too many, or they are too large. */
static bool bind_ports(const weir_pipeline *pipeline, const size_t *sizes, weir_binding *bindings,
                       size_t *count) {
    static _Alignas(16) uint8_t memory[MAX_PORTS][MAX_RUN_BYTES];
    for (weir_side side = WEIR_INPUT; side <= WEIR_OUTPUT; side++) {
        for (size_t i = 0; i < weir_pipeline_count(pipeline, side); i++, (*count)++) {
            weir_tensor tensor;
            REQUIRE(weir_pipeline_describe_at(pipeline, side, i, sizes, &tensor, NULL) == WEIR_OK);
            size_t bytes = tensor.count * weir_type_size(tensor.type);
            if (*count == MAX_PORTS || bytes > MAX_RUN_BYTES) return false;
            for (size_t at = 0; at < bytes; at++) memory[*count][at] = at % 8 == 0 && at % 3;
            bindings[*count] = weir_bind_host(tensor.name, memory[*count], bytes);
        }
    }
    return true;
}

/* Consumes the op. Only an index out of range may fail it. */
static void run(const weir_pipeline *pipeline, const size_t *sizes, weir_device_op *op) {
    weir_binding bindings[MAX_PORTS];
    size_t count = 0, weight_bytes;
    REQUIRE(weir_pipeline_measure_at(pipeline, sizes, NULL, &weight_bytes, NULL) == WEIR_OK);
    weir_error error = {0};
    WEIR_AUTO weir_graph *graph = NULL;
    if (weight_bytes <= MAX_RUN_BYTES && bind_ports(pipeline, sizes, bindings, &count))
        graph = weir_graph_freeze(runtime, weir_ref(op), NULL, &error);
    weir_unref(op);
    if (graph && weir_graph_counter(graph, WEIR_GRAPH_ARENA_BYTES) <= MAX_RUN_BYTES)
        weir_sync(runtime, weir_op_bind(weir_op_replay(graph), bindings, count), &error);
    if (!error.status || error.status == WEIR_ERR_NO_MEMORY || strstr(error.message, "index is out of range"))
        return;
    broken(error.message, __FILE__, __LINE__);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const weir_type precisions[] = {0, WEIR_F16, WEIR_BF16, WEIR_F32};
    if (!context) set_up();
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);

    weir_error error = {0};
    weir_pipeline *pipeline = weir_pipeline_load_with(
        context, path, WEIR_PIPELINE_OPTIONS(.precision = precisions[size % 4]), &error);
    require_explained(!pipeline, &error);
    if (pipeline && weir_pipeline_dimension_count(pipeline) <= MAX_DIMENSIONS) {
        size_t sizes[MAX_DIMENSIONS];
        for (size_t i = 0; i < MAX_DIMENSIONS; i++) sizes[i] = 2 + i % 3;
        weir_device_op *op = weir_pipeline_op_at(pipeline, sizes);
        require_explained(weir_op_status(op, &error) != WEIR_OK, &error);
        if (error.status)
            weir_unref(op);
        else
            run(pipeline, sizes, op);
    }
    weir_pipeline_free(pipeline);
    return 0;
}
