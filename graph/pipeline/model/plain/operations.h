/* The operations on elements of any type, on the device and on the host. */
#pragma once

#include "graph/pipeline/model/plain/float_operations.h"
#include "graph/pipeline/model/plain/numbers.h"

static inline bool plain_integer_is_less(plain_type type, int64_t x, int64_t y) {
    return type == PLAIN_U64 ? (uint64_t)x < (uint64_t)y : x < y;
}

/* A division by 0 gives 0, and the least number divided by -1 wraps. */
static inline int64_t plain_integer_quotient(plain_type type, int64_t x, int64_t y) {
    if (y == 0) return 0;
    if (type == PLAIN_U64) return (int64_t)((uint64_t)x / (uint64_t)y);
    return y == -1 ? (int64_t)(0 - (uint64_t)x) : x / y;
}

static inline int64_t plain_integer_division(plain_operation operation, plain_type type, int64_t x,
                                             int64_t y) {
    int64_t quotient = plain_integer_quotient(type, x, y);
    if (operation == PLAIN_DIVIDE || y == 0) return quotient;
    int64_t rest = (int64_t)((uint64_t)x - (uint64_t)quotient * (uint64_t)y);
    bool signs_differ = type != PLAIN_U64 && rest != 0 && (rest < 0) != (y < 0);
    return operation == PLAIN_MODULO && signs_differ ? rest + y : rest;
}

static inline int64_t plain_integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t power = 1, square = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1) {
        if (bits & 1) power *= square;
        square *= square;
    }
    return (int64_t)power;
}

/* Sums and products wrap. */
static inline int64_t plain_integer_operation(plain_operation operation, plain_type type, int64_t x,
                                              int64_t y) {
    bool is_negative = plain_integer_is_less(type, x, 0), is_less = plain_integer_is_less(type, x, y);
    switch (operation) {
    case PLAIN_NEGATE: return (int64_t)(0 - (uint64_t)x);
    case PLAIN_ABS: return is_negative ? (int64_t)(0 - (uint64_t)x) : x;
    case PLAIN_SIGN: return is_negative ? -1 : x != 0;
    case PLAIN_NOT: return !x;
    case PLAIN_RELU: return is_negative ? 0 : x;
    case PLAIN_IS_NAN: return false;
    case PLAIN_ADD: return (int64_t)((uint64_t)x + (uint64_t)y);
    case PLAIN_SUBTRACT: return (int64_t)((uint64_t)x - (uint64_t)y);
    case PLAIN_MULTIPLY: return (int64_t)((uint64_t)x * (uint64_t)y);
    case PLAIN_DIVIDE:
    case PLAIN_REMAINDER:
    case PLAIN_MODULO: return plain_integer_division(operation, type, x, y);
    case PLAIN_POWER: return plain_integer_power(x, y);
    case PLAIN_MIN: return is_less ? x : y;
    case PLAIN_MAX: return is_less ? y : x;
    case PLAIN_AND: return x & y;
    case PLAIN_OR: return x | y;
    case PLAIN_XOR: return x ^ y;
    case PLAIN_EQUAL: return x == y;
    case PLAIN_LESS: return is_less;
    case PLAIN_LESS_EQUAL: return is_less || x == y;
    default: return x; /* floor and its kin; the rest are never given integers */
    }
}

/* Arithmetic, rounding and tests are those of f64. The other functions have the precision of f32. */
static inline double plain_double_operation(plain_operation operation, double x, double y) {
    switch (operation) {
    case PLAIN_NEGATE: return -x;
    case PLAIN_ABS: return weir_fabs(x);
    case PLAIN_RELU: return x < 0 ? 0 : x;
    case PLAIN_FLOOR: return weir_floor(x);
    case PLAIN_CEIL: return weir_ceil(x);
    case PLAIN_ROUND: return weir_rint(x);
    case PLAIN_SQRT: return weir_sqrt(x);
    case PLAIN_ADD: return x + y;
    case PLAIN_SUBTRACT: return x - y;
    case PLAIN_MULTIPLY: return x * y;
    case PLAIN_DIVIDE: return x / y;
    case PLAIN_REMAINDER: return plain_remainder(x, y);
    case PLAIN_MODULO: return plain_modulo(x, y);
    case PLAIN_MIN: return x < y || __builtin_isnan(x) ? x : y;
    case PLAIN_MAX: return x > y || __builtin_isnan(x) ? x : y;
    case PLAIN_EQUAL: return x == y;
    case PLAIN_LESS: return x < y;
    case PLAIN_LESS_EQUAL: return x <= y;
    default: return plain_float_operation(operation, (float)x, (float)y, 0);
    }
}

/* `from` is the type of x. f16 and bf16 are computed in f32, and only a cast rounds to them. */
static inline plain_number plain_operate(plain_operation operation, plain_type from, plain_type to,
                                         plain_number x, plain_number y, plain_number z) {
    if (operation == PLAIN_SELECT) return x.integer ? y : z;
    if (operation == PLAIN_CAST) return plain_cast(from, to, x);
    if (operation == PLAIN_NARROW)
        return plain_real(plain_round_to(to, plain_keep_finite(to, (float)x.real)));
    if (!plain_is_real(from))
        return plain_integer(plain_wrap(to, plain_integer_operation(operation, from, x.integer, y.integer)));
    double result = plain_double_operation(operation, x.real, y.real);
    if (to == PLAIN_BOOL) return plain_integer(result != 0);
    return plain_real(to == PLAIN_F64 ? result : (float)result);
}

/* One step of a reduction, which keeps all the precision of a plain_number. Its operation is a sum, a
 * product, a minimum or a maximum. */
static inline plain_number plain_combine(plain_operation operation, plain_type type, plain_number x,
                                         plain_number y) {
    bool is_real = plain_is_real(type);
    if (operation == PLAIN_ADD)
        return is_real ? plain_real(x.real + y.real)
                       : plain_integer((int64_t)((uint64_t)x.integer + (uint64_t)y.integer));
    if (operation == PLAIN_MULTIPLY)
        return is_real ? plain_real(x.real * y.real)
                       : plain_integer((int64_t)((uint64_t)x.integer * (uint64_t)y.integer));
    if (is_real && __builtin_isnan(y.real)) return y;
    if (is_real && __builtin_isnan(x.real)) return x;
    bool is_less = is_real ? x.real < y.real : plain_integer_is_less(type, x.integer, y.integer);
    return is_less == (operation == PLAIN_MIN) ? x : y;
}
