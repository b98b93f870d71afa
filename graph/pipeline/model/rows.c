#include "graph/pipeline/model/rows.h"

#include "graph/pipeline/model/call.h"

#include <inttypes.h>

enum { BATCH = 0 }; /* the index of that dimension */

bool weir__tensor_has_rows(const weir__model_tensor *tensor) {
    size_t first;
    if (!tensor->rank || !weir__size_is_dimension(&tensor->axes[0], &first) || first != BATCH) return false;
    for (uint32_t axis = 1; axis < tensor->rank; axis++)
        if (weir__size_uses(&tensor->axes[axis], BATCH)) return false;
    return true;
}

bool weir__model_has_rows(const weir__model *model) {
    for (size_t i = 0; i < model->section_start[WEIR__OUTPUTS + 1]; i++)
        if (!weir__tensor_has_rows(&model->tensors[i])) return false;
    return model->has_batch;
}

static bool check_covers(const weir__step_call *call, size_t index, uint64_t held) {
    const weir__step_argument *argument = &call->step->arguments[index];
    uint64_t used;
    if (!weir__call_extent(call, index, &used) || used >= held) return true;
    return weir__model_fail(call->reporter, argument->location, WEIR_ERR_INVALID,
                            "expected sizes that cover the %" PRIu64 " elements in \"%s\", found %" PRIu64,
                            held, argument->tensor->name, used);
}

static bool check_row_counts(const weir__step_call *call) {
    const weir__model_step *step = call->step;
    for (size_t i = 0; i < step->argument_count; i++) {
        if (!step->params[i].is_row_count) continue;
        uint64_t rows = weir__unsigned_value(call->args[i]);
        if (rows % call->reporter->sizes[BATCH] != 0)
            return weir__model_fail(call->reporter, step->arguments[i].location, WEIR_ERR_INVALID,
                                    "expected a multiple of batch, found %" PRIu64, rows);
    }
    return true;
}

/* Nothing is known of what a step writes if it states no extent, as with a module's kernel. */
static uint64_t rows_written(const weir__step_call *call, size_t index, uint64_t rows_read) {
    if (!rows_read || call->step->op->is_copy) return rows_read;
    uint64_t extent;
    return weir__call_extent(call, index, &extent) ? extent : 0;
}

bool weir__model_follow_rows(const weir__step_call *call, uint64_t *row_elements) {
    const weir__model_step *step = call->step;
    uint64_t rows_read = 0;
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__model_tensor *tensor = step->arguments[i].tensor;
        if (!tensor || step->params[i].mode == WEIR_MODE_OUT) continue;
        uint64_t held = row_elements[tensor - call->model->tensors];
        if (held && !check_covers(call, i, held)) return false;
        rows_read = WEIR__MAX(rows_read, held);
    }
    if (rows_read && !check_row_counts(call)) return false;
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__model_tensor *tensor = step->arguments[i].tensor;
        if (tensor && step->params[i].mode != WEIR_MODE_IN)
            row_elements[tensor - call->model->tensors] = rows_written(call, i, rows_read);
    }
    return true;
}
