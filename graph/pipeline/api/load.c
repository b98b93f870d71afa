/* Loading a file of either kind, and its weights. */
#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/base/options.h"
#include "graph/pipeline/api/pipeline.h"
#include "graph/pipeline/json/read.h"
#include "graph/pipeline/model/dimensions.h"
#include "graph/pipeline/model/dry_run.h"
#include "graph/pipeline/model/network_model.h"
#include "graph/pipeline/model/weight_files.h"
#include "graph/pipeline/onnx/onnx.h"

#include <string.h>
#include <strings.h>

static weir_status check_options(const weir_pipeline_options *options, weir_error *error) {
    weir_type precision = options->precision;
    if (precision && precision != WEIR_F32 && precision != WEIR_F16 && precision != WEIR_BF16)
        return WEIR__INVALID(error,
                             "weir_pipeline_options: expected a precision of f32, f16 or bf16, found %s",
                             weir_type_name(precision));
    if (options->dimension_count && !options->dimensions)
        return WEIR__INVALID(error, "weir_pipeline_options: dimensions is NULL, but dimension_count is %zu",
                             options->dimension_count);
    for (size_t i = 0; i < options->dimension_count; i++)
        if (!options->dimensions[i].name)
            return WEIR__INVALID(error, "weir_pipeline_options: the name of dimensions[%zu] is NULL", i);
    return WEIR_OK;
}

/* The load cannot guess sizes that a network accepts, so it tries only the maximums, if each dimension has
 * one. Several need not suit each other: a mask may be as long as the past and the new tokens together. */
static bool load_network(weir__model *model, const weir_pipeline_options *options, weir_error *error) {
    weir__reporter reporter = weir__model_reporter(model, NULL, error);
    weir__network *network = weir__onnx_read(model->context, model->file, options->precision, error);
    if (!network || !weir__model_from_network(model, network, &reporter)) return false;
    if (!weir__model_limit_dimensions(model, options, &reporter)) return false;
    if (!weir__model_load_weights(model, error)) return false;

    size_t sizes[WEIR__MAX_DIMENSIONS];
    for (size_t i = 0; i < model->dimension_count; i++) {
        sizes[i] = model->dimensions[i].max;
        if (!sizes[i]) return true;
    }
    weir_error cause = {0};
    if (weir__model_dry_run(model, sizes, &cause)) return true;
    if (cause.status == WEIR_ERR_INVALID && model->dimension_count > 1) return true;
    if (error && !error->status) *error = cause;
    return false;
}

static bool dry_run_at_batch(const weir__model *model, size_t batch, weir_error *error) {
    size_t sizes[WEIR__MAX_DIMENSIONS];
    return weir__model_sizes_at_batch(model, batch, sizes, error) && weir__model_dry_run(model, sizes, error);
}

static bool load_pipeline_file(weir__model *model, const weir_pipeline_options *options, weir_error *error) {
    if (!weir__json_read_model(model, options, error)) return false;
    if (!weir__model_load_weights(model, error)) return false;
    if (!dry_run_at_batch(model, 1, error)) return false;
    size_t max_batch = model->has_batch ? model->dimensions[0].max : 1;
    return max_batch == 1 || dry_run_at_batch(model, max_batch, error);
}

static bool load(weir__model *model, const weir_pipeline_options *options, weir_error *error) {
    const char *extension = strrchr(model->file, '.');
    if (extension && strcasecmp(extension, ".onnx") == 0) return load_network(model, options, error);
    return load_pipeline_file(model, options, error);
}

weir_pipeline *weir_pipeline_load_with(weir_context *context, const char *path,
                                       const weir_pipeline_options *given, weir_error *error) {
    if (!context || !path) {
        weir_fail(error, WEIR_ERR_INVALID, "weir_pipeline_load needs a context and a path");
        return NULL;
    }
    weir_pipeline_options options;
    if (WEIR__READ_OPTIONS(weir_pipeline_options, &options, given, error)) return NULL;
    if (check_options(&options, error)) return NULL;

    weir__reporter reporter = {.file = path, .error = error};
    weir_pipeline *pipeline = weir__calloc(1, sizeof *pipeline);
    if (!pipeline) {
        weir__model_no_memory(&reporter, "");
        return NULL;
    }
    if (!weir__model_init(&pipeline->model, context, &reporter) || !load(&pipeline->model, &options, error)) {
        weir_pipeline_free(pipeline);
        return NULL;
    }
    return pipeline;
}

weir_pipeline *weir_pipeline_load(weir_context *context, const char *path, weir_error *error) {
    return weir_pipeline_load_with(context, path, NULL, error);
}

void weir_pipeline_free(weir_pipeline *pipeline) {
    if (!pipeline || atomic_fetch_sub(&pipeline->other_owners, 1) > 0) return;
    weir__model_free(&pipeline->model);
    free(pipeline);
}

weir_weights *weir_pipeline_read_weights(const weir_pipeline *pipeline, weir_error *error) {
    if (!pipeline) {
        weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
        return NULL;
    }
    return weir__model_read_weights(&pipeline->model, error);
}

weir_weights *weir_pipeline_take_weights(weir_pipeline *pipeline, weir_error *error) {
    if (!pipeline) {
        weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
        return NULL;
    }
    weir__model *model = &pipeline->model;
    weir_weights *weights = model->weights;
    if (!weights) weir_fail(error, WEIR_ERR_INVALID, "%s: its weights have been taken already", model->file);
    model->weights = NULL;
    return weights;
}
