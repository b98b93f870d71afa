/* What the tests of the `nn` kernels share. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

#include "expect.h"

#include <math.h>

/* Floats on the host, and a view of a device buffer that has NaNs on both sides of it. */
typedef struct {
    float *values;
    size_t count, margin;
    weir_buffer *whole, *view;
} array;

/* Seeded values in [-scale, scale]. The view starts `skew` floats past a multiple of 16 bytes. */
array array_new(size_t count, size_t skew, float scale);
void array_free(array *which);
#define ARRAY __attribute__((cleanup(array_free))) array

/* Uploads the values, and gives the view. */
weir_arg on_device(const array *which);

/* What the device holds, in memory that the caller frees. Asserts that the margins are untouched. */
float *from_device(const array *which);

const weir__step_operator *nn_operator(const char *name);

/* The op of a step of f32, with the kernels of a model or else with the suite's own. */
weir_device_op *nn_op_in(const weir__model *model, const char *name, const weir_arg *args);
weir_device_op *nn_op(const char *name, const weir_arg *args);
#define NN(name, ...) nn_op(name, (const weir_arg[]){__VA_ARGS__})

/* Where a NaN or an infinity is wanted, only the same will do. */
bool is_close(float got, double wanted, double tolerance);

TCase *add_nn_case(Suite *suite, const char *name);
void add_linear_tests(Suite *suite);
void add_function_tests(Suite *suite);
