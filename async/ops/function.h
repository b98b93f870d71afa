/* What the leaves that call a function of the program's have in common. */
#pragma once

#include "async/plan/leaf.h"

#include <weir/host_op.h>

/* The head of a leaf that calls a function of the program's. */
typedef struct {
    weir_device_op op;
    void *data;
    void (*destroy_data)(void *data);
    weir_use *uses;
    size_t use_count;
} weir__function_op;

/* A leaf of `bytes` that starts with that head, or an error op. Either way it sees to the data. */
weir_device_op *weir__function_op_new(size_t bytes, weir__lower_leaf *lower, bool has_function,
                                      const weir_function_options *options);

/* Adds its step, with the declared buffers as accesses; or returns NULL. */
weir__step *weir__add_function_step(weir__lowering *lowering, const weir__step_kind *kind,
                                    const weir_device_op *op, size_t state_bytes);

/* Where the host finds each declared buffer. The array lies after the step's state. */
void *const *weir__host_pointers(const weir__step *step, size_t state_bytes);

/* Makes `error` agree with what the function returned, whether or not it filled it in. */
weir_status weir__function_result(weir_status returned, weir_error *error, const char *what);
