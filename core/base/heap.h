/* Host memory. It all comes through here so that tests can fail any one allocation. Release it with free().
 * Any thread. */
#pragma once

#include "core/base/util.h"

#include <stdlib.h>

/* These return NULL only on failure, also for a size of 0. */
WEIR__FOR_PIPELINE void *weir__malloc(size_t bytes);
WEIR__FOR_PIPELINE void *weir__calloc(size_t count, size_t size);
WEIR__FOR_PIPELINE char *weir__strdup(const char *text);

/* Makes room for `needed` items in the array whose pointer is at `items`. A failure changes nothing. */
WEIR__FOR_PIPELINE bool weir__grow(void *items, size_t *capacity, size_t needed, size_t item_size);
#define WEIR__RESERVE(items, capacity, needed) \
    ((needed) <= (capacity) || weir__grow((void *)&(items), &(capacity), (needed), sizeof *(items)))

/* Makes the nth allocation from now fail, or none for 0. Returns whether an earlier request was pending. */
bool weir__fail_allocation(uint64_t nth);

/* Counts one allocation, for an allocator that may not reach weir__malloc(). */
WEIR__FOR_PIPELINE bool weir__allocation_must_fail(void);
