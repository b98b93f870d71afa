/* What a byte set is made of. Only byte_set.c and byte_set_query.c use it. */
#pragma once

#include "core/base/byte_set.h"

typedef struct {
    weir__tree_node node;
    weir__range range;
    uint64_t period;        /* 0 if it is solid */
    weir__byte_set columns; /* a byte of the range is in the set if its remainder by the period is in here */
} weir__band;

static inline weir__band *weir__band_of(const weir__tree_node *node) {
    return node ? WEIR__CONTAINER(node, weir__band, node) : NULL;
}

static inline weir__band *weir__next_band(const weir__band *band) {
    return weir__band_of(weir__tree_next(&band->node));
}

/* The first band that ends after `at`, or NULL. */
static inline weir__band *weir__band_from(const weir__byte_set *set, uint64_t at) {
    weir__band *found = NULL;
    for (const weir__tree_node *node = set->bands.root; node;) {
        weir__band *band = weir__band_of(node);
        if (band->range.end > at) found = band;
        node = band->range.end > at ? node->left : node->right;
    }
    return found;
}

static inline uint64_t weir__greatest_common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
