/* The part of the driver's table for loading and linking code. See driver.h. */
#pragma once

#include "bindings/driver/types.h"

typedef struct CUlinkState_st *cu_link;
typedef struct CUlib_st *cu_library;

#define WEIR__MODULES_CONSTANTS(X) \
    X(JIT_INPUT_CUBIN, 0)          \
    X(JIT_INPUT_PTX, 1)            \
    X(JIT_INPUT_FATBINARY, 2)      \
    X(JIT_INPUT_OBJECT, 3)         \
    X(JIT_INPUT_LIBRARY, 4)

enum { WEIR__MODULES_CONSTANTS(WEIR__DECLARE_CONSTANT) };

/* clang-format off */
/* A driver that lacks one of these still loads, and the entry is NULL. */
#define WEIR__OPTIONAL_FUNCTIONS(X) \
    X(LinkCreate, 6050, (unsigned option_count, unsigned *options, void **values, cu_link *link), \
      (option_count, options, values, link)) \
    X(LinkAddData, 6050, (cu_link link, unsigned type, void *data, size_t bytes, const char *name, \
                          unsigned option_count, unsigned *options, void **values), \
      (link, type, data, bytes, name, option_count, options, values)) \
    X(LinkComplete, 5050, (cu_link link, void **cubin, size_t *bytes), (link, cubin, bytes)) \
    X(LinkDestroy, 5050, (cu_link link), (link))

#define WEIR__MODULES_FUNCTIONS(X) \
    X(ModuleGetFunctionCount, 12040, (unsigned *count, cu_module module), (count, module)) \
    X(ModuleEnumerateFunctions, 12040, (cu_function *functions, unsigned count, cu_module module), \
      (functions, count, module)) \
    X(ModuleGetGlobal, 3020, (cu_address *address, size_t *bytes, cu_module module, const char *name), \
      (address, bytes, module, name)) \
    X(FuncGetName, 12030, (const char **name, cu_function function), (name, function)) \
    X(LibraryLoadData, 12000, (cu_library *library, const void *code, unsigned *jit_options, \
                               void **jit_values, unsigned jit_count, unsigned *options, void **values, \
                               unsigned count), \
      (library, code, jit_options, jit_values, jit_count, options, values, count)) \
    X(LibraryGetModule, 12000, (cu_module *module, cu_library library), (module, library)) \
    X(LibraryUnload, 12000, (cu_library library), (library)) \
    WEIR__OPTIONAL_FUNCTIONS(X)
/* clang-format on */
