/* The handles over a binary and over one of its kernels. */
#pragma once

#include "core/module/binary.h"
#include "core/module/loadable.h"

struct weir_module {
    weir__object object;
    weir_context *context;
    weir__binary *binary;
    weir__loadable loadable;
    weir__deferred_release unload;
};

struct weir_kernel {
    weir__object object;
    weir_module *module;
    const weir__function *function;
};

/* The kernel with this name; or NULL, also for a NULL module. */
const weir__function *weir__module_find(const weir_module *module, const char *name, weir_error *error);

/* A module with no binary yet, or NULL. */
weir_module *weir__module_new(weir_context *context, weir_error *error);
