/* Loading a pipeline, stage by stage, and what it says about itself. */
#include "graph/pipeline/json/pipeline.h"

#include <weir/context.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

weir__place weir__pipeline_root(const weir_pipeline *pipeline, size_t batch, weir_error *error) {
    return (weir__place){.value = pipeline->document,
                         .file = pipeline->file,
                         .batch = pipeline->max_batch ? batch : 0,
                         .error = error};
}

/* Links are not resolved, so that a reload follows one that has been pointed at new weights. */
static char *folder_of(const char *path) {
    const char *slash = strrchr(path, '/');
    char current[PATH_MAX], *folder = NULL;
    bool relative = *path != '/' && getcwd(current, sizeof current);
    int written = asprintf(&folder, "%s%s%.*s", relative ? current : "", relative ? "/" : "",
                           slash ? (int)(slash - path) + 1 : 0, path);
    return written < 0 ? NULL : folder;
}

char *weir__pipeline_path(const weir_pipeline *pipeline, const weir__place *entry) {
    weir__place at = weir__place_member(entry, "path");
    const char *given = weir__place_text(&at, "a file's path");
    char *path = NULL;
    if (!given || asprintf(&path, "%s%s", *given == '/' ? "" : pipeline->folder, given) >= 0) return path;
    weir__place_no_memory(&at);
    return NULL;
}

static bool load(weir_pipeline *pipeline, weir_error *error) {
    weir__place root = weir__pipeline_root(pipeline, 0, error);
    root.value = pipeline->document = weir__document_read(&root);
    return root.value && weir__pipeline_read_declarations(pipeline, &root) &&
           weir__pipeline_read_modules(pipeline, &root) && weir__pipeline_read_steps(pipeline, &root) &&
           weir__pipeline_load_weights(pipeline, &root) && weir__pipeline_rehearse(pipeline, 1, error) &&
           (pipeline->max_batch <= 1 || weir__pipeline_rehearse(pipeline, pipeline->max_batch, error));
}

weir_pipeline *weir_pipeline_load(weir_context *context, const char *path, weir_error *error) {
    if (!context || !path) {
        weir_fail(error, WEIR_ERR_INVALID, "weir_pipeline_load needs a context and a path");
        return NULL;
    }
    weir_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (pipeline) {
        pipeline->context = weir_ref(context);
        pipeline->file = strdup(path);
        pipeline->folder = folder_of(path);
        pipeline->module_indices = json_object();
        pipeline->variable_indices = json_object();
    }
    if (!pipeline || !pipeline->file || !pipeline->folder || !pipeline->module_indices ||
        !pipeline->variable_indices)
        weir__place_no_memory(&(weir__place){.file = path, .error = error});
    else if (load(pipeline, error))
        return pipeline;
    weir_pipeline_free(pipeline);
    return NULL;
}

void weir_pipeline_free(weir_pipeline *pipeline) {
    if (!pipeline) return;
    weir_weights_free(pipeline->weights);
    for (size_t i = 0; i < pipeline->step_count; i++) {
        weir_unref(pipeline->steps[i].kernel);
        free(pipeline->steps[i].arguments);
    }
    free(pipeline->steps);
    for (size_t i = 0; pipeline->variables && i < pipeline->first[WEIR__SECTIONS]; i++)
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

const char *weir_pipeline_name(const weir_pipeline *pipeline) {
    return pipeline ? pipeline->name : "";
}

size_t weir_pipeline_max_batch(const weir_pipeline *pipeline) {
    return pipeline ? pipeline->max_batch : 0;
}

bool weir_pipeline_has_rows(const weir_pipeline *pipeline) {
    return pipeline && pipeline->has_rows;
}

static weir__section section_of(weir_side side) {
    return side == WEIR_INPUT ? WEIR__INPUTS : WEIR__OUTPUTS;
}

size_t weir_pipeline_count(const weir_pipeline *pipeline, weir_side side) {
    if (!pipeline || (side != WEIR_INPUT && side != WEIR_OUTPUT)) return 0;
    return pipeline->first[section_of(side) + 1] - pipeline->first[section_of(side)];
}

bool weir__pipeline_check_batch(const weir_pipeline *pipeline, size_t batch, weir_error *error) {
    if (!pipeline) return !weir_fail(error, WEIR_ERR_INVALID, "the pipeline is NULL");
    if (batch == 1 || (batch && batch <= pipeline->max_batch)) return true;
    weir__place root = weir__pipeline_root(pipeline, 0, error), at = weir__place_member(&root, "batch");
    if (!pipeline->max_batch)
        return weir__place_fail(&root, WEIR_ERR_INVALID,
                                "expected a batch of 1, since the file has no \"batch\" key, found %zu",
                                batch);
    return weir__place_fail(&at, WEIR_ERR_INVALID, "expected a batch from 1 to %zu, found %zu",
                            pipeline->max_batch, batch);
}

weir_status weir_pipeline_describe(const weir_pipeline *pipeline, weir_side side, size_t index, size_t batch,
                                   weir_tensor *tensor, weir_error *error) {
    if (!pipeline || !tensor) return weir_fail(error, WEIR_ERR_INVALID, "the pipeline or the tensor is NULL");
    if (!weir__pipeline_check_batch(pipeline, batch, error)) return WEIR_ERR_INVALID;
    weir__place root = weir__pipeline_root(pipeline, batch, error);
    size_t count = weir_pipeline_count(pipeline, side);
    if (index >= count)
        return weir_fail(error, WEIR_ERR_INVALID, "%s: %s: expected an index below %zu, found %zu",
                         pipeline->file, weir__section_keys[section_of(side)], count, index);
    const weir__variable *variable = &pipeline->variables[pipeline->first[section_of(side)] + index];
    return weir__pipeline_shape(pipeline, &root, variable, batch, tensor) ? WEIR_OK : WEIR_ERR_INVALID;
}

static bool inputs_hold(const weir_pipeline *pipeline, size_t batch, size_t elements) {
    weir_tensor input = {0};
    for (size_t i = 0; i < weir_pipeline_count(pipeline, WEIR_INPUT); i++)
        if (!weir_pipeline_describe(pipeline, WEIR_INPUT, i, batch, &input, NULL))
            elements -= input.count < elements ? input.count : elements;
    return !elements;
}

size_t weir_pipeline_batch_for(const weir_pipeline *pipeline, size_t elements) {
    if (!pipeline) return 0;
    size_t low = 1;
    for (size_t high = pipeline->max_batch; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (inputs_hold(pipeline, middle, elements))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
