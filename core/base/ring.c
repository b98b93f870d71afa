#include "core/base/ring.h"

#include "core/base/heap.h"

#include <string.h>

bool weir__ring_reserve(weir__ring *ring, size_t extra, size_t item_size) {
    if (ring->count + extra <= ring->capacity) return true;
    size_t capacity = WEIR__MAX(ring->capacity, 16);
    while (capacity < ring->count + extra) capacity *= 2;
    char *items = weir__calloc(capacity, item_size);
    if (!items) return false;
    for (size_t i = 0; i < ring->count; i++)
        memcpy(items + i * item_size, weir__ring_at(ring, i, item_size), item_size);
    free(ring->items);
    *ring = (weir__ring){.items = items, .count = ring->count, .capacity = capacity};
    return true;
}
