/* A pipeline behind a batcher. */
#include "core/base/heap.h"
#include "core/base/options.h"
#include "graph/pipeline/api/pipeline.h"
#include "graph/pipeline/model/dimensions.h"
#include "graph/pipeline/model/independence.h"

#include <string.h>

const char *weir_pipeline_find_batch(const weir_pipeline *pipeline, const size_t *sizes,
                                     weir_error *why_not) {
    if (!pipeline) {
        weir_fail(why_not, WEIR_ERR_INVALID, "the pipeline is NULL");
        return NULL;
    }
    const weir__model *model = &pipeline->model;
    if (!weir__model_check_sizes(model, sizes, why_not)) return NULL;
    return weir__model_check_independence(model, sizes, why_not) ? model->dimensions[0].name : NULL;
}

/* What the batcher holds, for as long as it may build. */
typedef struct {
    weir_pipeline *pipeline;
    bool (*may_batch)(void *data, const size_t *sizes); /* these three are the program's */
    void *data;
    void (*destroy_data)(void *data);
} source;

static void destroy_source(void *data) {
    source *self = data;
    weir_pipeline_free(self->pipeline);
    if (self->destroy_data) self->destroy_data(self->data);
    free(self);
}

static bool may_batch(void *data, const size_t *sizes) {
    const source *self = data;
    if (self->may_batch) return self->may_batch(self->data, sizes);
    return weir_pipeline_find_batch(self->pipeline, sizes, NULL) != NULL;
}

static weir_device_op *build_at(void *data, const size_t *sizes, weir_tensor *tensors) {
    const weir_pipeline *pipeline = ((const source *)data)->pipeline;
    weir_error error = {0};
    for (weir_side side = WEIR_INPUT; side <= WEIR_OUTPUT; side++)
        for (size_t i = 0; i < weir_pipeline_count(pipeline, side); i++)
            if (weir_pipeline_describe_at(pipeline, side, i, sizes, tensors++, &error))
                return weir_op_error(&error);
    return weir_pipeline_op_at(pipeline, sizes);
}

static bool find_maximums(const weir__model *model, const weir_batcher_options *options,
                          weir_dimension *dimensions, const weir__reporter *reporter) {
    if (options->dimension_count && !options->dimensions)
        return weir__model_fail(reporter, "", WEIR_ERR_INVALID, "the dimensions are NULL");
    memcpy(dimensions, model->dimensions, model->dimension_count * sizeof *dimensions);
    for (size_t i = 0; i < options->dimension_count; i++)
        if (!weir__model_limit_dimension(model, options->dimensions[i], dimensions, reporter)) return false;
    return true;
}

static bool check_options(const weir__model *model, const weir_batcher_options *options,
                          const weir__reporter *reporter) {
    if (options->build || options->build_at || options->input_count || options->output_count)
        return weir__model_fail(reporter, "", WEIR_ERR_INVALID,
                                "a pipeline's batcher takes no function, inputs or outputs in its options");
    if (!options->batch) return true;
    if (!model->has_batch || strcmp(options->batch, model->dimensions[0].name) != 0)
        return weir__model_fail(reporter, "", WEIR_ERR_INVALID, "the first input does not start with %.*s",
                                weir__quoted_length(options->batch), options->batch);
    return weir__model_check_batch_axes(model, WEIR__INPUTS, reporter);
}

/* Takes the options' data, also on failure. */
static weir_batcher *make_batcher(weir_runtime *runtime, weir_pipeline *pipeline,
                                  weir_batcher_options options, const weir__reporter *reporter) {
    const weir__model *model = &pipeline->model;
    size_t inputs = weir_pipeline_count(pipeline, WEIR_INPUT),
           outputs = weir_pipeline_count(pipeline, WEIR_OUTPUT);
    weir_dimension dimensions[WEIR__MAX_DIMENSIONS];
    weir_batch_slot *slots = weir__calloc(inputs + outputs, sizeof *slots);
    source *held = weir__malloc(sizeof *held);
    if (!slots || !held) weir__model_no_memory(reporter, "");
    if (!slots || !held || !check_options(model, &options, reporter) ||
        !find_maximums(model, &options, dimensions, reporter)) {
        free(slots);
        free(held);
        if (options.destroy_data) options.destroy_data(options.data);
        return NULL;
    }
    for (size_t i = 0; i < inputs + outputs; i++) slots[i].name = model->tensors[i].name;
    atomic_fetch_add(&pipeline->other_owners, 1);
    *held = (source){pipeline, options.may_batch, options.data, options.destroy_data};
    options.build_at = build_at;
    options.may_batch = may_batch;
    options.data = held;
    options.destroy_data = destroy_source;
    options.inputs = slots;
    options.input_count = inputs;
    options.outputs = slots + inputs;
    options.output_count = outputs;
    options.dimensions = dimensions;
    options.dimension_count = model->dimension_count;
    options.size = sizeof options;
    weir_batcher *batcher = weir_batcher_new(runtime, &options, reporter->error);
    free(slots);
    return batcher;
}

weir_batcher *weir_pipeline_batcher(weir_runtime *runtime, weir_pipeline *pipeline,
                                    const weir_batcher_options *given, weir_error *error) {
    weir_batcher_options options;
    if (WEIR__READ_OPTIONS(weir_batcher_options, &options, given, error)) return NULL;
    if (!pipeline) {
        weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
        if (options.destroy_data) options.destroy_data(options.data);
        return NULL;
    }
    weir__reporter reporter = weir__model_reporter(&pipeline->model, NULL, error);
    return make_batcher(runtime, pipeline, options, &reporter);
}
