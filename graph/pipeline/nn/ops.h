/* The built-in module `nn`, whose kernels choose their own launch sizes. */
#pragma once

#include <weir/module.h>
#include <weir/op.h>

typedef struct {
    const char *name;
    weir_type type;
    weir_mode mode; /* 0 for a scalar */
    bool optional;  /* its argument may be weir_arg_null() */
} weir__nn_param;

typedef struct {
    const char *name; /* without "nn." */
    const weir__nn_param *params;
    size_t param_count;
    /* The arguments are in the parameters' order and have their types. Sizes that do not fit give an error
     * op. */
    weir_device_op *(*op)(weir_module *module, const weir_arg *args);
} weir__nn_kernel;

/* Ends with an entry whose name is NULL. */
extern const weir__nn_kernel weir__nn_kernels[];

/* `linear` and then `relu` on all that it wrote, as one launch. The arguments are those of `linear`. */
weir_device_op *weir__nn_linear_relu(weir_module *module, const weir_arg *args);

weir_module *weir__nn_load(weir_context *context, weir_error *error);
