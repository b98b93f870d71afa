#include "bindings/cuda/jitlink.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_MAJOR_VERSION = 12, OPEN_FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE };

#define DESCRIBE_FUNCTION(name, parameters) {"nvJitLink" #name, offsetof(weir__jitlink, name)},

static const struct {
    const char *name;
    size_t offset;
} functions[] = {WEIR__JITLINK_FUNCTIONS(DESCRIBE_FUNCTION)};

static void *open_library(int driver_version) {
    const char *chosen = secure_getenv("WEIR_NVJITLINK");
    if (chosen && *chosen) return dlopen(chosen, OPEN_FLAGS);

    static const char *const folders[] = {"", "/usr/local/cuda/lib64/"};
    for (int major = driver_version / 1000; major >= MIN_MAJOR_VERSION; major--) {
        for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
            char path[64];
            snprintf(path, sizeof path, "%slibnvJitLink.so.%d", folders[i], major);
            void *library = dlopen(path, OPEN_FLAGS);
            if (library) return library;
        }
    }
    return dlopen("libnvJitLink.so", OPEN_FLAGS);
}

static bool fill_table(weir__jitlink *table, void *library) {
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *address = dlsym(library, functions[i].name);
        memcpy((char *)table + functions[i].offset, (const void *)&address, sizeof address);
        if (!address) return false;
    }
    return true;
}

bool weir__jitlink_open(weir__jitlink *table, int driver_version, char *why, size_t why_size) {
    void *library = open_library(driver_version);
    bool complete = library && fill_table(table, library);
    if (!complete) snprintf(why, why_size, "%s", dlerror());
    if (library) dlclose(library); /* RTLD_NODELETE keeps the table valid */
    return complete;
}
