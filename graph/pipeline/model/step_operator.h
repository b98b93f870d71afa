/* An operator says what a kind of step takes, what it checks, and which op it emits. */
#pragma once

#include "graph/pipeline/model/model.h"

#include <weir/module.h>
#include <weir/nn.h>

/* One buffer or one number. An array or a struct of numbers is a run of parameters with the same name. */
typedef struct weir__step_param {
    const char *name;
    weir_mode mode;     /* 0 for a scalar */
    weir_type type;     /* a buffer may have 0, and then it is the op that checks its type */
    bool has_step_type; /* in place of `type` */
    bool is_optional;   /* it may be left out, and is then a null pointer or 0 */
    bool may_be_null;   /* though it may not be left out */

    const char *const *choices; /* the names of an enum's values, up to a NULL */
    const char *member;         /* in a struct */
    uint32_t element, length;   /* in an array of `length` */

    /* The rest is for nn steps. */
    size_t offset; /* of its field in the options of <weir/nn.h> */
    /* The names of the sizes whose product is the most elements that the step uses of a buffer. An optional
     * size of 0 counts as 1. With no names, that number is not known. */
    const char *extent[4];
    bool is_stride;    /* unless it is 0, no extent holds */
    bool is_vector;    /* a weight may be no longer than its extent */
    bool is_row_count; /* the step works on each of this many rows as a whole */
} weir__step_param;

typedef struct {
    size_t kernels, weight_bytes;
} weir__model_cost;

/* A step at certain sizes. */
typedef struct {
    const weir__model *model;
    const weir__model_step *step;
    const weir__reporter *reporter; /* which has those sizes */
    const weir_arg *args;           /* for each parameter */
    weir_nn_activation activation;  /* that of the next step, if this one is to do its work too */
    weir__model_cost *cost;         /* to add to */
} weir__step_call;

/* A hook other than `emit` may be NULL. */
typedef struct weir__step_operator {
    const char *name;
    const weir__step_param *params; /* NULL if each step has its own */
    size_t param_count;

    /* At the load, once the step has its tensors and its type. */
    bool (*prepare)(weir__model *model, const weir__model_step *step, const weir__reporter *reporter);
    /* The shape of a tensor that is `inferred_by` the step, at the reporter's sizes. */
    bool (*infer)(const weir__model *model, const weir__model_step *step, const weir__model_tensor *tensor,
                  const weir__reporter *reporter, weir_tensor *shape);
    /* Refuses sizes that the op would accept, but that are surely a mistake. */
    bool (*check)(const weir__step_call *call);
    /* A new op, which may be an error op; or NULL, after failing through the reporter. */
    weir_device_op *(*emit)(const weir__step_call *call);

    bool is_nn;      /* it is "nn.NAME" to the user, and its type is f16, bf16 or f32 */
    bool is_product; /* so its sizes choose among the kernels of matrix products */
    bool is_copy;    /* so it can reach host memory, and it carries rows along */

    /* A step that takes an activation does the work of a next step that is one. */
    bool takes_activation;
    weir_nn_activation activation;
} weir__step_operator;
