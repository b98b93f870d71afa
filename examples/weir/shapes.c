#include "shapes.h"

#include <stdio.h>

weir__shape_text shape_in_pipeline(const weir_pipeline *pipeline, weir_side side, size_t index) {
    size_t max_batch = max_batch_of(pipeline);
    weir_tensor at_one = describe_at_batch_1(pipeline, side, index), at_max;
    if (weir_pipeline_describe(pipeline, side, index, max_batch, &at_max, NULL)) at_max = at_one;

    weir__shape_text shape = {"[]"};
    for (uint32_t axis = 0; axis < at_one.rank; axis++) {
        size_t low = at_one.shape[axis], high = at_max.shape[axis];
        bool is_rows = axis == 0 && weir_pipeline_has_rows(pipeline); /* even where batch.max is 1 */
        char dimension[44];
        if (is_rows || (low == 1 && high == max_batch && low != high))
            snprintf(dimension, sizeof dimension, "batch");
        else if (low == high)
            snprintf(dimension, sizeof dimension, "%zu", low);
        else
            snprintf(dimension, sizeof dimension, "%zu..%zu", low, high);
        weir__shape_text_add(&shape, dimension);
    }
    return shape;
}

weir_tensor describe_at_batch_1(const weir_pipeline *pipeline, weir_side side, size_t index) {
    weir_tensor tensor = {.name = ""};
    weir_pipeline_describe(pipeline, side, index, 1, &tensor, NULL); /* the load has checked batch 1 */
    return tensor;
}

size_t max_batch_of(const weir_pipeline *pipeline) {
    size_t max_batch = weir_pipeline_max_batch(pipeline);
    return max_batch ? max_batch : 1;
}
