/* Signatures that are given for foreign kernels, with SIGNATURES or --signature. */
#pragma once

#include "module.h"

/* Gives a kernel its signature, from text such as "scale(u32 n, inout f32 x[n])". The sizes of the parameters
 * are checked against the PTX, so that a mistake shows without a GPU. */
void set_signature(module *m, const char *declaration);
