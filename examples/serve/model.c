#include "model.h"

#include "no_memory.h"
#include "padding.h"

#include <stdlib.h>
#include <string.h>

void revision_release(revision *self) {
    if (!self || atomic_fetch_sub(&self->references, 1) > 1) return;
    model *owner = self->model;
    signature_free(&self->signature);
    weir_pipeline_free(self->pipeline);
    free(self->file.path);
    free((void *)self->batchers);
    free(self);
    uv_mutex_lock(&owner->lock);
    owner->revision_count--;
    uv_cond_signal(&owner->revision_freed);
    uv_mutex_unlock(&owner->lock);
}

/* No loop can take its batchers any more. */
static void retire(revision *old) {
    if (!old) return;
    for (size_t i = 0; old->batchers && i < old->model->host->options->threads; i++)
        weir_unref(old->batchers[i]);
    revision_release(old);
}

static void on_batcher_freed(void *data) {
    revision_release(data);
}

static bool always(void *data, const size_t *sizes) {
    (void)data;
    (void)sizes;
    return true;
}

/* The loops share the device, and more batches on it would only make each of them smaller. */
static size_t max_in_flight(const options *given, const signature *served) {
    if (given->max_in_flight) return given->max_in_flight;
    if (!served->batch) return DEFAULT_IN_FLIGHT;
    return (DEFAULT_IN_FLIGHT + given->threads - 1) / given->threads;
}

static weir_status make_batchers(revision *self, weir_error *error) {
    const model_host *host = self->model->host;
    const options *given = host->options;
    const signature *served = &self->signature;
    const revision *old = self->model->latest; /* only this thread changes it */
    self->batchers = (weir_batcher **)calloc(given->threads, sizeof *self->batchers);
    if (!self->batchers) return fail_for_memory(error);
    for (size_t i = 0; i < given->threads; i++) {
        self->references++;
        self->batchers[i] = weir_pipeline_batcher(
            host->runtimes[i], self->pipeline,
            WEIR_BATCHER_OPTIONS(.data = self, .max_delay_us = given->max_delay_us,
                                 .max_queued = given->max_queue,
                                 .max_in_flight = max_in_flight(given, served),
                                 .dimensions = served->dimensions, .dimension_count = served->dimension_count,
                                 .batch = served->batch, .pad = served->pad,
                                 .may_batch = given->batching == BATCHING_ON ? always : NULL,
                                 .max_graph_bytes = given->max_graph_bytes,
                                 .like = old ? old->batchers[i] : NULL, .destroy_data = on_batcher_freed),
            error);
        if (!self->batchers[i]) return error->status;
    }
    return WEIR_OK;
}

/* Otherwise a renamed dimension would lose its limit or its padding unnoticed. */
static weir_status check_named_dimensions(const revision *self, weir_error *error) {
    const revision *old = self->model->latest;
    if (!old) return WEIR_OK;
    for (size_t i = 0; i < old->signature.dimension_count; i++) {
        const char *name = old->signature.dimensions[i].name;
        bool is_padded = name == old->signature.pad;
        if (!is_padded && !options_max_of(self->model->host->options, name)) continue;
        if (signature_find_dimension(&self->signature, name) == NO_DIMENSION)
            return weir_fail(error, WEIR_ERR_INVALID, "%s no longer has the dimension \"%s\", which %s names",
                             self->file.path, name, is_padded ? "--pad" : "--max");
    }
    return WEIR_OK;
}

static weir_status fill(revision *self, weir_error *error) {
    const model_host *host = self->model->host;
    if (source_find_file(self->model->source, &self->file, error)) return error->status;
    self->pipeline = weir_pipeline_load_with(
        host->context, self->file.path, WEIR_PIPELINE_OPTIONS(.precision = host->options->precision), error);
    if (!self->pipeline ||
        signature_find(&self->signature, self->pipeline, &self->file, host->options, error) ||
        check_named_dimensions(self, error))
        return error->status;
    if (self->signature.pad && padding_check(host->context, self->pipeline, &self->signature,
                                             host->options->precision, self->file.path, error))
        return error->status;
    return make_batchers(self, error);
}

static weir_status load_revision(model *self, weir_error *error) {
    revision *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return fail_for_memory(error);
    fresh->model = self;
    fresh->references = 1;
    uv_mutex_lock(&self->lock);
    self->revision_count++;
    uv_mutex_unlock(&self->lock);
    if (fill(fresh, error)) {
        retire(fresh);
        return error->status;
    }
    uv_mutex_lock(&self->lock);
    revision *old = self->latest;
    self->latest = fresh;
    self->version = fresh->file.version;
    self->loads++;
    uv_mutex_unlock(&self->lock);
    retire(old);
    return WEIR_OK;
}

static void await_revision_count(model *self, size_t count) {
    uv_mutex_lock(&self->lock);
    while (self->revision_count > count) uv_cond_wait(&self->revision_freed, &self->lock);
    uv_mutex_unlock(&self->lock);
}

weir_status model_load(model *self, const model_host *host, const source *from, const char *name,
                       weir_error *error) {
    *self = (model){.host = host,
                    .source = from,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .revision_freed = PTHREAD_COND_INITIALIZER};
    load_revision(self, error);
    if (!self->latest) return error->status;
    if (!name) name = from->name ? from->name : weir_pipeline_name(self->latest->pipeline);
    self->name = strdup(name);
    return self->name ? WEIR_OK : fail_for_memory(error);
}

void model_unload(model *self) {
    retire(self->latest);
    await_revision_count(self, 0);
    free(self->name);
}

weir_status model_reload(model *self, weir_error *error) {
    await_revision_count(self, 1);
    weir_status status = load_revision(self, error);
    if (status) self->failed_reloads++;
    return status;
}

revision *model_latest(model *self) {
    uv_mutex_lock(&self->lock);
    revision *latest = self->latest;
    latest->references++;
    uv_mutex_unlock(&self->lock);
    return latest;
}

weir_batcher *model_batcher(model *self, size_t loop, const revision **of) {
    uv_mutex_lock(&self->lock);
    weir_batcher *batcher = weir_ref(self->latest->batchers[loop]);
    *of = self->latest;
    uv_mutex_unlock(&self->lock);
    return batcher;
}

const char *revision_message(const revision *self, const weir_error *error) {
    size_t length = strlen(self->file.path);
    bool has_path = strncmp(error->message, self->file.path, length) == 0 &&
                    strncmp(error->message + length, ": ", strlen(": ")) == 0;
    return has_path ? error->message + length + strlen(": ") : error->message;
}
