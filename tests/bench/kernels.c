/* The kernels that both weir and the baselines launch. */
#include <weir/device.h>

/* Empty, but its signature says that it updates x, so launches on one buffer depend on each other. */
WEIR_KERNEL void touch(float *x) {
    (void)x;
}

/* The same as another kernel, so that chains can differ in structure. */
WEIR_KERNEL void touch_too(float *x) {
    (void)x;
}

/* Empty, and only a reader. */
WEIR_KERNEL void look(const float *x) {
    (void)x;
}

/* Empty, but its signature says that it writes all of y from x. */
WEIR_KERNEL void produce(const float *x, float *y WEIR_OUT) {
    (void)x, (void)y;
}

WEIR_KERNEL void increment(uint32_t n, float *x WEIR_COUNT(n)) {
    size_t i = weir_index_1d();
    if (i < n) x[i] += 1;
}

/* For one warp, on as many floats. */
#define ADD_DIGIT(digit)                                    \
    WEIR_KERNEL void add_##digit(float *x WEIR_COUNT(32)) { \
        x[weir_index_1d()] += (digit);                      \
    }
ADD_DIGIT(0)
ADD_DIGIT(1)
ADD_DIGIT(2)
ADD_DIGIT(3)
ADD_DIGIT(4)
ADD_DIGIT(5)
ADD_DIGIT(6)
ADD_DIGIT(7)
ADD_DIGIT(8)
ADD_DIGIT(9)

/* These four blur an image of n pixels. */
WEIR_KERNEL void widen(uint32_t n, const uint8_t *x WEIR_COUNT(n), float *y WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) y[i] = x[i];
}

WEIR_KERNEL void sum_rows(uint32_t n, uint32_t width, const float *x WEIR_COUNT(n),
                          float *y WEIR_COUNT(n) WEIR_OUT) {
    uint32_t i = (uint32_t)weir_index_1d();
    if (i < n) y[i] = x[i] + (i % width ? x[i - 1] : 0);
}

WEIR_KERNEL void sum_columns(uint32_t n, uint32_t width, const float *x WEIR_COUNT(n),
                             float *y WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) y[i] = x[i] + (i >= width ? x[i - width] : 0);
}

WEIR_KERNEL void narrow(uint32_t n, const float *x WEIR_COUNT(n), uint8_t *y WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) y[i] = (uint8_t)(x[i] / 4);
}

/* For one thread: lasts this long, then counts the launch. */
WEIR_KERNEL void spin(uint64_t nanoseconds, float *launches WEIR_COUNT(1)) {
    uint64_t start = weir_time_ns();
    while (weir_time_ns() - start < nanoseconds) weir_sleep(100);
    *launches += 1;
}

WEIR_KERNEL void successor(uint32_t n, const float *x WEIR_COUNT(n), float *y WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) y[i] = x[i] + 1;
}

WEIR_KERNEL void mean(uint32_t n, const float *a WEIR_COUNT(n), const float *b WEIR_COUNT(n),
                      float *y WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) y[i] = (a[i] + b[i]) / 2;
}

/* Adds 1 the long way: from 64 rounds on, the series has settled on exactly 2. */
WEIR_KERNEL void grind(uint32_t n, uint32_t rounds, float *x WEIR_COUNT(n)) {
    size_t i = weir_index_1d();
    if (i >= n) return;
    float series = x[i];
    for (uint32_t round = 0; round < rounds; round++) series = series / 2 + 1;
    x[i] += series / 2;
}

WEIR_KERNEL void add_vectors(uint32_t n, const weir_f32x4 *x WEIR_COUNT(n), const weir_f32x4 *y WEIR_COUNT(n),
                             weir_f32x4 *z WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) z[i] = x[i] + y[i];
}

/* Series of whole numbers that look random, as real data does. Any two add exactly. */
static float scrambled(uint32_t seed, size_t index) {
    return (float)(((uint32_t)index + seed * 40503u) * 2654435761u >> 9);
}

WEIR_KERNEL void scramble(uint32_t n, uint32_t seed, float *x WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) x[i] = scrambled(seed, i);
}

/* Counts the elements of z that are not the sum of `terms` series, from `seed` on. */
WEIR_KERNEL void count_wrong(uint32_t n, uint32_t seed, uint32_t terms, const float *z WEIR_COUNT(n),
                             float *wrong WEIR_COUNT(1)) {
    size_t i = weir_index_1d();
    float expected = 0;
    for (uint32_t term = 0; term < terms; term++) expected += scrambled(seed + term, i);
    if (i < n && z[i] != expected) weir_atomic_add(wrong, 1, WEIR_RELAXED, WEIR_SCOPE_DEVICE);
}
