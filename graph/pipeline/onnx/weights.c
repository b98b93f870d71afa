#include "graph/pipeline/onnx/weights.h"

#include "core/base/error.h"
#include "graph/pipeline/onnx/external.h"

static bool read_shape(const weir__onnx_reader *reader, const WeirOnnx__Tensor *tensor, weir__shape *shape) {
    if (tensor->n_sizes > WEIR_MAX_RANK)
        return weir__onnx_fail(reader, WEIR_ERR_LIMIT, "the weight '%.200s' is past the limit of %d axes",
                               tensor->name, WEIR_MAX_RANK);
    int64_t count = 1;
    for (size_t axis = 0; axis < tensor->n_sizes; axis++) {
        int64_t size = tensor->sizes[axis];
        if (size < 0 || __builtin_mul_overflow(count, WEIR__MAX(size, 1), &count) ||
            count > WEIR__MAX_STORED_ELEMENTS)
            return weir__onnx_fail(reader, WEIR_ERR_LIMIT,
                                   "the sizes of the weight '%.200s' are negative or overflow", tensor->name);
        shape->sizes[shape->rank++] = size;
    }
    return true;
}

/* Numbers that are not raw lie in a list of some wider type, whose low bytes they are. */
typedef struct {
    const void *data;
    size_t count, size;
} number_list;

static number_list list_for(const WeirOnnx__Tensor *tensor, weir_type type) {
    switch (type) {
    case WEIR_F32: return (number_list){tensor->floats, tensor->n_floats, sizeof(float)};
    case WEIR_F64: return (number_list){tensor->doubles, tensor->n_doubles, sizeof(double)};
    case WEIR_I64: return (number_list){tensor->integers, tensor->n_integers, sizeof(int64_t)};
    case WEIR_U32:
    case WEIR_U64:
        return (number_list){tensor->unsigned_integers, tensor->n_unsigned_integers, sizeof(uint64_t)};
    default: return (number_list){tensor->narrow_integers, tensor->n_narrow_integers, sizeof(int32_t)};
    }
}

static void *read_data(weir__onnx_reader *reader, WeirOnnx__Tensor *tensor, weir_type type, size_t count) {
    size_t size = weir_type_size(type);
    if (tensor->is_external) return weir__onnx_read_external(reader, tensor, count * size);
    number_list list = list_for(tensor, type);
    size_t found = tensor->raw.len ? tensor->raw.len : list.count * size;
    if (found != count * size) {
        weir__onnx_fail(reader, WEIR_ERR_INVALID,
                        "the weight '%.200s' has %zu bytes, but its shape needs %zu", tensor->name, found,
                        count * size);
        return NULL;
    }
    if (tensor->raw.len) {
        void *raw = tensor->raw.data;
        tensor->raw = (ProtobufCBinaryData){0};
        return raw;
    }
    char *data = weir__malloc(count * size);
    if (!data) weir__no_memory(reader->error);
    for (size_t i = 0; data && i < count; i++)
        memcpy(data + i * size, (const char *)list.data + i * list.size, size);
    return data;
}

weir__weight *weir__onnx_read_weight(weir__onnx_reader *reader, WeirOnnx__Tensor *tensor) {
    weir__graph *graph = reader->graph;
    weir__weight *weight = weir__onnx_take(reader, 1, sizeof *weight);
    if (!weight || !read_shape(reader, tensor, &weight->shape)) return NULL;
    if (!WEIR__RESERVE(graph->weights, graph->weight_capacity, graph->weight_count + 1)) {
        weir__no_memory(reader->error);
        return NULL;
    }
    graph->weights[graph->weight_count++] = weight;
    weight->type = weir__type_numbered(tensor->type);
    if (!weight->type) return weight;
    size_t count = (size_t)weir__shape_count(&weight->shape);
    uint8_t *data = read_data(reader, tensor, weight->type, count);
    for (size_t i = 0; data && weight->type == WEIR_BOOL && i < count; i++) data[i] = data[i] != 0;
    weight->data = data;
    return data ? weight : NULL;
}
