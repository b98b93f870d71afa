#include "bindings/cuda/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY_NAME "libcuda.so.1"

enum {
    MIN_DRIVER_VERSION = 12040,
    LEGACY_STREAM = 1, /* CU_GET_PROC_ADDRESS_LEGACY_STREAM */
};

typedef cu_result get_version_fn(int *version);
typedef cu_result get_address_fn(const char *name, void **address, int version, uint64_t flags,
                                 unsigned *status);

#define DESCRIBE_FUNCTION(name, version, parameters, arguments) \
    {"cu" #name, version, offsetof(weir__driver, name)},

static const struct {
    const char *name;
    int version;
    size_t offset;
} functions[] = {WEIR__DRIVER_FUNCTIONS(DESCRIBE_FUNCTION)};

static weir__driver driver;
static char load_failure[512]; /* Empty if the driver works. */

/* ISO C has no cast from an object pointer to a function pointer, so the address is copied. */
static bool store_function(void *destination, void *address, const char *name) {
    if (!address) {
        snprintf(load_failure, sizeof load_failure, "the CUDA driver (" LIBRARY_NAME ") has no function %s",
                 name);
        return false;
    }
    memcpy(destination, &address, sizeof address);
    return true;
}

static bool find_export(void *destination, void *library, const char *name) {
    return store_function(destination, dlsym(library, name), name);
}

/* Comes first, so that an old driver is reported as old, and not as one that lacks cuGetProcAddress_v2. */
static bool check_version(void *library) {
    get_version_fn *get_version;
    if (!find_export(&get_version, library, "cuDriverGetVersion")) return false;

    int version = 0;
    cu_result result = get_version(&version);
    if (result) {
        snprintf(load_failure, sizeof load_failure,
                 "cuDriverGetVersion failed with error %u; " LIBRARY_NAME " may be the toolkit's stub",
                 result);
        return false;
    }
    if (version < MIN_DRIVER_VERSION) {
        snprintf(load_failure, sizeof load_failure,
                 "the driver supports CUDA %d.%d, and weir needs %d.%d or later", version / 1000,
                 version % 1000 / 10, MIN_DRIVER_VERSION / 1000, MIN_DRIVER_VERSION % 1000 / 10);
        return false;
    }
    return true;
}

#define FUNCTION_OFFSET(name, version, parameters, arguments) offsetof(weir__driver, name),

static bool is_optional(size_t offset) {
    static const size_t optional[] = {WEIR__OPTIONAL_FUNCTIONS(FUNCTION_OFFSET)};
    for (size_t i = 0; i < sizeof optional / sizeof *optional; i++)
        if (offset == optional[i]) return true;
    return false;
}

static bool fill_table(void *library) {
    get_address_fn *get_address;
    if (!find_export(&get_address, library, "cuGetProcAddress_v2")) return false;

    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *address = NULL;
        unsigned status;
        if (get_address(functions[i].name, &address, functions[i].version, LEGACY_STREAM, &status))
            address = NULL;
        if (!address && is_optional(functions[i].offset)) continue;
        if (!store_function((char *)&driver + functions[i].offset, address, functions[i].name)) return false;
    }
    return true;
}

static void describe_failure(const char *problem, cu_result result) {
    const char *name, *text;
    if (driver.GetErrorName(result, &name) || driver.GetErrorString(result, &text))
        snprintf(load_failure, sizeof load_failure, "%s: error %u", problem, result);
    else
        snprintf(load_failure, sizeof load_failure, "%s: %s (%s)", problem, name, text);
}

/* The library is never closed: the driver starts threads and registers exit handlers. */
static void load(void) {
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(load_failure, sizeof load_failure, "no CUDA driver was found: %s", dlerror());
        return;
    }
    if (!check_version(library) || !fill_table(library)) return;

    cu_result result = driver.Init(0);
    if (result == CU__ERROR_NO_DEVICE)
        describe_failure("the CUDA driver found no device", result);
    else if (result)
        describe_failure("cuInit failed", result);
}

const weir__driver *weir__cuda_driver(char *why, size_t why_size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!load_failure[0]) return &driver;
    snprintf(why, why_size, "%s", load_failure);
    return NULL;
}
