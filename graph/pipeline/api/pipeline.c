/* What a pipeline says about itself, and its op, at a size for each dimension. */
#include "graph/pipeline/api/pipeline.h"

#include "core/base/error.h"
#include "graph/pipeline/model/dimensions.h"
#include "graph/pipeline/model/emit.h"
#include "graph/pipeline/model/shape.h"
#include "graph/pipeline/model/solve.h"

/* The caller's error may be NULL or hold an earlier failure, so a call that returns a status has its own. */
static weir_status pass_on(const weir_error *cause, weir_error *error) {
    if (error && !error->status) *error = *cause;
    return cause->status;
}

const char *weir_pipeline_name(const weir_pipeline *pipeline) {
    return pipeline ? pipeline->model.name : "";
}

size_t weir_pipeline_dimension_count(const weir_pipeline *pipeline) {
    return pipeline ? pipeline->model.dimension_count : 0;
}

weir_dimension weir_pipeline_dimension(const weir_pipeline *pipeline, size_t index) {
    if (index >= weir_pipeline_dimension_count(pipeline)) return (weir_dimension){0};
    return pipeline->model.dimensions[index];
}

static weir__section section_of(weir_side side) {
    return side == WEIR_INPUT ? WEIR__INPUTS : WEIR__OUTPUTS;
}

size_t weir_pipeline_count(const weir_pipeline *pipeline, weir_side side) {
    if (!pipeline || (side != WEIR_INPUT && side != WEIR_OUTPUT)) return 0;
    return weir__model_section_count(&pipeline->model, section_of(side));
}

const char *weir_pipeline_axis_name(const weir_pipeline *pipeline, weir_side side, size_t index,
                                    size_t axis) {
    if (index >= weir_pipeline_count(pipeline, side)) return NULL;
    const weir__model *model = &pipeline->model;
    return weir__model_axis_name(model, &weir__model_section(model, section_of(side))[index], axis);
}

weir_status weir_pipeline_sizes_for(const weir_pipeline *pipeline, const weir_tensor *inputs, size_t *sizes,
                                    weir_error *error) {
    if (!pipeline) return WEIR__INVALID(error, "the pipeline is NULL");
    if (!inputs && weir_pipeline_count(pipeline, WEIR_INPUT))
        return WEIR__INVALID(error, "the inputs are NULL");
    if (!sizes && pipeline->model.dimension_count) return WEIR__INVALID(error, "the sizes are NULL");
    return weir__model_solve_sizes(&pipeline->model, inputs, sizes, error) ? WEIR_OK : WEIR_ERR_INVALID;
}

weir_status weir_pipeline_describe_at(const weir_pipeline *pipeline, weir_side side, size_t index,
                                      const size_t *sizes, weir_tensor *tensor, weir_error *error) {
    if (!pipeline || !tensor) return WEIR__INVALID(error, "the pipeline or the tensor is NULL");
    const weir__model *model = &pipeline->model;
    if (!weir__model_check_sizes(model, sizes, error)) return WEIR_ERR_INVALID;
    size_t count = weir_pipeline_count(pipeline, side);
    if (index >= count)
        return WEIR__INVALID(error, "%s: %s: expected an index below %zu, found %zu", model->file,
                             weir__section_names[section_of(side)], count, index);
    weir_error cause = {0};
    weir__reporter reporter = weir__model_reporter(model, sizes, &cause);
    if (!weir__model_shape(model, &weir__model_section(model, section_of(side))[index], &reporter, tensor))
        return pass_on(&cause, error);
    return WEIR_OK;
}

/* Checks a user's arguments. Free the list, which starts as {0}, after a failure too. */
static bool emit(const weir_pipeline *pipeline, const size_t *sizes, weir__model_ops *list,
                 weir_error *error) {
    if (!pipeline) {
        weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
        return false;
    }
    if (!weir__model_check_sizes(&pipeline->model, sizes, error)) return false;
    weir__reporter reporter = weir__model_reporter(&pipeline->model, sizes, error);
    return weir__model_emit(&pipeline->model, &reporter, list);
}

weir_device_op *weir_pipeline_op_at(const weir_pipeline *pipeline, const size_t *sizes) {
    weir_error error = {0};
    weir__model_ops list = {0};
    weir_device_op *op;
    if (emit(pipeline, sizes, &list, &error)) {
        op = weir_op_all(list.ops, list.count);
        list.count = 0; /* that has consumed them */
    } else {
        op = weir_op_error(&error);
    }
    weir__model_ops_free(&list);
    return op;
}

weir_status weir_pipeline_measure_at(const weir_pipeline *pipeline, const size_t *sizes, size_t *kernels,
                                     size_t *weight_bytes, weir_error *error) {
    weir_error cause = {0};
    weir__model_ops list = {0};
    bool ok = emit(pipeline, sizes, &list, &cause);
    if (ok && kernels) *kernels = list.cost.kernels;
    if (ok && weight_bytes) *weight_bytes = list.cost.weight_bytes;
    weir__model_ops_free(&list);
    return ok ? WEIR_OK : pass_on(&cause, error);
}
