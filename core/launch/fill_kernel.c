#include <weir/device.h>

/* `pattern` is the element repeated to eight bytes, and `to` is aligned to the element. */
WEIR_KERNEL void fill(void *to WEIR_OUT, uint64_t bytes, uint64_t pattern) {
    uint8_t *start = to;
    uint64_t head = (8 - (uintptr_t)start % 8) % 8;
    if (head > bytes) head = bytes;
    uint64_t words = (bytes - head) / 8, tail = head + words * 8;
    size_t thread = weir_index_1d();
    for (size_t i = thread; i < words; i += weir_stride_1d()) ((uint64_t *)(start + head))[i] = pattern;
    if (thread < head) start[thread] = (uint8_t)(pattern >> thread * 8);
    if (thread < bytes - tail) start[tail + thread] = (uint8_t)(pattern >> thread * 8);
}
