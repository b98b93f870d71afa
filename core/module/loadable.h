/* A loadable module: a shared object that exports an image. */
#pragma once

#include "core/module/code.h"

typedef struct {
    void *library; /* NULL if it is not open */
    int file;
    const weir_module_image *image;
} weir__loadable;

/* Fills a zeroed `loadable`. Close it after a failure too. */
weir_status weir__loadable_open(weir__loadable *loadable, const weir__code *code, weir_error *error);
void weir__loadable_close(weir__loadable *loadable);
