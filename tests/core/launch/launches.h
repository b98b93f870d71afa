#pragma once

#include "ways.h"

/* kernels.c with just this kernel, under this signature or none; or NULL. */
weir_module *load_as(const char *kernel, const char *signature);

void add_argument_tests(Suite *suite);
void add_shape_tests(Suite *suite);
void add_tensor_map_tests(Suite *suite);
