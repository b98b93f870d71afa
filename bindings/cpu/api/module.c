/* Modules and their functions. */
#include "bindings/cpu/api/call.h"
#include "bindings/cpu/engine/counters.h"
#include "bindings/cpu/engine/stream.h"
#include "bindings/cpu/grid/function.h"

#include <stdlib.h>
#include <string.h>

struct CUmod_st {
    cu_context context;
    uint32_t function_count;
    struct CUfunc_st functions[];
};

static cu_result check_image(const weir_cpu_module *image) {
    for (uint32_t i = 0; i < image->kernel_count; i++)
        if (image->kernels[i].static_shared_bytes > CPU_DEFAULT_SHARED_BYTES) return CU__ERROR_INVALID_IMAGE;
    return CU__SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is the driver's. */
cu_result weir__cpu_ModuleLoadDataEx(cu_module *module, const void *image, unsigned option_count,
                                     unsigned *options, void **values) {
    WEIR__CPU_ENTER(CPU_CALL_NEEDS_CONTEXT | CPU_CALL_FALLIBLE | CPU_CALL_UNSAFE);
    (void)option_count; /* The options are for the PTX compiler. */
    (void)options;
    (void)values;
    if (!image) return CU__ERROR_INVALID_VALUE;
    /* Not memcmp: the image may be a string that is shorter than the magic. */
    bool is_checked =
        strncmp(image, WEIR_CPU_CHECKED_MODULE_MAGIC, sizeof WEIR_CPU_CHECKED_MODULE_MAGIC) == 0;
    if (!is_checked && strncmp(image, WEIR_CPU_MODULE_MAGIC, sizeof WEIR_CPU_MODULE_MAGIC) != 0)
        return CU__ERROR_NO_BINARY_FOR_GPU;

    const weir_cpu_module *source = image;
    cu_context context = weir__cpu_current_context();
    cu_result error = check_image(source);
    if (!error) error = weir__cpu_context_synchronize(context);
    if (error) return error;

    cu_module loaded = malloc(sizeof *loaded + source->kernel_count * sizeof *loaded->functions);
    if (!loaded) return CU__ERROR_OUT_OF_MEMORY;
    loaded->context = context;
    loaded->function_count = source->kernel_count;
    for (uint32_t i = 0; i < source->kernel_count; i++) {
        const weir_cpu_kernel *kernel = &source->kernels[i];
        uint32_t shared_bytes_left = CPU_DEFAULT_SHARED_BYTES - kernel->static_shared_bytes;
        loaded->functions[i] = (struct CUfunc_st){.kernel = kernel,
                                                  .context = context,
                                                  .max_dynamic_shared_bytes = shared_bytes_left,
                                                  .is_checked = is_checked};
    }
    weir__cpu_count_created();
    *module = loaded;
    return CU__SUCCESS;
}

cu_result weir__cpu_ModuleUnload(cu_module module) {
    WEIR__CPU_ENTER(CPU_CALL_NEEDS_CONTEXT | CPU_CALL_UNSAFE);
    if (!module) return CU__ERROR_INVALID_HANDLE;
    cu_result error = weir__cpu_context_synchronize(module->context);
    free(module);
    weir__cpu_count_released();
    return error;
}

cu_result weir__cpu_ModuleGetFunction(cu_function *function, cu_module module, const char *name) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE);
    if (!module) return CU__ERROR_INVALID_HANDLE;
    for (uint32_t i = 0; i < module->function_count; i++) {
        if (strcmp(module->functions[i].kernel->name, name) == 0) {
            *function = &module->functions[i];
            return CU__SUCCESS;
        }
    }
    return CU__ERROR_NOT_FOUND;
}

cu_result weir__cpu_ModuleGetFunctionCount(unsigned *count, cu_module module) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE);
    if (!module) return CU__ERROR_INVALID_HANDLE;
    *count = module->function_count;
    return CU__SUCCESS;
}

cu_result weir__cpu_ModuleEnumerateFunctions(cu_function *functions, unsigned count, cu_module module) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE);
    if (!module) return CU__ERROR_INVALID_HANDLE;
    for (uint32_t i = 0; i < count && i < module->function_count; i++) functions[i] = &module->functions[i];
    return CU__SUCCESS;
}

cu_result weir__cpu_FuncGetName(const char **name, cu_function function) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    if (!function) return CU__ERROR_INVALID_HANDLE;
    *name = function->kernel->name;
    return CU__SUCCESS;
}

/* The CPU device runs no foreign code, so it has no globals, and nothing to compile or link. */
/* NOLINTBEGIN(readability-non-const-parameter): the signatures are the driver's. */
cu_result weir__cpu_ModuleGetGlobal(cu_address *address, size_t *bytes, cu_module module, const char *name) {
    (void)address;
    (void)bytes;
    (void)name;
    return module ? CU__ERROR_NOT_FOUND : CU__ERROR_INVALID_HANDLE;
}

cu_result weir__cpu_LinkCreate(unsigned option_count, unsigned *options, void **values, cu_link *link) {
    (void)option_count;
    (void)options;
    (void)values;
    (void)link;
    return CU__ERROR_NOT_SUPPORTED;
}

cu_result weir__cpu_LinkAddData(cu_link link, unsigned type, void *data, size_t bytes, const char *name,
                                unsigned option_count, unsigned *options, void **values) {
    (void)link;
    (void)type;
    (void)data;
    (void)bytes;
    (void)name;
    (void)option_count;
    (void)options;
    (void)values;
    return CU__ERROR_INVALID_HANDLE;
}

cu_result weir__cpu_LinkComplete(cu_link link, void **cubin, size_t *bytes) {
    (void)link;
    (void)cubin;
    (void)bytes;
    return CU__ERROR_INVALID_HANDLE;
}

cu_result weir__cpu_LibraryLoadData(cu_library *library, const void *code, unsigned *jit_options,
                                    void **jit_values, unsigned jit_count, unsigned *options, void **values,
                                    unsigned count) {
    (void)library;
    (void)code;
    (void)jit_options;
    (void)jit_values;
    (void)jit_count;
    (void)options;
    (void)values;
    (void)count;
    return CU__ERROR_NOT_SUPPORTED;
}
/* NOLINTEND(readability-non-const-parameter) */

cu_result weir__cpu_LibraryGetModule(cu_module *module, cu_library library) {
    (void)module;
    (void)library;
    return CU__ERROR_INVALID_HANDLE;
}

cu_result weir__cpu_LibraryUnload(cu_library library) {
    (void)library;
    return CU__ERROR_INVALID_HANDLE;
}

cu_result weir__cpu_LinkDestroy(cu_link link) {
    (void)link;
    return CU__ERROR_INVALID_HANDLE;
}

cu_result weir__cpu_FuncLoad(cu_function function) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE | CPU_CALL_UNSAFE);
    if (!function) return CU__ERROR_INVALID_HANDLE;
    return weir__cpu_context_error(function->context);
}

cu_result weir__cpu_FuncGetAttribute(int *value, unsigned attribute, cu_function function) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    if (!function) return CU__ERROR_INVALID_HANDLE;
    switch (attribute) {
    case CU__FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        *value = function->kernel->most_threads ? (int)function->kernel->most_threads : CPU_MAX_BLOCK_THREADS;
        break;
    case CU__FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = (int)function->kernel->static_shared_bytes; break;
    case CU__FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        *value = (int)function->max_dynamic_shared_bytes;
        break;
    default: return CU__ERROR_INVALID_VALUE;
    }
    return CU__SUCCESS;
}

cu_result weir__cpu_FuncSetAttribute(cu_function function, unsigned attribute, int value) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE);
    if (!function) return CU__ERROR_INVALID_HANDLE;
    if (attribute != CU__FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CU__ERROR_INVALID_VALUE;
    if (value < 0 || (uint32_t)value > CPU_MAX_SHARED_BYTES - function->kernel->static_shared_bytes)
        return CU__ERROR_INVALID_VALUE;
    function->max_dynamic_shared_bytes = (uint32_t)value;
    return CU__SUCCESS;
}

/* A module gives only sizes, so a parameter is aligned as the widest scalar that it could be made of. */
static size_t align_param(size_t offset, size_t size) {
    size_t alignment = sizeof(uint64_t);
    while (size % alignment) alignment /= 2;
    return (offset + alignment - 1) / alignment * alignment;
}

cu_result weir__cpu_FuncGetParamInfo(cu_function function, size_t index, size_t *offset, size_t *size) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    if (!function) return CU__ERROR_INVALID_HANDLE;
    if (index >= function->kernel->param_count) return CU__ERROR_INVALID_VALUE;

    const uint32_t *sizes = function->kernel->param_sizes;
    size_t end = 0;
    for (size_t i = 0; i < index; i++) end = align_param(end, sizes[i]) + sizes[i];
    *offset = align_param(end, sizes[index]);
    if (size) *size = sizes[index];
    return CU__SUCCESS;
}
