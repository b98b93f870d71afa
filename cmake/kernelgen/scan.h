#pragma once

#include "module.h"

/* Appends the kernels of one C source, with their signatures, or says why one cannot be launched. Call
 * clang_set_up() first. */
void scan_source(module *m, size_t source);
