/* Bytes that a failed or cancelled run was to write are invalid until something writes them. These take a
 * root buffer that has memory, and are safe from any thread. */
#pragma once

#include "core/memory/buffer.h"

static inline bool weir__any_invalid(const weir_buffer *root) {
    return atomic_load_explicit(&root->usage.any_invalid, memory_order_acquire);
}

bool weir__region_is_valid(weir_buffer *root, weir__region region);

/* False if host memory has run out; then no byte outside the region has become valid, and the whole buffer
 * may have become invalid. */
bool weir__set_validity(weir_buffer *root, weir__region region, bool valid);

static inline bool weir__is_valid(weir_buffer *root, weir__range range) {
    return weir__region_is_valid(root, weir__region_of(range));
}

static inline bool weir__validate(weir_buffer *root, weir__range range) {
    return weir__set_validity(root, weir__region_of(range), true);
}
