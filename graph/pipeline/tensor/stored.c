#include "graph/pipeline/tensor/stored.h"

#include <stdlib.h>

void weir__tensor_header_free(weir__tensor_header *header) {
    for (size_t i = 0; i < header->count; i++) free((char *)header->tensors[i].tensor.name);
    free(header->tensors);
}

bool weir__tensor_set_count(weir_tensor *tensor) {
    int64_t bytes = (int64_t)weir_type_size(tensor->type);
    tensor->count = 1;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] && __builtin_mul_overflow(bytes, tensor->shape[axis], &bytes)) return false;
        tensor->count *= tensor->shape[axis];
    }
    return true;
}
