#include "graph/pipeline/onnx/onnx.h"

#include "core/base/error.h"
#include "graph/pipeline/model/network/network.h"
#include "graph/pipeline/model/operators/table.h"
#include "graph/pipeline/onnx/nodes.h"
#include "graph/pipeline/onnx/ports.h"
#include "graph/pipeline/onnx/weights.h"

#include <inttypes.h>
#include <unistd.h>

static bool read_opset(const weir__onnx_reader *reader, const WeirOnnx__Model *model) {
    bool uses_own_domain = false;
    for (size_t i = 0; i < model->graph->n_nodes; i++)
        if (weir__onnx_is_own_domain(model->graph->nodes[i]->domain)) uses_own_domain = true;
    int64_t opset = 0;
    for (size_t i = 0; i < model->n_opsets; i++)
        if (weir__onnx_is_own_domain(model->opsets[i]->domain)) opset = model->opsets[i]->version;
    reader->graph->opset = opset;
    if (!uses_own_domain || (opset >= WEIR__MIN_OPSET && opset <= WEIR__MAX_OPSET)) return true;
    if (!opset)
        return weir__onnx_fail(reader, WEIR_ERR_INVALID, "it is damaged or cut short: it names no opset");
    return weir__onnx_fail(reader, WEIR_ERR_UNSUPPORTED,
                           "it has opset %" PRId64
                           ", and weir reads %d to %d; export it again, or convert it with "
                           "onnx.version_converter",
                           opset, WEIR__MIN_OPSET, WEIR__MAX_OPSET);
}

static bool read_weights(weir__onnx_reader *reader, const WeirOnnx__Graph *given) {
    if (given->n_sparse_weights)
        return weir__onnx_fail(reader, WEIR_ERR_UNSUPPORTED, "weir does not support sparse weights");
    if (given->n_nodes > WEIR__MAX_NODES)
        return weir__onnx_fail(reader, WEIR_ERR_LIMIT, "%zu nodes are past the limit of %d", given->n_nodes,
                               WEIR__MAX_NODES);
    size_t tensors = given->n_weights + given->n_inputs;
    for (size_t i = 0; i < given->n_nodes; i++) tensors += given->nodes[i]->n_outputs;
    if (tensors > WEIR__MAX_TENSORS)
        return weir__onnx_fail(reader, WEIR_ERR_LIMIT, "%zu tensors are past the limit of %d", tensors,
                               WEIR__MAX_TENSORS);

    weir__weight **initial = weir__onnx_take(reader, tensors, sizeof *initial);
    reader->graph->initial = initial;
    for (size_t i = 0; initial && i < given->n_weights; i++) {
        uint32_t index;
        if (!weir__onnx_declare(reader, given->weights[i]->name, &index)) return false;
        initial[index] = weir__onnx_read_weight(reader, given->weights[i]);
        if (!initial[index]) return false;
    }
    return initial != NULL;
}

static WeirOnnx__Model *unpack_file(const char *path, weir__graph *graph, weir_error *error) {
    weir__onnx_file file;
    if (weir__onnx_open(path, &file, error)) return NULL;
    graph->stamp = file.stamp;
    void *bytes = NULL;
    if (file.bytes > INT32_MAX)
        weir_fail(error, WEIR_ERR_LIMIT,
                  "it is past protobuf's limit of 2 GiB; save its weights as external data");
    else
        bytes = weir__onnx_read_part(&file, 0, file.bytes, error);
    close(file.descriptor);
    WeirOnnx__Model *model = bytes ? weir__onnx_unpack(bytes, file.bytes, error) : NULL;
    free(bytes);
    return model;
}

static weir_status read_graph(const char *path, weir__graph *graph, weir_error *error) {
    WeirOnnx__Model *model = unpack_file(path, graph, error);
    if (!model) return error->status;
    weir__onnx_reader reader = {.path = path, .graph = graph, .error = error};
    bool is_read = read_opset(&reader, model) && read_weights(&reader, model->graph) &&
                   weir__onnx_read_inputs(&reader, model->graph) &&
                   weir__onnx_read_nodes(&reader, model->graph) &&
                   weir__onnx_read_outputs(&reader, model->graph);
    weir__onnx_free(model);
    return is_read ? WEIR_OK : error->status;
}

weir__network *weir__onnx_read(weir_context *context, const char *path, weir_type precision,
                               weir_error *error) {
    return weir__network_load(context, path, read_graph, precision, error);
}
