#include <weir/device.h>

enum { BLOCK = 256 };

/* The barrier makes the CPU device switch stacks, which the sanitizer is not told of. */
WEIR_KERNEL WEIR_BLOCK(BLOCK) void reverse(float *x WEIR_COUNT(BLOCK)) {
    WEIR_SHARED(float, tile, BLOCK);
    uint32_t i = weir_thread_index().x;
    tile[i] = x[i];
    weir_barrier();
    x[i] = tile[BLOCK - 1 - i];
}
