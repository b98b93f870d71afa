#include "model.h"

#include <stdlib.h>

/* A parsed value takes up to 80 times the memory of its text, so a request is limited to what the model can
 * use, with a wide margin. */
static void set_request_limits(model *self) {
    size_t elements = 0, bytes = 0, values = 0; /* values are the elements and the arrays that nest them */
    for (size_t i = 0; i < self->count[WEIR_INPUT]; i++) {
        weir_tensor tensor;
        if (weir_pipeline_describe(self->pipeline, WEIR_INPUT, i, self->max_batch, &tensor, NULL)) continue;
        elements += tensor.count;
        bytes += tensor.count * weir_type_size(tensor.type);
        for (size_t depth = 0, at_depth = 1; depth < tensor.rank; depth++) {
            at_depth *= tensor.shape[depth];
            values += at_depth;
        }
    }
    self->max_json_bytes = (1 << 20) + 64 * elements;
    self->max_json_values = (1 << 16) + 2 * values;
    self->max_body_bytes = self->max_json_bytes + bytes;
}

/* Takes the weights, also on failure. They are NULL if reading them has failed. */
static weir_status publish(model *self, weir_weights *weights, weir_error *error) {
    if (!weights) return error->status;
    weight_set *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        weir_weights_free(weights);
        return weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
    }
    *fresh = (weight_set){.model = self, .references = 1, .weights = weights};
    uv_mutex_lock(&self->lock);
    weight_set *old = self->latest;
    self->latest = fresh;
    self->set_count++;
    uv_mutex_unlock(&self->lock);
    weight_set_release(old);
    return WEIR_OK;
}

/* A request's size is found from its batch alone, and the limits on requests from the largest batch. */
static weir_status check_dimensions(const weir_pipeline *pipeline, const char *path, weir_error *error) {
    weir_dimension other = weir_pipeline_dimension(pipeline, weir_pipeline_max_batch(pipeline) ? 1 : 0);
    if (!other.name) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_UNSUPPORTED,
                     "%s: cannot serve the named dimension \"%s\"; only a pipeline file's \"batch\" may vary",
                     path, other.name);
}

weir_status model_load(model *self, weir_context *context, const char *path, weir_error *error) {
    weir_pipeline *pipeline = weir_pipeline_load(context, path, error);
    if (!pipeline) return error->status;
    if (check_dimensions(pipeline, path, error)) {
        weir_pipeline_free(pipeline);
        return error->status;
    }
    size_t max_batch = weir_pipeline_max_batch(pipeline);
    *self = (model){
        .pipeline = pipeline,
        .name = weir_pipeline_name(pipeline),
        .has_rows = weir_pipeline_has_rows(pipeline),
        .max_batch = max_batch ? max_batch : 1,
        .count = {weir_pipeline_count(pipeline, WEIR_INPUT), weir_pipeline_count(pipeline, WEIR_OUTPUT)},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .set_freed = PTHREAD_COND_INITIALIZER};
    set_request_limits(self);
    /* As the slots' defaults, the first weights would stay on the device after a reload. */
    weir_status status = publish(self, weir_pipeline_take_weights(pipeline, error), error);
    if (status) weir_pipeline_free(pipeline);
    return status;
}

void model_unload(model *self) {
    weight_set_release(self->latest);
    weir_pipeline_free(self->pipeline);
}

weir_status model_reload(model *self, weir_error *error) {
    uv_mutex_lock(&self->lock);
    while (self->set_count > 1) uv_cond_wait(&self->set_freed, &self->lock);
    uv_mutex_unlock(&self->lock);

    weir_status status = publish(self, weir_pipeline_read_weights(self->pipeline, error), error);
    if (status)
        self->failed_reloads++;
    else
        self->reloads++;
    return status;
}

weight_set *model_weights(model *self) {
    uv_mutex_lock(&self->lock);
    weight_set *set = weight_set_retain(self->latest);
    uv_mutex_unlock(&self->lock);
    return set;
}

weight_set *weight_set_retain(weight_set *set) {
    set->references++;
    return set;
}

void weight_set_release(weight_set *set) {
    if (!set) return;
    if (atomic_fetch_sub(&set->references, 1) > 1) return;
    model *owner = set->model;
    weir_weights_free(set->weights);
    free(set);
    uv_mutex_lock(&owner->lock);
    owner->set_count--;
    uv_cond_signal(&owner->set_freed);
    uv_mutex_unlock(&owner->lock);
}
