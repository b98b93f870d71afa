/* A kernel of a loaded module. */
#pragma once

#include "bindings/driver/types.h"

#include <weir/cpu_module.h>

struct CUfunc_st {
    const weir_cpu_kernel *kernel;
    cu_context device;
    uint32_t max_dynamic_shared_bytes;
};
