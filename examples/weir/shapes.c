#include "shapes.h"

#include "sizes.h"

#include <stdio.h>
#include <stdlib.h>

weir_tensor describe(const weir_pipeline *pipeline, weir_side side, size_t index, const size_t *sizes) {
    weir_tensor tensor = {.name = ""};
    weir_pipeline_describe_at(pipeline, side, index, sizes, &tensor, NULL);
    return tensor;
}

/* The tensor at another batch size, or else as it is at `sizes`. */
static weir_tensor at_batch(const weir_pipeline *pipeline, weir_side side, size_t index, const size_t *sizes,
                            size_t batch) {
    weir_tensor tensor = describe(pipeline, side, index, sizes);
    size_t *changed = weir_pipeline_max_batch(pipeline) ? copy_sizes(pipeline, sizes, NULL) : NULL;
    if (!changed) return tensor;
    changed[0] = batch;
    weir_pipeline_describe_at(pipeline, side, index, changed, &tensor, NULL);
    free(changed);
    return tensor;
}

weir__shape_text shape_in_pipeline(const weir_pipeline *pipeline, weir_side side, size_t index,
                                   const size_t *sizes) {
    size_t max_batch = max_batch_of(pipeline);
    weir_tensor at_one = at_batch(pipeline, side, index, sizes, 1);
    weir_tensor at_max = at_batch(pipeline, side, index, sizes, max_batch);

    weir__shape_text shape = {"[]"};
    for (uint32_t axis = 0; axis < at_one.rank; axis++) {
        size_t low = at_one.shape[axis], high = at_max.shape[axis];
        const char *name = weir_pipeline_axis_name(pipeline, side, index, axis);
        if (!name && low == 1 && high == max_batch && low != high)
            name = weir_pipeline_dimension(pipeline, 0).name;
        char dimension[44];
        if (name)
            snprintf(dimension, sizeof dimension, "%s", name);
        else if (low == high)
            snprintf(dimension, sizeof dimension, "%zu", low);
        else
            snprintf(dimension, sizeof dimension, "%zu..%zu", low, high);
        weir__shape_text_add(&shape, dimension);
    }
    return shape;
}
