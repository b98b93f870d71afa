/* Vectors of eight numbers: as floats in registers, and as bf16 in one 16-byte access. */
#pragma once

#include "shapes.h"

#include <weir/device.h>

/* On a GPU, an array stays in registers only if every loop over it is unrolled. */
#ifdef __NVPTX__
#define UNROLLED _Pragma("GCC unroll 16")
#else
#define UNROLLED
#endif
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    float at[VEC_SIZE];
} vec8;

INLINE vec8 from_bf16(weir_u32x4 bits) {
    vec8 out;
    UNROLLED for (int i = 0; i < VEC_SIZE; i += 2) {
        weir_float_pair pair = weir_bf16_unpack(bits[i / 2]);
        out.at[i] = pair.x;
        out.at[i + 1] = pair.y;
    }
    return out;
}

INLINE weir_u32x4 to_bf16(vec8 in) {
    weir_u32x4 bits = {0};
    UNROLLED for (int i = 0; i < VEC_SIZE; i++) {
        uint32_t half = weir_bf16_from_float(in.at[i]).bits;
        bits[i / 2] |= half << (i % 2 * 16);
    }
    return bits;
}

/* These address an array by vectors. */
INLINE const weir_u32x4 *vec_at(const weir_bf16 *array, size_t index) {
    return (const weir_u32x4 *)array + index;
}

INLINE vec8 load_floats(const float *array, size_t index) {
    weir_f32x4 low = ((const weir_f32x4 *)array)[2 * index];
    weir_f32x4 high = ((const weir_f32x4 *)array)[2 * index + 1];
    return (vec8){{low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]}};
}

INLINE float dot(vec8 a, vec8 b) {
    float sum = 0;
    UNROLLED for (int i = 0; i < VEC_SIZE; i++) sum += a.at[i] * b.at[i];
    return sum;
}

INLINE vec8 vec_multiply(vec8 a, vec8 b) {
    UNROLLED for (int i = 0; i < VEC_SIZE; i++) a.at[i] *= b.at[i];
    return a;
}

/* p * a + q * b */
INLINE vec8 vec_combine(float p, vec8 a, float q, vec8 b) {
    UNROLLED for (int i = 0; i < VEC_SIZE; i++) a.at[i] = p * a.at[i] + q * b.at[i];
    return a;
}

/* The sum over the lanes whose numbers differ from the caller's only in the bits from `low` to below `high`.
 */
INLINE float sum_over_lanes(float value, uint32_t low, uint32_t high) {
    for (uint32_t bit = low; bit < high; bit *= 2) value += weir_shuffle_xor(WEIR_ALL_LANES, value, bit);
    return value;
}
