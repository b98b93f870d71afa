/* Host memory. It all comes through here so that tests can fail any one allocation. Release with free(). */
#pragma once

#include <weir/error.h>

#include <stdlib.h>

#define WEIR__MIN(a, b) ((a) < (b) ? (a) : (b))
#define WEIR__MAX(a, b) ((a) > (b) ? (a) : (b))
#define WEIR__LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define WEIR__CONTAINER(pointer, type, member) ((type *)weir__before(pointer, offsetof(type, member)))

static inline void *weir__before(const void *member, size_t offset) {
    return (char *)member - offset;
}

void *weir__malloc(size_t bytes);
void *weir__calloc(size_t count, size_t size);
char *weir__strdup(const char *text);

/* Makes room for `needed` items in the array whose pointer is at `items`. A failure changes nothing. */
bool weir__grow(void *items, size_t *capacity, size_t needed, size_t item_size);
#define WEIR__RESERVE(items, capacity, needed) \
    ((needed) <= (capacity) || weir__grow((void *)&(items), &(capacity), (needed), sizeof *(items)))

bool weir__fail_allocation(uint64_t nth);
bool weir__allocation_must_fail(void);

static inline weir_status weir__no_memory(weir_error *error) {
    weir_fail(error, WEIR_ERR_NO_MEMORY, "out of host memory");
    return WEIR_ERR_NO_MEMORY;
}

static inline size_t weir__round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}
