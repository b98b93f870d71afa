#pragma once

#include "core/context/context.h"

enum { WEIR__MAX_CONTEXTS = 16 };

/* A runtime's contexts. Steps and resources name one by its index here. The list only grows, and `count` is
 * written last, so any thread may read it. */
typedef struct {
    weir_context *at[WEIR__MAX_CONTEXTS];
    atomic_size_t count;
} weir__context_list;

/* The context's index, or -1. A NULL list has no contexts. */
static inline int weir__context_index(const weir__context_list *contexts, const weir_context *context) {
    for (size_t index = 0; contexts && index < contexts->count; index++)
        if (contexts->at[index] == context) return (int)index;
    return -1;
}
