#include "service.h"

#include "model_path.h"

#include <stdlib.h>
#include <string.h>

static weir_status add_model(service *self, const char *path, weir_error *error) {
    model *added = &self->models[self->model_count];
    if (model_load(added, self->context, path, error)) return error->status;
    self->model_count++;
    for (int side = WEIR_INPUT; side <= WEIR_OUTPUT; side++)
        if (added->count[side] > self->max_tensors) self->max_tensors = added->count[side];
    for (size_t i = 0; i + 1 < self->model_count; i++) {
        const char *name = self->models[i].name, *file = self->options->files[i];
        if (strcmp(name, added->name) == 0)
            return weir_fail(error, WEIR_ERR_INVALID, "%s and %s are both named \"%s\"", file, path, name);
        if (model_path_clashes(name, added->name) || model_path_clashes(added->name, name))
            return weir_fail(error, WEIR_ERR_INVALID,
                             "%s and %s would share a path, with the names \"%s\" and \"%s\"", file, path,
                             name, added->name);
    }
    return WEIR_OK;
}

weir_status service_open(service *self, const options *given, weir_error *error) {
    *self = (service){.options = given,
                      .runners_lock = PTHREAD_MUTEX_INITIALIZER,
                      .models = calloc(given->file_count, sizeof(model)),
                      .runners = calloc(given->file_count * given->threads, sizeof(runner))};
    if (!self->models || !self->runners) return weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
    self->context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.device = given->device, .default_device = "auto"), error);
    for (size_t i = 0; i < given->file_count && !error->status; i++) add_model(self, given->files[i], error);
    return error->status;
}

void service_close(service *self) {
    for (size_t i = 0; i < self->model_count; i++) model_unload(&self->models[i]);
    free(self->models);
    free(self->runners);
    weir_unref(self->context);
}

bool service_is_ready(service *self) {
    return !self->stopping && !self->is_stuck && weir_context_status(self->context, NULL) == WEIR_OK;
}
