#include "allocate.h"

#include <stdlib.h>

void *allocate(size_t count, size_t size, weir_error *error) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) weir_fail(error, WEIR_ERR_NO_MEMORY, "out of host memory");
    return memory;
}
