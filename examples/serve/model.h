/* A pipeline that is served, and its latest weights. All loops share it. */
#pragma once

#include <weir/pipeline.h>

#include <stdatomic.h>
#include <uv.h>

/* Weights, which last until each loop has moved on from them and their last run has left the device. */
typedef struct {
    struct model *model;
    atomic_size_t references;
    weir_weights *weights;
} weight_set;

typedef struct model {
    weir_pipeline *pipeline;
    const char *name;
    bool has_rows;
    size_t max_batch;                                       /* 1 for a pipeline with no batch */
    size_t count[2];                                        /* of tensors, by weir_side */
    size_t max_json_bytes, max_json_values, max_body_bytes; /* in one request */

    uv_mutex_t lock; /* guards the next two */
    weight_set *latest;
    size_t set_count;
    uv_cond_t set_freed;
    atomic_size_t reloads; /* goes up after `latest` has changed */
    atomic_size_t failed_reloads;
} model;

/* Both block. A model that failed to load needs no unloading. */
weir_status model_load(model *self, weir_context *context, const char *path, weir_error *error);
void model_unload(model *self);

/* Reads the weights again, or keeps the old ones and fails. It first waits until every set but the latest
 * has been released, so that there are never more than two. Any thread that is not a loop's. */
weir_status model_reload(model *self, weir_error *error);

/* Both return a new reference. Releasing NULL is fine. Any thread. */
weight_set *model_weights(model *self);
weight_set *weight_set_retain(weight_set *set);
void weight_set_release(weight_set *set);
