#include "graph/pipeline/tensor/convert.h"

#include "core/base/half.h"

#include <fenv.h>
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

/* The types reach these as constants, so each pair gets a loop with no switch in it. */
#define SPECIALISED static inline __attribute__((always_inline))

/* A float holds f16 and bf16 exactly. An f64 on its way to either of those must not be rounded twice. */
SPECIALISED float load_float(weir_type from_type, const char *from, size_t i, weir_type to_type) {
    if (from_type == WEIR_F16) return weir_f16_to_float(LOAD(weir_f16, from + 2 * i));
    if (from_type == WEIR_BF16) return weir_bf16_to_float(LOAD(weir_bf16, from + 2 * i));
    if (from_type == WEIR_F32) return LOAD(float, from + 4 * i);
    double value = LOAD(double, from + 8 * i);
    return to_type == WEIR_F32 ? (float)value : weir__round_to_odd(value);
}

SPECIALISED void convert_floats_from(weir_type from_type, const char *from, weir_type to_type, char *to,
                                     size_t count) {
    switch (to_type) {
    case WEIR_F16:
        for (size_t i = 0; i < count; i++)
            STORE(uint16_t, to + 2 * i, weir_f16_from_float(load_float(from_type, from, i, WEIR_F16)).bits);
        break;
    case WEIR_BF16:
        for (size_t i = 0; i < count; i++)
            STORE(uint16_t, to + 2 * i, weir_bf16_from_float(load_float(from_type, from, i, WEIR_BF16)).bits);
        break;
    case WEIR_F32:
        /* gcc does not vectorise this, and so short a loop is slow if it straddles a cache line. */
#ifndef __clang__
#pragma GCC unroll 4
#endif
        for (size_t i = 0; i < count; i++) STORE(float, to + 4 * i, load_float(from_type, from, i, WEIR_F32));
        break;
    default:
        for (size_t i = 0; i < count; i++)
            STORE(double, to + 8 * i, load_float(from_type, from, i, WEIR_F64));
    }
}

static void convert_floats(weir_type from_type, const char *from, weir_type to_type, char *to, size_t count) {
    switch (from_type) {
    case WEIR_F16: convert_floats_from(WEIR_F16, from, to_type, to, count); break;
    case WEIR_BF16: convert_floats_from(WEIR_BF16, from, to_type, to, count); break;
    case WEIR_F32: convert_floats_from(WEIR_F32, from, to_type, to, count); break;
    default: convert_floats_from(WEIR_F64, from, to_type, to, count);
    }
}

size_t weir__convert(weir_type from_type, const void *from, weir_type to_type, void *to, size_t count) {
    if (is_integer(from_type)) return convert_integers(from_type, from, to_type, to, count);
    /* The caller may have another rounding mode, or flush subnormals to zero, as -ffast-math does. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    convert_floats(from_type, from, to_type, to, count);
    fesetenv(&callers);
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
