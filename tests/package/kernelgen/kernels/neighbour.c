/* A second source with no kernel, and a static function named like one in the first. */
#include "neighbour.h"

#include <weir/device.h>

static uint32_t flat(void) {
    return weir_thread_index().x;
}

__attribute__((noinline)) uint32_t from_neighbour(uint32_t value) {
    WEIR_SHARED(uint32_t, values, 64);
    values[flat()] = value;
    weir_barrier();
    return values[(flat() + 1) % weir_block_size().x];
}
