/* Timeouts in a binary heap, the earliest first. Adding one cannot fail once room has been reserved. They go
 * by uv_hrtime(), since libuv's cached time can be long out of date. One thread at a time. */
#pragma once

#include "core/base/util.h"

#define WEIR__NOT_IN_HEAP SIZE_MAX

/* It is a member of what times out. */
typedef struct {
    uint64_t deadline;
    size_t index; /* in the heap; it starts as WEIR__NOT_IN_HEAP */
} weir__timeout;

/* Starts as {0}. */
typedef struct {
    weir__timeout **items;
    size_t count, capacity;
} weir__timeout_heap;

/* Makes room for one more. False if host memory has run out. */
bool weir__timeout_heap_reserve(weir__timeout_heap *heap);
void weir__timeout_heap_add(weir__timeout_heap *heap, weir__timeout *timeout);

/* It does nothing for one that is not in the heap. */
void weir__timeout_heap_remove(weir__timeout_heap *heap, weir__timeout *timeout);
void weir__timeout_heap_free(weir__timeout_heap *heap);

/* The earliest, or NULL. */
static inline weir__timeout *weir__timeout_heap_first(const weir__timeout_heap *heap) {
    return heap->count ? heap->items[0] : NULL;
}
