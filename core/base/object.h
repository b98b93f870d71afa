/* The head of every handle. */
#pragma once

#include "core/base/heap.h"

#include <weir/handle.h>

#include <stdatomic.h>

typedef struct weir__object {
    _Atomic uint32_t references;
    bool counted;
    /* Releases what the object holds and frees it. NULL for a static object. */
    void (*destroy)(void *object);
    struct weir__object *next_dead;
} weir__object;

/* Starts an object with one reference. */
void weir__object_init(weir__object *object, void (*destroy)(void *object));

/* A zeroed object of `bytes` with one reference, or NULL. */
void *weir__object_new(size_t bytes, void (*destroy)(void *object), weir_error *error);

void weir__count_objects(void);
size_t weir__live_objects(void);
