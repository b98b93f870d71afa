/* A loaded kernel, and the checks on its launches. */
#pragma once

#include "core/context/context.h"
#include "core/module/signature.h"

#include <weir/launch.h>

typedef struct weir__function {
    const char *name, *signature_text;
    weir__signature signature;
    weir_context *context;
    cu_function raw;
    uint32_t most_threads, most_dynamic_shared;
    uint32_t cluster[3]; /* zeros unless its code fixes the size */
    bool clustered;      /* it runs only in clusters */
    bool programmatic;   /* it waits for its predecessors itself */
} weir__function;

/* Tensor maps came with them. */
static inline bool weir__has_clusters(const weir_context *context) {
    return !context->driver->is_cpu && context->limits.compute_capability >= 90;
}

/* Reads the limits of a function whose `raw` and signature are set, and checks the signature against its
 * code. The context is current. */
weir_status weir__function_prepare(weir__function *function, bool generated, weir_error *error);

/* The same for a function with a zeroed signature and no text for it: the parameters come from the driver. */
weir_status weir__function_prepare_unsigned(weir__function *function, weir_error *error);

/* Checks a launch against the function's signature and limits, and turns sizes of 0 that mean 1 into 1. */
weir_status weir__check_launch(const weir__function *function, weir_launch *launch, const weir_arg *args,
                               size_t arg_count, weir_error *error);

/* Its parts: the shape alone, and within that, whatever concerns clusters and flags. */
weir_status weir__check_shape(const weir__function *function, weir_launch *launch, weir_error *error);
weir_status weir__check_together(const weir__function *function, weir_launch *launch, weir_error *error);

/* Checks that a buffer of `bytes` is large enough for a parameter, given the scalars in `args`. */
weir_status weir__check_count(const weir__function *function, const weir__param *param, const weir_arg *args,
                              size_t bytes, weir_error *error);
