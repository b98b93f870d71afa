#include "graph/pipeline/model/shape.h"

#include "core/base/error.h"
#include "graph/pipeline/model/step_operator.h"

#include <string.h>

bool weir__model_evaluate(const weir__size *size, const weir__reporter *reporter, int64_t *value) {
    WEIR__LOCAL_ERROR(cause);
    if (weir__size_evaluate(size, reporter->sizes, value, &cause) == WEIR_OK) return true;
    return weir__model_fail(reporter, size->location, cause.status, "%s", cause.message);
}

static bool evaluate_axes(const weir__model_tensor *tensor, const weir__reporter *reporter,
                          weir_tensor *shape) {
    weir_tensor found = {.name = tensor->name, .type = tensor->type, .rank = tensor->rank, .count = 1};
    size_t max_count = WEIR__MAX_MODEL_TENSOR_BYTES / weir_type_size(tensor->type);
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        int64_t size;
        if (!weir__model_evaluate(&tensor->axes[axis], reporter, &size)) return false;
        found.shape[axis] = (size_t)size;
        if (__builtin_mul_overflow(found.count, found.shape[axis], &found.count) || found.count > max_count)
            return weir__model_fail(reporter, tensor->shape_location, WEIR_ERR_INVALID,
                                    "expected a tensor of at most 1 TiB");
    }
    *shape = found;
    return true;
}

bool weir__model_shape(const weir__model *model, const weir__model_tensor *tensor,
                       const weir__reporter *reporter, weir_tensor *shape) {
    const weir__model_step *step = tensor->inferred_by;
    if (step) return step->op->infer(model, step, tensor, reporter, shape);
    if (!tensor->weight) return evaluate_axes(tensor, reporter, shape);
    *shape = tensor->weight->loaded;
    return true;
}

const char *weir__model_axis_name(const weir__model *model, const weir__model_tensor *tensor, size_t axis) {
    size_t dimension;
    if (axis >= tensor->rank || !weir__size_is_dimension(&tensor->axes[axis], &dimension)) return NULL;
    return model->dimensions[dimension].name;
}

bool weir__same_shape(const weir_tensor *a, const weir_tensor *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}
