#include "pretend_gpu.h"

#include "core/context/context.h"
#include "expect.h"

#include <stdio.h>

pretend_record pretend;

static const weir__driver *cpu;
static weir__driver tables[2]; /* by has_linker */
static char *log_text;
static size_t log_size;
static uint32_t table[3];

static void find_log(unsigned count, const unsigned *options, void **values) {
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == CU__JIT_ERROR_LOG_BUFFER) log_text = values[i];
        if (options[i] == CU__JIT_ERROR_LOG_BUFFER_SIZE_BYTES) log_size = (size_t)values[i];
    }
}

static cu_result complain(void) {
    snprintf(log_text, log_size, "%s", pretend.complaint);
    return CU__ERROR_INVALID_PTX;
}

static cu_result load(cu_module *module, const void *code, unsigned count, unsigned *options, void **values) {
    find_log(count, options, values);
    snprintf(pretend.start, sizeof pretend.start, "%s", (const char *)code);
    return pretend.complaint ? complain()
                             : cpu->ModuleLoadDataEx(module, test_kernels_image.cpu, 0, NULL, NULL);
}

/* A pretend library is its module. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is the driver's. */
static cu_result load_library(cu_library *library, const void *code, unsigned *jit_options, void **jit_values,
                              unsigned jit_count, unsigned *options, void **values, unsigned count) {
    (void)options, (void)values, (void)count;
    return load((cu_module *)library, code, jit_count, jit_options, jit_values);
}

static cu_result get_module(cu_module *module, cu_library library) {
    if (pretend.libraries_lack_memory) return CU__ERROR_OUT_OF_MEMORY;
    *module = (cu_module)library;
    return CU__SUCCESS;
}

static cu_result unload_library(cu_library library) {
    pretend.libraries_unloaded++;
    return cpu->ModuleUnload((cu_module)library);
}

static cu_result load_function(cu_function function) {
    pretend.kernels_loaded++;
    return cpu->FuncLoad(function);
}

/* The CPU device knows nothing of clusters. */
static cu_result get_attribute(int *value, unsigned attribute, cu_function function) {
    if (cpu->FuncGetAttribute(value, attribute, function)) *value = 0;
    return CU__SUCCESS;
}

static cu_result get_global(cu_address *address, size_t *bytes, cu_module module, const char *name) {
    if (!module || strcmp(name, "table") != 0) return CU__ERROR_NOT_FOUND;
    *address = (uintptr_t)table;
    *bytes = sizeof table;
    return CU__SUCCESS;
}

static cu_result link_create(unsigned count, unsigned *options, void **values, cu_link *link) {
    find_log(count, options, values);
    pretend.open_links++;
    pretend.link_count = 0;
    *link = NULL;
    return CU__SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is the driver's. */
static cu_result link_add(cu_link link, unsigned type, void *data, size_t bytes, const char *name,
                          unsigned count, unsigned *options, void **values) {
    (void)link, (void)name, (void)count, (void)options, (void)values;
    if (type == CU__JIT_INPUT_PTX) ck_assert_uint_eq(strlen(data) + 1, bytes);
    pretend.link_types[pretend.link_count++] = type;
    return CU__SUCCESS;
}

static cu_result link_complete(cu_link link, void **cubin, size_t *bytes) {
    static char linked[] = "linked";
    (void)link;
    *cubin = linked;
    *bytes = sizeof linked;
    return pretend.complaint ? complain() : CU__SUCCESS;
}

static cu_result link_destroy(cu_link link) {
    (void)link;
    pretend.open_links--;
    return CU__SUCCESS;
}

static void make_tables(void) {
    weir__driver driver = *cpu;
    driver.is_cpu = false;
    driver.ModuleLoadDataEx = load;
    driver.LibraryLoadData = load_library;
    driver.LibraryGetModule = get_module;
    driver.LibraryUnload = unload_library;
    driver.FuncLoad = load_function;
    driver.FuncGetAttribute = get_attribute;
    driver.ModuleGetGlobal = get_global;
    driver.LinkCreate = NULL;
    driver.LinkAddData = link_add;
    driver.LinkComplete = link_complete;
    driver.LinkDestroy = link_destroy;
    tables[false] = driver;
    driver.LinkCreate = link_create;
    tables[true] = driver;
}

weir_context *open_pretend_gpu(bool has_linker) {
    weir_context *context = open_context((weir_context_options){.device = "cpu"});
    if (!cpu) {
        cpu = context->driver;
        make_tables();
    }
    pretend = (pretend_record){0};
    context->driver = &tables[has_linker];
    context->limits.compute_capability = context->limits.real_capability = 90;
    context->limits.driver_version = 13000;
    return context;
}
