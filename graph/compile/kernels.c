#include <weir/device.h>

static void copy_in_strides(void *to, const void *from, uint64_t bytes) {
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

/* Most copies have a thread for each vector. A thread then does its sums before the wait, and has its vector
 * and its byte of the tail on their way together, since each trip over the bus takes a microsecond. */
static void copy_bytes(void *to, const void *from, uint64_t bytes) {
    size_t i = weir_index_1d(), vectors = bytes / sizeof(weir_u32x4), tail = vectors * sizeof(weir_u32x4) + i;
    bool is_aligned = ((uintptr_t)to | (uintptr_t)from) % sizeof(weir_u32x4) == 0;
    if (__builtin_expect(!is_aligned || vectors > weir_stride_1d(), 0)) {
        weir_wait_for_predecessors();
        copy_in_strides(to, from, bytes);
        return;
    }
    weir_u32x4 vector = {0};
    uint8_t byte = 0;
    weir_wait_for_predecessors();
    if (i < vectors) vector = ((const weir_u32x4 *)from)[i];
    if (tail < bytes) byte = ((const uint8_t *)from)[tail];
    if (i < vectors) ((weir_u32x4 *)to)[i] = vector;
    if (tail < bytes) ((uint8_t *)to)[tail] = byte;
}

/* Over the bus, a small copy done by a kernel is quicker than one done by the copy engine. */
WEIR_KERNEL WEIR_MANUAL_WAIT void copy(void *to WEIR_OUT, const void *from, uint64_t bytes) {
    copy_bytes(to, from, bytes);
}

WEIR_KERNEL void copy_rows(void *to WEIR_OUT, const void *from, uint64_t bytes, uint64_t rows,
                           uint64_t to_pitch, uint64_t from_pitch) {
    uintptr_t alignment = (uintptr_t)to | (uintptr_t)from | bytes | to_pitch | from_pitch;
    size_t unit = 1;
    if (alignment % sizeof(uint32_t) == 0) unit = sizeof(uint32_t);
    if (alignment % sizeof(weir_u32x4) == 0) unit = sizeof(weir_u32x4);
    size_t row_units = bytes / unit;
    for (size_t i = weir_index_1d(); i < rows * row_units; i += weir_stride_1d()) {
        size_t row = i / row_units, offset = i % row_units * unit;
        void *target = (uint8_t *)to + row * to_pitch + offset;
        const void *source = (const uint8_t *)from + row * from_pitch + offset;
        if (unit == sizeof(weir_u32x4))
            *(weir_u32x4 *)target = *(const weir_u32x4 *)source;
        else if (unit == sizeof(uint32_t))
            *(uint32_t *)target = *(const uint32_t *)source;
        else
            *(uint8_t *)target = *(const uint8_t *)source;
    }
}

/* The last node of a graph. The release makes all the work before it visible to a host that sees the flag. */
WEIR_KERNEL void finish(uint32_t *flag WEIR_OUT) {
    weir_atomic_store(flag, 1, WEIR_RELEASE, WEIR_SCOPE_SYSTEM);
}

/* Both in one node, of one block. */
WEIR_KERNEL WEIR_MANUAL_WAIT void copy_and_finish(void *to WEIR_OUT, const void *from, uint64_t bytes,
                                                  uint32_t *flag WEIR_OUT) {
    copy_bytes(to, from, bytes);
    weir_barrier();
    if (weir_thread_index().x == 0) weir_atomic_store(flag, 1, WEIR_RELEASE, WEIR_SCOPE_SYSTEM);
}

/* Stands in for work of no size. It still waits for its predecessor, so that its successors follow that. */
WEIR_KERNEL void idle(void) {}
