/* A model that is served, and its latest revision. All loops share it. */
#pragma once

#include "signature.h"

#include <stdatomic.h>
#include <uv.h>

/* What one load of the model's file gave. It lasts until its batchers have been released. */
typedef struct {
    struct model *model;
    atomic_size_t references;
    model_file file;
    weir_pipeline *pipeline;
    signature signature;
    weir_batcher **batchers; /* by loop, while it is the latest */
} revision;

/* What a model is loaded onto. */
typedef struct {
    const options *options;
    weir_context *context;
    weir_runtime **runtimes; /* by loop */
} model_host;

typedef struct model {
    const model_host *host;
    const source *source;
    char *name;

    uv_mutex_t lock; /* guards the next two */
    revision *latest;
    size_t revision_count;
    uv_cond_t revision_freed;
    atomic_size_t loads;   /* goes up after `latest` has changed */
    atomic_size_t version; /* of the latest */
    atomic_size_t failed_reloads;
} model;

/* Both block. `name` may be NULL, for the source's or the file's. Unload a model even if it failed to load,
 * once no loop has it. */
weir_status model_load(model *self, const model_host *host, const source *from, const char *name,
                       weir_error *error);
void model_unload(model *self);

/* Loads the file again, or keeps the old revision and fails. It first waits until every revision but the
 * latest has been released, so that there are never more than two. Any thread that is not a loop's. */
weir_status model_reload(model *self, weir_error *error);

/* A new reference to the latest revision. Any thread. */
revision *model_latest(model *self);
void revision_release(revision *self);

/* A new reference to a loop's batcher of the latest revision, which keeps that revision alive. */
weir_batcher *model_batcher(model *self, size_t loop, const revision **of);

/* A message of weir's without the file's path at its start, which clients need not know. */
const char *revision_message(const revision *self, const weir_error *error);
