/* Adding instances to the cache, and evicting entries to make room for them. */
#pragma once

#include "graph/cache/state.h"

/* For the steps from `first` on, which the cache's outline describes: counts a miss, and starts a build if
 * that is due. `entry` is NULL if the structure has none. */
void weir__cache_miss(weir__cache *cache, weir__cache_entry *entry, const weir__step *first);

/* The same for a run that has an instance, but none with its grids. Grids that repeat get an instance of
 * their own, while the cache is less than half full. */
void weir__cache_shape_miss(weir__cache_entry *entry, const weir__step *first);

/* Frees a list of entries, through `by_use`, that are no longer in use. It blocks. */
void weir__free_entries(weir__link *entries);
