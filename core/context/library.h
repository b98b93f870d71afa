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

/* An unload waits for running kernels and blocks launches, so this only puts the library aside. It may be
 * NULL. */
void weir__library_release(weir_context *context, weir__library *library);

/* It stalls the device, so it is for calls that do that anyway. */
void weir__unload_released_libraries(weir_context *context);
