/* A hash table in an arena, from a pointer or a name to a pointer. Starts as {0}. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    const void *id; /* a pointer, or text if the scope is WEIR__BY_NAME */
    size_t scope;
} weir__key;

#define WEIR__BY_NAME SIZE_MAX

typedef struct {
    struct weir__table_entry {
        weir__key key;
        void *value;
    } *entries;
    size_t count, capacity;
} weir__table;

/* NULL if the key is not there. */
WEIR__FOR_PIPELINE void *weir__table_get(const weir__table *table, weir__key key);

/* The key must be new, and the value not NULL. False if host memory has run out. */
WEIR__FOR_PIPELINE bool weir__table_put(weir__table *table, weir__arena *arena, weir__key key, void *value);
