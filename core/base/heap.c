#include "core/base/heap.h"

#include <stdatomic.h>
#include <string.h>

static _Atomic uint64_t allocations_until_failure;

bool weir__fail_allocation(uint64_t nth) {
    return atomic_exchange(&allocations_until_failure, nth) != 0;
}

bool weir__allocation_must_fail(void) {
    uint64_t left = atomic_load_explicit(&allocations_until_failure, memory_order_relaxed);
    while (left && !atomic_compare_exchange_weak(&allocations_until_failure, &left, left - 1)) continue;
    return left == 1;
}

void *weir__malloc(size_t bytes) {
    return weir__allocation_must_fail() ? NULL : malloc(bytes ? bytes : 1);
}

void *weir__calloc(size_t count, size_t size) {
    return weir__allocation_must_fail() ? NULL : calloc(count ? count : 1, size);
}

char *weir__strdup(const char *text) {
    return weir__allocation_must_fail() ? NULL : strdup(text);
}

bool weir__grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t wanted = WEIR__MAX(needed, WEIR__MAX(*capacity * 2, 4));
    void *array;
    memcpy((void *)&array, items, sizeof array);
    array = weir__allocation_must_fail() ? NULL : reallocarray(array, wanted, item_size);
    if (!array) return false;
    memcpy(items, (void *)&array, sizeof array);
    *capacity = wanted;
    return true;
}
