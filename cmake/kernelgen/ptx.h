#pragma once

#include "module.h"

/* Compiles the module's C sources for each target, once all are scanned. The PTX then shows each kernel's
 * shared memory, and whether its launch may overlap the one before. */
void build_ptx(module *m);
