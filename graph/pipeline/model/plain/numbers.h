/* Loading, storing and converting elements of any type, on the device and on the host. */
#pragma once

#include "graph/pipeline/model/plain/types.h"

#include <weir/device/half.h>

static inline plain_number plain_integer(int64_t value) {
    return (plain_number){.integer = value};
}

static inline plain_number plain_real(double value) {
    return (plain_number){.real = value};
}

static inline plain_number plain_load(plain_type type, const void *data, int64_t index) {
    switch (type) {
    case PLAIN_BOOL: return plain_integer(((const uint8_t *)data)[index] != 0);
    case PLAIN_U8: return plain_integer(((const uint8_t *)data)[index]);
    case PLAIN_I8: return plain_integer(((const int8_t *)data)[index]);
    case PLAIN_U16: return plain_integer(((const uint16_t *)data)[index]);
    case PLAIN_I16: return plain_integer(((const int16_t *)data)[index]);
    case PLAIN_U32: return plain_integer(((const uint32_t *)data)[index]);
    case PLAIN_I32: return plain_integer(((const int32_t *)data)[index]);
    case PLAIN_F16: return plain_real(weir_f16_to_float(((const weir_f16 *)data)[index]));
    case PLAIN_BF16: return plain_real(weir_bf16_to_float(((const weir_bf16 *)data)[index]));
    case PLAIN_F32: return plain_real(((const float *)data)[index]);
    default: return ((const plain_number *)data)[index];
    }
}

static inline void plain_store(plain_type type, void *data, int64_t index, plain_number x) {
    switch (type) {
    case PLAIN_BOOL:
    case PLAIN_U8:
    case PLAIN_I8: ((uint8_t *)data)[index] = (uint8_t)x.integer; break;
    case PLAIN_U16:
    case PLAIN_I16: ((uint16_t *)data)[index] = (uint16_t)x.integer; break;
    case PLAIN_U32:
    case PLAIN_I32: ((uint32_t *)data)[index] = (uint32_t)x.integer; break;
    case PLAIN_F16: ((weir_f16 *)data)[index] = weir_f16_from_float((float)x.real); break;
    case PLAIN_BF16: ((weir_bf16 *)data)[index] = weir_bf16_from_float((float)x.real); break;
    case PLAIN_F32: ((float *)data)[index] = (float)x.real; break;
    default: ((plain_number *)data)[index] = x;
    }
}

/* Keeps the bits that an integer type has. */
static inline int64_t plain_wrap(plain_type type, int64_t x) {
    switch (type) {
    case PLAIN_BOOL: return x != 0;
    case PLAIN_U8: return (uint8_t)x;
    case PLAIN_I8: return (int8_t)x;
    case PLAIN_U16: return (uint16_t)x;
    case PLAIN_I16: return (int16_t)x;
    case PLAIN_U32: return (uint32_t)x;
    case PLAIN_I32: return (int32_t)x;
    default: return x;
    }
}

static inline float plain_round_to(plain_type type, float x) {
    if (type == PLAIN_F16) return weir_f16_to_float(weir_f16_from_float(x));
    return type == PLAIN_BF16 ? weir_bf16_to_float(weir_bf16_from_float(x)) : x;
}

/* A mask of -3.4e38 must not become minus infinity. */
static inline float plain_keep_finite(plain_type type, float x) {
    float largest = type == PLAIN_F16 ? 65504.0f : 0x1.fep127f;
    if (type == PLAIN_F32 || !(weir_fabsf(x) > largest) || __builtin_isinf(x)) return x;
    return x < 0 ? -largest : largest;
}

static inline double plain_to_real(plain_type type, plain_number x) {
    if (plain_is_real(type)) return x.real;
    return type == PLAIN_U64 ? (double)(uint64_t)x.integer : (double)x.integer;
}

/* C leaves a number out of range undefined. Here it saturates to 64 bits, and a NaN gives 0. */
static inline int64_t plain_truncate(plain_type type, double x) {
    if (type == PLAIN_U64 && x >= 0x1p63) return x < 0x1p64 ? (int64_t)(uint64_t)x : -1;
    if (x >= 0x1p63) return INT64_MAX;
    if (x <= -0x1p63) return INT64_MIN;
    return __builtin_isnan(x) ? 0 : (int64_t)x;
}

static inline plain_number plain_cast(plain_type from, plain_type to, plain_number x) {
    if (to == PLAIN_F64) return plain_real(plain_to_real(from, x));
    if (plain_is_real(to)) return plain_real(plain_round_to(to, (float)plain_to_real(from, x)));
    if (!plain_is_real(from)) return plain_integer(plain_wrap(to, x.integer));
    return plain_integer(to == PLAIN_BOOL ? x.real != 0 : plain_wrap(to, plain_truncate(to, x.real)));
}
