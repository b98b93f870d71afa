#include <weir/device.h>

static void copy_bytes(void *to, const void *from, uint64_t bytes) {
    size_t first = weir_index_1d(), stride = weir_stride_1d(), done = 0;
    uintptr_t alignment = (uintptr_t)to | (uintptr_t)from;
    if (alignment % sizeof(weir_u32x4) == 0) {
        size_t count = bytes / sizeof(weir_u32x4);
        for (size_t i = first; i < count; i += stride) ((weir_u32x4 *)to)[i] = ((const weir_u32x4 *)from)[i];
        done = count * sizeof(weir_u32x4);
    } else if (alignment % sizeof(uint32_t) == 0) {
        size_t count = bytes / sizeof(uint32_t);
        for (size_t i = first; i < count; i += stride) ((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
        done = count * sizeof(uint32_t);
    }
    for (size_t i = done + first; i < bytes; i += stride) ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

/* Over the bus, a small copy done by a kernel is quicker than one done by the copy engine. */
WEIR_KERNEL void copy(void *to WEIR_OUT, const void *from, uint64_t bytes) {
    copy_bytes(to, from, bytes);
}

/* The last node of a graph. The release makes all the work before it visible to a host that sees the flag. */
WEIR_KERNEL void finish(uint32_t *flag WEIR_OUT) {
    weir_atomic_store(flag, 1, WEIR_RELEASE, WEIR_SCOPE_SYSTEM);
}

/* Both in one node, of one block. */
WEIR_KERNEL void copy_and_finish(void *to WEIR_OUT, const void *from, uint64_t bytes,
                                 uint32_t *flag WEIR_OUT) {
    copy_bytes(to, from, bytes);
    weir_barrier();
    if (weir_thread_index().x == 0) weir_atomic_store(flag, 1, WEIR_RELEASE, WEIR_SCOPE_SYSTEM);
}
