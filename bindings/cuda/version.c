#include "bindings/cuda/loader.h"

#include <dlfcn.h>
#include <string.h>

int weir__cuda_driver_version(void) {
    char why[1];
    weir__cuda_driver(why, sizeof why); /* leaves the library loaded, even if weir cannot use it */
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!library) return 0;
    void *address = dlsym(library, "cuDriverGetVersion");
    cu_result (*get_version)(int *);
    memcpy((void *)&get_version, (const void *)&address, sizeof address);
    int version = 0;
    if (address && get_version(&version)) version = 0;
    dlclose(library);
    return version;
}
