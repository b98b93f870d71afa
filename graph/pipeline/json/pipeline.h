/* A loaded pipeline. It keeps its JSON, from which names are borrowed and sizes are worked out for each
 * batch. */
#pragma once

#include "graph/pipeline/json/cursor.h"
#include "graph/pipeline/nn/ops.h"

#include <weir/pipeline.h>

enum { WEIR__MAX_ARGUMENTS = 128 };

typedef enum { WEIR__INPUTS, WEIR__OUTPUTS, WEIR__WEIGHTS, WEIR__TEMPS, WEIR__SECTIONS } weir__section;

extern const char *const weir__section_keys[WEIR__SECTIONS];

/* An input, an output, a weight or a temp. */
typedef struct {
    weir_tensor
        tensor; /* only a weight has its shape here; its type is 0 until a step or its file gives one */
    weir__section section;
    bool used, written;
    bool on_device;       /* some step does more than copy from this input or to this output */
    char *path;           /* of a weight's file */
    size_t typed_by_step; /* the first that wanted a type of a weight */
} weir__variable;

typedef struct {
    weir__nn_param param;
    weir__variable *variable; /* NULL for a scalar or a null pointer */
} weir__argument;

/* A copy's arguments are "to" and "from", and a fill's are "to" and "value". */
typedef struct {
    enum { WEIR__KERNEL_STEP, WEIR__COPY_STEP, WEIR__FILL_STEP } kind;
    weir_kernel *kernel;
    const weir__nn_kernel *built_in;
    weir__argument *arguments;
    size_t argument_count;
} weir__pipeline_step;

struct weir_pipeline {
    weir_context *context;
    char *file, *folder; /* as it was given; and absolute, since the program may change its directory */
    json_t *document;
    const char *name;
    size_t max_batch;
    bool has_rows;

    weir_module *nn, **modules;
    size_t module_count;
    json_t *module_indices, *variable_indices; /* by name */

    weir__variable *variables;
    size_t first[WEIR__SECTIONS + 1]; /* where each section starts among the variables */
    weir__pipeline_step *steps;
    size_t step_count;
    weir_weights *weights;
};

/* The stages of a load, in order. Each returns false on failure. */
bool weir__pipeline_read_declarations(weir_pipeline *pipeline, const weir__place *root);
bool weir__pipeline_read_modules(weir_pipeline *pipeline, const weir__place *root);
bool weir__pipeline_read_steps(weir_pipeline *pipeline, const weir__place *root);
bool weir__pipeline_load_weights(weir_pipeline *pipeline, const weir__place *root);
bool weir__pipeline_rehearse(const weir_pipeline *pipeline, size_t batch, weir_error *error);

/* The whole file. `batch` is for messages, and 0 leaves it out. */
weir__place weir__pipeline_root(const weir_pipeline *pipeline, size_t batch, weir_error *error);

bool weir__pipeline_check_batch(const weir_pipeline *pipeline, size_t batch, weir_error *error);

/* The "path" of the object at `entry`, made absolute. The caller frees it. NULL on failure. */
char *weir__pipeline_path(const weir_pipeline *pipeline, const weir__place *entry);

/* What a variable looks like at a batch size. */
bool weir__pipeline_shape(const weir_pipeline *pipeline, const weir__place *root,
                          const weir__variable *variable, size_t batch, weir_tensor *tensor);

/* The object in a step that holds its arguments. */
weir__place weir__step_arguments(const weir__pipeline_step *step, const weir__place *at);
