/* A model: named dimensions, tensors, and the steps between them, whatever file they came from. A reader
 * fills it in. After the load only `weights` can change, so any thread may use it.
 *
 * In this part, a function that returns false or NULL has failed through its reporter. Each `location` is the
 * reader's text for messages. */
#pragma once

#include "core/base/table.h"
#include "graph/pipeline/model/expression.h"
#include "graph/pipeline/model/network/ports.h"
#include "graph/pipeline/model/report.h"

#include <weir/pipeline.h>

enum { WEIR__MAX_DIMENSIONS = 256 };

/* It also limits an axis, and a dimension that has no maximum. */
#define WEIR__MAX_MODEL_TENSOR_BYTES ((size_t)1 << 40)

typedef enum { WEIR__INPUTS, WEIR__OUTPUTS, WEIR__WEIGHTS, WEIR__TEMPS, WEIR__SECTION_COUNT } weir__section;

extern const char *const weir__section_names[WEIR__SECTION_COUNT];

typedef struct weir__model_step weir__model_step;

/* Where a weight is stored, and its shape there. */
typedef struct {
    const char *path;
    const char *name; /* NULL for the file's only tensor */
    const char *path_location, *name_location;
    weir_tensor loaded;
    const weir__model_step *typed_by; /* the first step that asked for a type */
} weir__weight_source;

/* An input, an output, a weight or a temp. */
typedef struct {
    const char *name, *location;
    weir__section section;
    weir_type type; /* a weight's is 0 until a step or its file gives one */

    weir__size *axes;
    uint32_t rank;
    const char *shape_location;
    weir__weight_source *weight;         /* a weight has this, and no axes */
    const weir__model_step *inferred_by; /* if a step gives the shape; the axes are then only hints */

    bool is_used, is_written; /* by some step */
    bool needs_device_memory; /* some step does more than copy from this input or to this output */
} weir__model_tensor;

typedef struct {
    weir__model_tensor *tensor; /* NULL for a scalar or a null pointer */
    weir_arg scalar;            /* or a null pointer. If `size` has terms, only the type counts. */
    weir__size size;            /* of an integer */
    const char *location;
} weir__step_argument;

/* The grid or the block of a launch. */
typedef struct {
    weir__size axes[3];
    size_t rank; /* 0 if it is left out */
} weir__launch_axes;

typedef struct {
    const char *name;
    weir__network *network;
    const weir__model_step *first_step; /* that runs it */
} weir__model_network;

struct weir__model_step {
    const struct weir__step_operator *op;
    const char *location;
    const char *label; /* may be NULL */
    /* The parameters are the operator's, or else those of the step's kernel or network. */
    const struct weir__step_param *params;
    weir__step_argument *arguments;
    size_t argument_count;
    weir_type type; /* of the parameters that have the step's type */

    weir_kernel *kernel; /* of a launch; owned */
    weir__launch_axes grid, block;
    weir__model_network *network; /* of a network step */
};

typedef struct {
    weir_context *context;
    weir__arena arena; /* has all the text and arrays */
    const char *file;  /* as it was given */
    const char *name;
    bool is_network; /* the file is a network, and not a pipeline file */

    weir_dimension dimensions[WEIR__MAX_DIMENSIONS];
    size_t dimension_count;
    bool has_batch; /* which is then the first dimension */
    bool has_rows;

    weir__model_tensor *tensors;
    size_t section_start[WEIR__SECTION_COUNT + 1]; /* indices into the tensors, and then their number */
    weir__table tensors_by_name;

    weir__model_step *steps;
    size_t step_count;
    size_t max_argument_count; /* of any step */

    weir__model_network *networks; /* it owns each one's network */
    size_t network_count;
    weir_nn *nn;           /* NULL unless a step uses it */
    weir_weights *weights; /* NULL once the program has taken them */
} weir__model;

/* Starts a zeroed model. Free it after a failure too. */
bool weir__model_init(weir__model *model, weir_context *context, const weir__reporter *reporter);
void weir__model_free(weir__model *model);

/* `sizes` has one for each dimension. It may be NULL, for messages that mention none. */
weir__reporter weir__model_reporter(const weir__model *model, const size_t *sizes, weir_error *error);

/* Zeroed memory, and text, that last as long as the model. */
void *weir__model_alloc(weir__model *model, size_t count, size_t size, const weir__reporter *reporter);
const char *weir__model_text(weir__model *model, const weir__reporter *reporter, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Makes room for this many tensors in each section. */
bool weir__model_reserve_tensors(weir__model *model, const size_t counts[WEIR__SECTION_COUNT],
                                 const weir__reporter *reporter);

/* Gives one of them its name, which must be new. Both texts must last as long as the model. */
weir__model_tensor *weir__model_declare(weir__model *model, weir__section section, size_t index,
                                        const char *name, const char *location,
                                        const weir__reporter *reporter);

/* NULL if there is none, which is no failure. */
weir__model_tensor *weir__model_find_tensor(const weir__model *model, const char *name);

static inline size_t weir__model_tensor_count(const weir__model *model) {
    return model->section_start[WEIR__SECTION_COUNT];
}

static inline size_t weir__model_section_count(const weir__model *model, weir__section section) {
    return model->section_start[section + 1] - model->section_start[section];
}

static inline weir__model_tensor *weir__model_section(const weir__model *model, weir__section section) {
    return model->tensors + model->section_start[section];
}
