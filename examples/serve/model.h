/* A pipeline that is served, and its latest weights. All loops share it. */
#pragma once

#include <weir/pipeline.h>

#include <stdatomic.h>
#include <uv.h>

/* Weights from a reload, which last until each loop has moved on from them. */
typedef struct {
    atomic_size_t references;
    weir_weights *weights;
} weight_set;

typedef struct {
    weir_pipeline *pipeline;
    const char *name;
    bool has_rows;
    size_t max_batch;      /* 1 for a pipeline with no batch */
    size_t count[2];       /* of tensors, by weir_side */
    size_t max_elements;   /* in the inputs of one request */
    size_t max_values;     /* those elements, and the arrays that nest them */
    uv_mutex_t lock;       /* guards `latest` */
    weight_set *latest;    /* NULL until the first reload */
    atomic_size_t reloads; /* goes up after `latest` has changed */
    atomic_size_t failed_reloads;
} model;

/* Both block. A model that failed to load needs no unloading. */
weir_status model_load(model *self, weir_context *context, const char *path, weir_error *error);
void model_unload(model *self);

/* Reads the weights again, or keeps the old ones and fails. It blocks; any thread. */
weir_status model_reload(model *self, weir_error *error);

/* A new reference to the latest weights, or NULL. Releasing NULL is fine. Any thread. */
weight_set *model_weights(model *self);
void weight_set_release(weight_set *set);
