/* Moving a thread's four neighbouring elements as floats. */
#pragma once

#include "graph/pipeline/model/plain/args.h"
#include "graph/pipeline/model/plain/numbers.h"

#include <weir/device.h>

typedef uint32_t word_pair __attribute__((vector_size(8), may_alias));

/* Aligned lanes of f16, bf16 or f32, as they lie in memory. Nothing waits for them until they are unpacked.
 */
WEIR_INLINE weir_f32x4 load_packed(plain_type type, const void *data, int64_t index) {
    if (type == PLAIN_F32) return *(const weir_f32x4 *)((const float *)data + index);
    word_pair pair = *(const word_pair *)((const uint16_t *)data + index);
    return (weir_f32x4)(weir_u32x4){pair[0], pair[1], 0, 0};
}

WEIR_INLINE weir_f32x4 unpack(plain_type type, weir_f32x4 packed) {
    if (type == PLAIN_F32) return packed;
    weir_u32x4 words = (weir_u32x4)packed;
    weir_float_pair low = type == PLAIN_F16 ? weir_f16_unpack(words[0]) : weir_bf16_unpack(words[0]);
    weir_float_pair high = type == PLAIN_F16 ? weir_f16_unpack(words[1]) : weir_bf16_unpack(words[1]);
    return (weir_f32x4){low.x, low.y, high.x, high.y};
}

WEIR_INLINE float load_float(plain_type type, const void *data, int64_t index) {
    if (type == PLAIN_F32) return ((const float *)data)[index];
    if (type == PLAIN_F16) return weir_f16_to_float(((const weir_f16 *)data)[index]);
    if (type == PLAIN_BF16) return weir_bf16_to_float(((const weir_bf16 *)data)[index]);
    return (float)plain_to_real(type, plain_load(type, data, index));
}

/* Lanes of any type at any stride. */
__attribute__((noinline, unused)) static weir_f32x4 load_lanes(plain_type type, const void *data,
                                                               int64_t index, int64_t stride) {
    float first = load_float(type, data, index);
    weir_f32x4 lanes = {first, first, first, first};
    if (stride == 0) return lanes;
    WEIR_UNROLL for (int i = 1; i < PLAIN_LANES; i++) lanes[i] = load_float(type, data, index + i * stride);
    return lanes;
}

/* Aligned lanes of f16, bf16 or f32. */
WEIR_INLINE void store_packed(plain_type type, void *data, int64_t index, weir_f32x4 lanes) {
    if (type == PLAIN_F32)
        *(weir_f32x4 *)((float *)data + index) = lanes;
    else if (type == PLAIN_F16)
        *(word_pair *)((uint16_t *)data + index) = (word_pair){
            weir_f16x2_from_floats(lanes[0], lanes[1]).bits, weir_f16x2_from_floats(lanes[2], lanes[3]).bits};
    else
        *(word_pair *)((uint16_t *)data + index) =
            (word_pair){weir_bf16x2_from_floats(lanes[0], lanes[1]).bits,
                        weir_bf16x2_from_floats(lanes[2], lanes[3]).bits};
}

/* An integer type takes only numbers that it can hold. */
WEIR_INLINE void store_float(plain_type type, void *data, int64_t index, float x) {
    plain_store(type, data, index, plain_is_real(type) ? plain_real(x) : plain_integer((int64_t)x));
}

/* `count` is 1, or PLAIN_LANES for aligned lanes. The type is not f64. */
WEIR_INLINE void store_lanes(plain_type type, void *data, int64_t index, uint32_t count, weir_f32x4 lanes) {
    if (count == PLAIN_LANES && plain_is_real(type)) {
        store_packed(type, data, index, lanes);
        return;
    }
    WEIR_NO_UNROLL for (uint32_t i = 0; i < count; i++) {
        store_float(type, data, index + i, lanes[0]);
        lanes = (weir_f32x4){lanes[1], lanes[2], lanes[3], 0};
    }
}
