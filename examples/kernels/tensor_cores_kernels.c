#include <weir/device.h>

/* A lane's part of d += a b, where a is 16 by 8 and b is 8 by 8. Each u32 holds two f16. */
static weir_f32x4 multiply_add(uint32_t a_upper, uint32_t a_lower, uint32_t b, weir_f32x4 d) {
#ifdef __NVPTX__
    __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
                     " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                     : "r"(a_upper), "r"(a_lower), "r"(b));
    return d;
#else
    (void)a_upper, (void)a_lower, (void)b, (void)d;
    weir_trap();
#endif
}

static uint32_t pair(float first, float second) {
    return weir_f16_from_float(first).bits | (uint32_t)weir_f16_from_float(second).bits << 16;
}

/* c = a b, by rows, with a warp for each 16 rows and 8 columns of c. The instruction decides which elements a
 * lane holds: four lanes share a row of a and of c, and a column of b, and each has two neighbours of it. */
WEIR_KERNEL WEIR_BLOCK(32) void multiply(uint32_t m, uint32_t n, uint32_t k, const float *a WEIR_COUNT(m *k),
                                         const float *b WEIR_COUNT(k *n),
                                         float *c WEIR_COUNT(m *n) WEIR_OUT) {
    weir_assert(m % 16 == 0 && n % 8 == 0 && k % 8 == 0);
    size_t line = weir_lane() / 4, along = weir_lane() % 4 * 2;
    size_t upper = weir_block_index().y * 16 + line, lower = upper + 8, left = weir_block_index().x * 8;

    weir_f32x4 sums = {0};
    for (size_t i = along; i < k; i += 8)
        sums = multiply_add(pair(a[upper * k + i], a[upper * k + i + 1]),
                            pair(a[lower * k + i], a[lower * k + i + 1]),
                            pair(b[i * n + left + line], b[(i + 1) * n + left + line]), sums);
    for (int i = 0; i < 2; i++) {
        c[upper * n + left + along + i] = sums[i];
        c[lower * n + left + along + i] = sums[2 + i];
    }
}
