/* A wrong launch is an error that names the kernel, and the parameter or the limit. Any thread. */
#pragma once

#include "core/module/function.h"

/* Checks a launch against the function's signature and limits, and turns sizes of 0 that mean 1 into 1. */
weir_status weir__check_launch(const weir__function *function, weir_launch *launch, const weir_arg *args,
                               size_t arg_count, weir_error *error);

/* The same for the shape alone. */
weir_status weir__check_shape(const weir__function *function, weir_launch *launch, weir_error *error);

/* Checks that a buffer of `bytes` is large enough for a parameter, given the scalars in `args`. */
weir_status weir__check_count(const weir__function *function, const weir__param *param, const weir_arg *args,
                              size_t bytes, weir_error *error);
