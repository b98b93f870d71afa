#include "graph/pipeline/tensor/convert.h"

#include <math.h>
#include <string.h>
#include <strings.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are taken to be little-endian");

weir_type weir__element_type_named(const char *name) {
    for (weir_type type = WEIR_BOOL; type <= WEIR_F64; type++)
        if (strcasecmp(name, weir_type_name(type)) == 0) return type;
    return 0;
}

static bool is_integer(weir_type type) {
    return type >= WEIR_U8 && type <= WEIR_I64;
}

static bool is_float(weir_type type) {
    return type >= WEIR_F16 && type <= WEIR_F64;
}

bool weir__is_signed(weir_type type) {
    return type == WEIR_I8 || type == WEIR_I16 || type == WEIR_I32 || type == WEIR_I64;
}

bool weir__can_convert(weir_type from, weir_type to) {
    return from == to || (is_integer(from) && is_integer(to)) || (is_float(from) && is_float(to));
}

/* A memcpy of constant size is one instruction. */
#define LOAD(type, from) (*(type *)memcpy(&(type){0}, from, sizeof(type)))
#define STORE(type, to, value) memcpy(to, &(type){(type)(value)}, sizeof(type))

uint64_t weir__load_integer(weir_type type, const void *element) {
    switch (type) {
    case WEIR_U8: return LOAD(uint8_t, element);
    case WEIR_I8: return (uint64_t)LOAD(int8_t, element);
    case WEIR_U16: return LOAD(uint16_t, element);
    case WEIR_I16: return (uint64_t)LOAD(int16_t, element);
    case WEIR_U32: return LOAD(uint32_t, element);
    case WEIR_I32: return (uint64_t)LOAD(int32_t, element);
    default: return LOAD(uint64_t, element);
    }
}

static void store_integer(size_t size, void *to, uint64_t value) {
    switch (size) {
    case 1: STORE(uint8_t, to, value); break;
    case 2: STORE(uint16_t, to, value); break;
    case 4: STORE(uint32_t, to, value); break;
    default: STORE(uint64_t, to, value);
    }
}

static size_t convert_integers(weir_type from_type, const char *from, weir_type to_type, char *to,
                               size_t count) {
    size_t from_size = weir_type_size(from_type), to_size = weir_type_size(to_type);
    bool from_signed = weir__is_signed(from_type), to_signed = weir__is_signed(to_type);
    uint64_t max = UINT64_MAX >> (64 - 8 * to_size);
    if (to_signed) max /= 2;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = weir__load_integer(from_type, from + i * from_size);
        bool negative = from_signed && value >> 63;
        if (negative && !to_signed) return i;
        /* In two's complement, ~value is -value - 1, and the minimum is -max - 1. */
        if ((negative ? ~value : value) > max) return i;
        store_integer(to_size, to + i * to_size, value);
    }
    return count;
}

static inline float widen_bf16(uint32_t bits) {
    bits <<= 16;
    return LOAD(float, &bits);
}

static inline float widen_f16(uint32_t half) {
    uint32_t magnitude = half & 0x7fff, bits = (magnitude << 13) + ((127 - 15) << 23);
    if (magnitude >= 0x7c00) bits |= 0xffu << 23;
    if (magnitude < 0x400) STORE(float, &bits, (float)magnitude * 0x1p-24f);
    bits |= (half & 0x8000) << 16;
    return LOAD(float, &bits);
}

/* Rounds once, to nearest even, to a 16-bit format with this many bits of fraction. */
static inline uint16_t narrow(double value, int fraction_bits) {
    uint64_t bits = LOAD(uint64_t, &value), sign = bits >> 63 << 15;
    int bias = (1 << (14 - fraction_bits)) - 1, exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias;
    uint64_t infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    if (isnan(value)) return (uint16_t)(sign | infinity | 1u << (fraction_bits - 1));
    if (exponent > 2 * bias) return (uint16_t)(sign | infinity);
    if (exponent < -fraction_bits) return (uint16_t)sign;

    int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    uint64_t one = UINT64_C(1) << 52, significand = one | (bits & (one - 1));
    significand += (UINT64_C(1) << (dropped - 1)) - 1 + (significand >> dropped & 1);
    /* The leading 1, and any carry out of the rounding, add to the exponent. */
    uint64_t field = exponent < 1 ? 0 : (uint64_t)(exponent - 1) << fraction_bits;
    return (uint16_t)(sign | (field + (significand >> dropped)));
}

static inline double load_float(weir_type type, const char *from, size_t i) {
    switch (type) {
    case WEIR_F16: return widen_f16(LOAD(uint16_t, from + 2 * i));
    case WEIR_BF16: return widen_bf16(LOAD(uint16_t, from + 2 * i));
    case WEIR_F32: return LOAD(float, from + 4 * i);
    default: return LOAD(double, from + 8 * i);
    }
}

/* Any type but f32. */
static inline void store_float(weir_type type, char *to, size_t i, double value) {
    switch (type) {
    case WEIR_F16: STORE(uint16_t, to + 2 * i, narrow(value, 10)); break;
    case WEIR_BF16: STORE(uint16_t, to + 2 * i, narrow(value, 7)); break;
    default: STORE(double, to + 8 * i, value);
    }
}

/* Weights mostly go to f32, so those cases have loops of their own. */
static void convert_floats(weir_type from_type, const char *from, weir_type to_type, char *to, size_t count) {
    if (to_type != WEIR_F32)
        for (size_t i = 0; i < count; i++) store_float(to_type, to, i, load_float(from_type, from, i));
    else if (from_type == WEIR_F16)
        for (size_t i = 0; i < count; i++) STORE(float, to + 4 * i, widen_f16(LOAD(uint16_t, from + 2 * i)));
    else if (from_type == WEIR_BF16)
        for (size_t i = 0; i < count; i++) STORE(float, to + 4 * i, widen_bf16(LOAD(uint16_t, from + 2 * i)));
    else
        for (size_t i = 0; i < count; i++) STORE(float, to + 4 * i, LOAD(double, from + 8 * i));
}

size_t weir__convert(weir_type from_type, const void *from, weir_type to_type, void *to, size_t count) {
    if (is_integer(from_type)) return convert_integers(from_type, from, to_type, to, count);
    convert_floats(from_type, from, to_type, to, count);
    return count;
}

void weir__swap_bytes(void *elements, size_t size, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *at = (char *)elements + i * size;
        if (size == 2) STORE(uint16_t, at, __builtin_bswap16(LOAD(uint16_t, at)));
        if (size == 4) STORE(uint32_t, at, __builtin_bswap32(LOAD(uint32_t, at)));
        if (size == 8) STORE(uint64_t, at, __builtin_bswap64(LOAD(uint64_t, at)));
    }
}
