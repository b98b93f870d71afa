/* Kernels that use every part of <weir/device.h>. */
#include "neighbour.h"

#include <weir/device.h>

static size_t flat(weir_dim3 index, weir_dim3 size) {
    return ((size_t)index.z * size.y + index.y) * size.x + index.x;
}

static uint32_t digits(weir_dim3 index) {
    return index.z * 100 + index.y * 10 + index.x;
}

WEIR_KERNEL void nothing(void) {}

WEIR_KERNEL void indices(bool wait, uint32_t *out) {
    weir_dim3 block = weir_block_size();
    size_t first = flat(weir_block_index(), weir_grid_size()) * block.x * block.y * block.z;
    if (wait) weir_barrier();
    out[first + flat(weir_thread_index(), block)] +=
        digits(weir_block_index()) * 1000 + digits(weir_thread_index());
}

WEIR_KERNEL void add(size_t n, uint32_t value, uint32_t *x WEIR_COUNT(n)) {
    for (size_t i = weir_index_1d(); i < n; i += weir_stride_1d()) x[i] += value;
}

WEIR_KERNEL void block_sums(const uint32_t *x, uint32_t *sums WEIR_OUT) {
    WEIR_SHARED(uint32_t, partial, 1024);
    uint32_t self = weir_thread_index().x;
    partial[self] = x[weir_index_1d()];
    for (uint32_t half = weir_block_size().x / 2; half; half /= 2) {
        weir_barrier();
        if (self >= half) return;
        partial[self] += partial[self + half];
    }
    sums[weir_block_index().x] = partial[0];
}

/* The block's first threads never reach the barrier. */
WEIR_KERNEL void reverse_from(uint32_t first, uint32_t *x) {
    WEIR_SHARED(uint32_t, offset, 1);
    uint32_t *tile = weir_dynamic_shared(), self = weir_thread_index().x;
    if (self == 0) *offset = OFFSET;
    if (self < first) return;
    tile[self] = x[self];
    weir_barrier();
    x[self] = tile[weir_block_size().x - 1 - self + first] + *offset;
}

WEIR_KERNEL void rotate(uint32_t *out WEIR_OUT) {
    out[weir_index_1d()] = from_neighbour((uint32_t)weir_index_1d());
}

WEIR_KERNEL void trap_at(uint32_t culprit, bool wait, uint32_t *passed) {
    if (wait) weir_barrier();
    if (weir_index_1d() == culprit) weir_trap();
    weir_atomic_add(passed, 1, WEIR_RELAXED, WEIR_SCOPE_DEVICE);
}

WEIR_KERNEL void await(const uint32_t *flag, uint32_t *passed) {
    while (!weir_atomic_load(flag, WEIR_ACQUIRE, WEIR_SCOPE_SYSTEM)) weir_sleep(1000);
    weir_fence();
    weir_atomic_add(passed, 1, WEIR_RELAXED, WEIR_SCOPE_DEVICE);
}

/* Each thread waits for the one after it. */
WEIR_KERNEL void count_down(uint32_t *turn) {
    uint32_t self = weir_thread_index().x;
    while (weir_atomic_load(turn, WEIR_ACQUIRE, WEIR_SCOPE_SYSTEM) != self + 1) weir_sleep(10);
    weir_fence_system();
    weir_atomic_store(turn, self, WEIR_RELEASE, WEIR_SCOPE_SYSTEM);
}

WEIR_KERNEL void decide(uint64_t handle, bool value, uint64_t *now WEIR_OUT) {
    weir__set_condition(handle, value);
    *now = weir_time_ns();
}

WEIR_KERNEL void copy16(weir_u32x4 *to WEIR_OUT, const weir_u32x4 *from) {
    to[weir_index_1d()] = from[weir_index_1d()];
}

WEIR_KERNEL void scalars(bool a, uint8_t b, int8_t c, uint16_t d, int16_t e, uint32_t f, int32_t g,
                         uint64_t h, int64_t i, float j, double k, double *out WEIR_COUNT(11) WEIR_OUT) {
    const double values[] = {a, b, c, d, e, f, g, (double)h, (double)i, j, k};
    for (int n = 0; n < 11; n++) out[n] = values[n];
}
