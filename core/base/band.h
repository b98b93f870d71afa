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

/* A subtree that holds the first band that ends after `at`, if there is one. Changes mostly follow one
 * another closely, so it is found from the latest. That mostly saves the walk from the root, and at worst
 * doubles it. */
static inline const weir__tree_node *weir__subtree_for(const weir__byte_set *set, uint64_t at) {
    const weir__tree_node *node = set->recent;
    if (!node) return set->bands.root;
    bool leftwards = weir__band_of(node)->range.end > at;
    if (leftwards && weir__band_of(node)->range.begin <= at) return node;
    while (node->parent) {
        node = node->parent;
        if ((weir__band_of(node)->range.end > at) != leftwards) break;
    }
    return node;
}

/* The first band that ends after `at`, or NULL. */
static inline weir__band *weir__band_from(const weir__byte_set *set, uint64_t at) {
    weir__band *found = NULL;
    for (const weir__tree_node *node = weir__subtree_for(set, at); node;) {
        weir__band *band = weir__band_of(node);
        if (band->range.end > at) found = band;
        if (band->range.end > at && band->range.begin <= at) break;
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
