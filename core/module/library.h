/* PTX that the driver has compiled as a library. Unlike cuModuleLoad, that lets other threads launch
 * meanwhile. Any thread. */
#pragma once

#include "core/context/context.h"

typedef struct weir__library {
    cu_library raw;
    struct weir__library *next; /* among the context's released ones */
} weir__library;

/* NULL on any failure, of which the driver writes no log. */
weir__library *weir__library_compile(weir_context *context, const char *ptx);

/* An unload may wait for running kernels and block launches. So a release, which may be of NULL, leaves it to
 * the second function, for a time when the device is stalled anyway. */
void weir__library_release(weir_context *context, weir__library *library);
void weir__unload_released_libraries(weir_context *context);
