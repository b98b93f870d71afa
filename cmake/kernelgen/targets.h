/* The GPUs that a module is built for. */
#pragma once

#include "module.h"

/* The module's build for a target such as sm_90a, which is added if it is new. NULL if it is no such name.
 * Adding a target moves the other builds. */
ptx_build *add_target(module *m, const char *name);

/* The first PTX version that has the target, and at least 80, for 8.0. */
unsigned ptx_version_for(const ptx_build *target);
