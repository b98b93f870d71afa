/* A libcuda.so.1 that knows just enough to be loaded. The build gives each copy its flaw by defining one of
 * the macros below. */
#include "bindings/driver/driver.h"

#include <string.h>

#ifndef FAKE_VERSION
#define FAKE_VERSION 12040
#endif
#ifndef FAKE_MISSING
#define FAKE_MISSING ""
#endif
#ifndef FAKE_INIT_RESULT
#define FAKE_INIT_RESULT CU__SUCCESS
#endif

enum { LEGACY_STREAM = 1 };

typedef void any_function(void);

cu_result cuDriverGetVersion(int *version) {
    *version = FAKE_VERSION;
    return CU__SUCCESS;
}

/* A second call fails, which shows that the loader makes only one. */
static cu_result init(unsigned flags) {
    static int calls;
    return flags || calls++ ? CU__ERROR_INVALID_VALUE : FAKE_INIT_RESULT;
}

static cu_result get_error_name(cu_result result, const char **name) {
    *name = result == CU__ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_UNKNOWN";
    return CU__SUCCESS;
}

static cu_result get_error_string(cu_result result, const char **text) {
    *text = result == CU__ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : "unknown error";
    return CU__SUCCESS;
}

static cu_result unsupported(void) {
    return CU__ERROR_NOT_SUPPORTED;
}

#define MATCH_VERSION(function, pinned, parameters, arguments) \
    if (strcmp(name, "cu" #function) == 0) return version == (pinned);

static bool is_pinned_version(const char *name, int version) {
    WEIR__DRIVER_FUNCTIONS(MATCH_VERSION)
    return false;
}

static any_function *find(const char *name) {
    if (strcmp(name, FAKE_MISSING) == 0) return NULL;
    if (strcmp(name, "cuInit") == 0) return (any_function *)init;
    if (strcmp(name, "cuDriverGetVersion") == 0) return (any_function *)cuDriverGetVersion;
    if (strcmp(name, "cuGetErrorName") == 0) return (any_function *)get_error_name;
    if (strcmp(name, "cuGetErrorString") == 0) return (any_function *)get_error_string;
    return (any_function *)unsupported;
}

/* Like the real one, it reports an unknown name as success with a NULL address. */
cu_result cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags,
                              unsigned *status) {
    if (flags != LEGACY_STREAM || !is_pinned_version(name, version)) return CU__ERROR_INVALID_VALUE;
    any_function *function = find(name);
    memcpy(address, &function, sizeof function);
    *status = function ? 0 : 1;
    return CU__SUCCESS;
}
