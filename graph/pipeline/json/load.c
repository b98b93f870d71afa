/* Loading a pipeline, stage by stage, and freeing it. */
#include "core/base/heap.h"
#include "graph/pipeline/json/declarations.h"
#include "graph/pipeline/json/document.h"
#include "graph/pipeline/json/modules.h"
#include "graph/pipeline/json/op.h"
#include "graph/pipeline/json/steps.h"
#include "graph/pipeline/json/weights.h"
#include "graph/pipeline/tensor/json_heap.h"

#include <weir/context.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Links are not resolved, so that a reload follows a link that has been pointed at new weights. */
static char *absolute_folder_of(const char *path) {
    const char *slash = strrchr(path, '/');
    int length = slash ? (int)(slash - path) + 1 : 0;
    char current[PATH_MAX];
    if (weir__allocation_must_fail()) return NULL;
    if (*path == '/' || !getcwd(current, sizeof current)) return strndup(path, (size_t)length);
    char *folder;
    if (asprintf(&folder, "%s/%.*s", current, length, path) < 0) return NULL;
    return folder;
}

/* NULL if memory has run out. */
static weir_pipeline *new_pipeline(weir_context *context, const char *path) {
    weir_pipeline *pipeline = weir__calloc(1, sizeof *pipeline);
    if (!pipeline) return NULL;
    pipeline->context = weir_ref(context);
    pipeline->file = weir__strdup(path);
    pipeline->folder = absolute_folder_of(path);
    pipeline->module_indices = weir__json_object_new();
    pipeline->variable_indices = weir__json_object_new();
    if (!pipeline->file || !pipeline->folder || !pipeline->module_indices || !pipeline->variable_indices) {
        weir_pipeline_free(pipeline);
        return NULL;
    }
    return pipeline;
}

static bool load(weir_pipeline *pipeline, weir_error *error) {
    weir__json_cursor root = weir__pipeline_root(pipeline, 0, error);
    pipeline->document = weir__document_read(&root);
    if (!pipeline->document) return false;
    root.value = pipeline->document;
    if (!weir__pipeline_read_declarations(pipeline, &root)) return false;
    if (!weir__pipeline_read_modules(pipeline, &root)) return false;
    if (!weir__pipeline_read_steps(pipeline, &root)) return false;
    if (!weir__pipeline_load_weights(pipeline, &root)) return false;
    if (!weir__pipeline_dry_run(pipeline, 1, error)) return false;
    if (pipeline->max_batch > 1) return weir__pipeline_dry_run(pipeline, pipeline->max_batch, error);
    return true;
}

weir_pipeline *weir_pipeline_load(weir_context *context, const char *path, weir_error *error) {
    if (!context || !path) {
        weir_fail(error, WEIR_ERR_INVALID, "weir_pipeline_load needs a context and a path");
        return NULL;
    }
    weir_pipeline *pipeline = new_pipeline(context, path);
    if (!pipeline) {
        weir__cursor_no_memory(&(weir__json_cursor){.file = path, .error = error});
        return NULL;
    }
    if (!load(pipeline, error)) {
        weir_pipeline_free(pipeline);
        return NULL;
    }
    return pipeline;
}

void weir_pipeline_free(weir_pipeline *pipeline) {
    if (!pipeline) return;
    weir_weights_free(pipeline->weights);
    for (size_t i = 0; i < pipeline->step_count; i++) {
        weir_unref(pipeline->steps[i].kernel);
        free(pipeline->steps[i].arguments);
    }
    free(pipeline->steps);
    for (size_t i = 0; pipeline->variables && i < weir__pipeline_variable_count(pipeline); i++)
        free(pipeline->variables[i].path);
    free(pipeline->variables);
    for (size_t i = 0; i < pipeline->module_count; i++) weir_unref(pipeline->modules[i]);
    free((void *)pipeline->modules);
    weir_unref(pipeline->nn);
    json_decref(pipeline->variable_indices);
    json_decref(pipeline->module_indices);
    json_decref(pipeline->document);
    free(pipeline->folder);
    free(pipeline->file);
    weir_unref(pipeline->context);
    free(pipeline);
}
