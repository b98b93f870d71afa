/* The calls that take only a batch size, and leave the other dimensions at their maximums. */
#include "core/base/error.h"
#include "graph/pipeline/api/pipeline.h"
#include "graph/pipeline/model/dimensions.h"

size_t weir_pipeline_max_batch(const weir_pipeline *pipeline) {
    return pipeline && pipeline->model.has_batch ? pipeline->model.dimensions[0].max : 0;
}

bool weir_pipeline_has_rows(const weir_pipeline *pipeline) {
    return pipeline && pipeline->model.has_rows;
}

weir_status weir_pipeline_describe(const weir_pipeline *pipeline, weir_side side, size_t index, size_t batch,
                                   weir_tensor *tensor, weir_error *error) {
    if (!pipeline || !tensor) return WEIR__INVALID(error, "the pipeline or the tensor is NULL");
    size_t sizes[WEIR__MAX_DIMENSIONS];
    if (!weir__model_sizes_at_batch(&pipeline->model, batch, sizes, error)) return WEIR_ERR_INVALID;
    return weir_pipeline_describe_at(pipeline, side, index, sizes, tensor, error);
}

weir_device_op *weir_pipeline_op(const weir_pipeline *pipeline, size_t batch) {
    weir_error error = {0};
    size_t sizes[WEIR__MAX_DIMENSIONS];
    if (!pipeline) return weir_pipeline_op_at(NULL, NULL);
    if (!weir__model_sizes_at_batch(&pipeline->model, batch, sizes, &error)) return weir_op_error(&error);
    return weir_pipeline_op_at(pipeline, sizes);
}

static bool inputs_have_at_least(const weir_pipeline *pipeline, size_t batch, size_t elements) {
    weir_tensor input = {0};
    for (size_t i = 0; i < weir_pipeline_count(pipeline, WEIR_INPUT); i++)
        if (!weir_pipeline_describe(pipeline, WEIR_INPUT, i, batch, &input, NULL))
            elements -= WEIR__MIN(input.count, elements);
    return elements == 0;
}

size_t weir_pipeline_batch_for(const weir_pipeline *pipeline, size_t elements) {
    if (!pipeline) return 0;
    if (!pipeline->model.has_batch) return 1;
    /* A batch with no maximum is an axis of an input, so it need not be more than the elements. */
    size_t low = 1, high = weir_pipeline_max_batch(pipeline);
    if (!high) high = WEIR__MIN(elements, weir__model_max_size(&pipeline->model, 0));
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (inputs_have_at_least(pipeline, middle, elements))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
