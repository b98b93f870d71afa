/* WEIR_BLOCK, WEIR_LAUNCH_BOUNDS and WEIR_MANUAL_WAIT: from a kernel's declaration to its signature and PTX.
 */
#pragma once

#include "module.h"

#include <jansson.h>

/* `error_prefix` is how an error about the kernel begins. */
void read_marks(kernel *k, const json_t *function, const char *error_prefix);

/* For a declaration that is not a kernel, where they would do nothing. */
void refuse_stray_marks(const json_t *declaration);

/* Such as "block(16, 16)", or "". */
const char *block_item(const kernel *k);

/* The PTX with the directives that the marks stand for. clang has no attributes for them in C. */
const char *with_directives(const module *m, const char *ptx);
