#include "model.h"

#include <stdlib.h>

static size_t input_elements(const model *self) {
    size_t sum = 0;
    for (size_t i = 0; i < self->count[WEIR_INPUT]; i++) {
        weir_tensor tensor;
        if (!weir_pipeline_describe(self->pipeline, WEIR_INPUT, i, self->max_batch, &tensor, NULL))
            sum += tensor.count;
    }
    return sum;
}

static size_t nested_input_values(const model *self) {
    size_t sum = 0;
    for (size_t i = 0; i < self->count[WEIR_INPUT]; i++) {
        weir_tensor tensor;
        if (weir_pipeline_describe(self->pipeline, WEIR_INPUT, i, self->max_batch, &tensor, NULL)) continue;
        for (size_t depth = 0, values = 1; depth < tensor.rank; depth++) {
            values *= tensor.shape[depth];
            sum += values;
        }
    }
    return sum;
}

weir_status model_load(model *self, weir_context *context, const char *path, weir_error *error) {
    weir_pipeline *pipeline = weir_pipeline_load(context, path, error);
    if (!pipeline) return error->status;
    size_t max_batch = weir_pipeline_max_batch(pipeline);
    *self = (model){
        .pipeline = pipeline,
        .name = weir_pipeline_name(pipeline),
        .has_rows = weir_pipeline_has_rows(pipeline),
        .max_batch = max_batch ? max_batch : 1,
        .count = {weir_pipeline_count(pipeline, WEIR_INPUT), weir_pipeline_count(pipeline, WEIR_OUTPUT)}};
    self->max_elements = input_elements(self);
    self->max_values = nested_input_values(self);
    if (!uv_mutex_init(&self->lock)) return WEIR_OK;
    weir_pipeline_free(pipeline);
    return weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
}

void model_unload(model *self) {
    weight_set_release(self->latest);
    uv_mutex_destroy(&self->lock);
    weir_pipeline_free(self->pipeline);
}

weir_status model_reload(model *self, weir_error *error) {
    weight_set *fresh = malloc(sizeof *fresh);
    if (fresh) fresh->weights = weir_pipeline_read_weights(self->pipeline, error);
    if (!fresh || !fresh->weights) {
        free(fresh);
        self->failed_reloads++;
        return error->status ? error->status : weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
    }
    atomic_init(&fresh->references, 1);
    uv_mutex_lock(&self->lock);
    weight_set *old = self->latest;
    self->latest = fresh;
    uv_mutex_unlock(&self->lock);
    self->reloads++;
    weight_set_release(old);
    return WEIR_OK;
}

weight_set *model_weights(model *self) {
    uv_mutex_lock(&self->lock);
    weight_set *set = self->latest;
    if (set) set->references++;
    uv_mutex_unlock(&self->lock);
    return set;
}

void weight_set_release(weight_set *set) {
    if (!set) return;
    if (atomic_fetch_sub(&set->references, 1) > 1) return;
    weir_weights_free(set->weights);
    free(set);
}
