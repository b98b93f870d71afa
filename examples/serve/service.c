#include "service.h"

#include "model_path.h"
#include "no_memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

weir_status service_open(service *self, const options *given, weir_error *error) {
    *self = (service){.options = given, .host.options = given, .runners_lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < given->file_count; i++)
        if (sources_add(&self->sources, given->files[i], error)) return error->status;
    size_t count = self->sources.count;
    if (given->name_count > count)
        return weir_fail(error, WEIR_ERR_INVALID, "there are more of --name than there are models");
    self->models = calloc(count, sizeof(model));
    self->runners = calloc(count * given->threads, sizeof(runner));
    self->host.runtimes = (weir_runtime **)calloc(given->threads, sizeof *self->host.runtimes);
    if (!self->models || !self->runners || !self->host.runtimes) return fail_for_memory(error);
    self->model_count = count;
    for (size_t i = 0; i < count * given->threads; i++)
        runner_init(&self->runners[i], &self->models[i % count], i / count, &self->runners_lock);
    self->host.context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.device = given->device, .default_device = "auto"), error);
    return error->status;
}

static weir_status check_name(const service *self, const model *added, weir_error *error) {
    const char *path = added->source->path;
    json_t *text = json_string(added->name);
    json_decref(text);
    if (!text) return weir_fail(error, WEIR_ERR_INVALID, "%s: its name is not UTF-8; give it a --name", path);
    for (const model *each = self->models; each < added; each++) {
        const char *name = each->name, *file = each->source->path;
        if (strcmp(name, added->name) == 0)
            return weir_fail(error, WEIR_ERR_INVALID, "%s and %s are both named \"%s\"; give each a --name",
                             file, path, name);
        if (model_path_clashes(name, added->name) || model_path_clashes(added->name, name))
            return weir_fail(error, WEIR_ERR_INVALID,
                             "%s and %s would share a path, with the names \"%s\" and \"%s\"", file, path,
                             name, added->name);
    }
    return WEIR_OK;
}

/* An option for a dimension that no model has is a mistake in its name. */
static weir_status check_dimension(const service *self, const char *option, const char *name,
                                   weir_error *error) {
    char known[256] = "";
    for (const model *each = self->models; each < self->models + self->model_count; each++) {
        const signature *served = &each->latest->signature;
        if (signature_find_dimension(served, name) != NO_DIMENSION) return WEIR_OK;
        for (size_t i = 0; i < served->dimension_count; i++)
            snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? ", " : "",
                     served->dimensions[i].name);
    }
    return weir_fail(error, WEIR_ERR_INVALID, "%s: no model has a dimension \"%s\"; there are: %s", option,
                     name, *known ? known : "none");
}

weir_status service_load_models(service *self, weir_error *error) {
    const options *given = self->options;
    weir_context *context = self->host.context;
    size_t pinned_before = weir_context_in_use(context, WEIR_MEMORY_PINNED);
    while (self->loaded_count < self->model_count) {
        size_t i = self->loaded_count++;
        const char *name = i < given->name_count ? given->names[i] : NULL;
        if (model_load(&self->models[i], &self->host, &self->sources.items[i], name, error) ||
            check_name(self, &self->models[i], error))
            return error->status;
    }
    for (size_t i = 0; i < given->maximum_count; i++)
        if (check_dimension(self, "--max", given->maximums[i].name, error)) return error->status;
    for (size_t i = 0; i < given->pad_count; i++)
        if (check_dimension(self, "--pad", given->pads[i], error)) return error->status;
    /* A reload needs as much again, and pinning it then would hold up every launch. */
    size_t pinned = weir_context_in_use(context, WEIR_MEMORY_PINNED) - pinned_before;
    return weir_context_reserve(context, WEIR_MEMORY_PINNED, pinned, error);
}

void service_close(service *self) {
    for (size_t i = 0; i < self->loaded_count; i++) model_unload(&self->models[i]);
    for (size_t i = 0; self->host.runtimes && i < self->options->threads; i++)
        weir_unref(self->host.runtimes[i]);
    free((void *)self->host.runtimes);
    free(self->models);
    free(self->runners);
    sources_free(&self->sources);
    weir_unref(self->host.context);
}

bool service_is_ready(service *self) {
    return !self->stopping && !self->is_stuck && weir_context_status(self->host.context, NULL) == WEIR_OK;
}

uint64_t service_sum(service *self, const model *served, runner_reader *read_one, size_t which) {
    uint64_t total = 0;
    uv_mutex_lock(&self->runners_lock);
    for (size_t loop = 0; loop < self->options->threads; loop++)
        total += read_one(&self->runners[loop * self->model_count + (size_t)(served - self->models)], which);
    uv_mutex_unlock(&self->runners_lock);
    return total;
}
