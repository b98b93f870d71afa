/* A CPU device that claims to be a GPU, so that weir's side of loading foreign code runs anywhere. Whatever
 * code it is given, the module has the test kernels and a global `table` of three u32. */
#pragma once

#include <weir/core.h>

typedef struct {
    char start[256];       /* of the last code loaded, up to its first NUL */
    const char *complaint; /* if set, loading and linking fail with this log */
    bool libraries_lack_memory;
    unsigned link_types[4];
    size_t link_count, open_links, kernels_loaded, libraries_unloaded;
} pretend_record;

extern pretend_record pretend;

/* Also clears the record. */
weir_context *open_pretend_gpu(bool has_linker);
