/* The command line. */
#pragma once

#include "module.h"

typedef struct {
    const char *clang, *nvcc, *folder, **flags, **signatures;
    size_t flag_count, signature_count;
    bool no_default_targets, has_nvcc_options;
} options;

/* Also gives the module its name, sources, language and targets. Exits after --help, --version or a mistake.
 */
options parse_options(int argc, char **argv, module *m);
