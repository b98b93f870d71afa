#include <weir/device.h>

WEIR_KERNEL void add(uint64_t n, uint32_t amount, uint32_t *x WEIR_COUNT(n)) {
    for (size_t i = weir_index_1d(); i < n; i += weir_stride_1d()) x[i] += amount;
}

WEIR_KERNEL void mix(uint64_t n, const uint32_t *x WEIR_COUNT(n), uint32_t *y WEIR_COUNT(n)) {
    for (size_t i = weir_index_1d(); i < n; i += weir_stride_1d()) y[i] = x[i] * 3 + y[i];
}

WEIR_KERNEL void iota(uint64_t n, uint32_t first, uint32_t *x WEIR_COUNT(n) WEIR_OUT) {
    for (size_t i = weir_index_1d(); i < n; i += weir_stride_1d()) x[i] = first + (uint32_t)i;
}

/* It declares `flags` const, and writes them all the same, so that gates do not order each other. */
WEIR_KERNEL void gate(const uint32_t *flags WEIR_COUNT(3), uint64_t limit_ns) {
    uint32_t *report = (uint32_t *)flags;
    weir_atomic_store(report + 1, 1, WEIR_RELEASE, WEIR_SCOPE_SYSTEM);
    for (uint64_t start = weir_time_ns(); !weir_atomic_load(flags, WEIR_ACQUIRE, WEIR_SCOPE_SYSTEM);
         weir_sleep(50000)) {
        if (weir_time_ns() - start < limit_ns) continue;
        weir_atomic_store(report + 2, 1, WEIR_RELEASE, WEIR_SCOPE_SYSTEM);
        return;
    }
}

WEIR_KERNEL void trap(void) {
    weir_trap();
}

WEIR_KERNEL void gather(uint64_t n, const uint32_t *restrict index WEIR_COUNT(1),
                        const uint32_t *restrict table WEIR_COUNT(n),
                        uint32_t *restrict y WEIR_COUNT(1) WEIR_OUT) {
    if (weir_index_1d() == 0) *y = table[*index % n];
}

/* Slow enough that a successor which starts early would see the old value. */
WEIR_KERNEL void set_late(uint32_t value, uint32_t *x WEIR_COUNT(1) WEIR_OUT) {
    weir_sleep(20000);
    if (weir_index_1d() == 0) *x = value;
}

/* One block. It needs 4n bytes of dynamic shared memory, beside its static. */
WEIR_KERNEL void reverse(uint32_t n, uint32_t *x WEIR_COUNT(n)) {
    WEIR_SHARED(uint32_t, last, 256);
    uint32_t *staged = weir_dynamic_shared();
    uint32_t thread = weir_thread_index().x, threads = weir_block_size().x;
    if (thread == 0) last[255] = n - 1;
    for (uint32_t i = thread; i < n; i += threads) staged[i] = x[i];
    weir_barrier();
    for (uint32_t i = thread; i < n; i += threads) x[i] = staged[last[255] - i];
}

WEIR_KERNEL void count_bytes(uint64_t n, uint8_t *x WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) x[i] = (uint8_t)(i % 251);
}

/* clang-format off */
WEIR_KERNEL void sum_rows(uint32_t rows, uint32_t width, const float *x WEIR_COUNT(rows * width),
                          float *y WEIR_COUNT(rows) WEIR_OUT) {
    /* clang-format on */
    size_t row = weir_index_1d();
    if (row >= rows) return;
    float sum = 0;
    for (uint32_t i = 0; i < width; i++) sum += x[row * width + i];
    y[row] = sum;
}

WEIR_KERNEL void echo(bool a, uint8_t b, int8_t c, uint16_t d, int16_t e, uint32_t f, int32_t g, uint64_t h,
                      int64_t i, float j, double k, double *seen WEIR_COUNT(11) WEIR_OUT) {
    const double values[] = {a, b, c, d, e, f, g, (double)h, (double)i, j, k};
    for (int at = 0; at < 11; at++) seen[at] = values[at];
}

WEIR_KERNEL void iota_uncounted(uint64_t n, uint32_t *x WEIR_OUT) {
    for (size_t i = weir_index_1d(); i < n; i += weir_stride_1d()) x[i] = 1 + (uint32_t)i;
}
