/* A growable first-in, first-out queue of equal items. Starts as {0}. */
#pragma once

#include "core/base/assert.h"

#include <weir/base.h>

typedef struct {
    char *items;
    size_t first, count, capacity; /* the capacity is a power of two */
} weir__ring;

/* Makes room for `extra` more items. A failure changes nothing. */
bool weir__ring_reserve(weir__ring *ring, size_t extra, size_t item_size);

static inline void *weir__ring_at(const weir__ring *ring, size_t index, size_t item_size) {
    WEIR__ASSERT(index < ring->count);
    return ring->items + ((ring->first + index) & (ring->capacity - 1)) * item_size;
}

/* Needs reserved room. */
static inline void *weir__ring_push(weir__ring *ring, size_t item_size) {
    WEIR__ASSERT(ring->count < ring->capacity);
    ring->count++;
    return weir__ring_at(ring, ring->count - 1, item_size);
}

static inline void weir__ring_pop(weir__ring *ring) {
    WEIR__ASSERT(ring->count);
    ring->first++;
    ring->count--;
}
