/* The operations on floats, in which a truth value is 0 or 1. Casts are left to the caller. */
#pragma once

#include "graph/pipeline/model/plain/types.h"

#include <weir/device/math.h>

/* C's fmod(), which kernels lack. Each subtraction is exact. */
static inline double plain_remainder(double x, double y) {
    double rest = weir_fabs(x), divisor = weir_fabs(y), step = divisor;
    if (!__builtin_isfinite(x) || !(divisor > 0)) return __builtin_nan("");
    while (step * 2 <= rest) step *= 2;
    while (rest >= divisor) {
        if (rest >= step) rest -= step;
        step /= 2;
    }
    return __builtin_copysign(rest, x);
}

static inline double plain_modulo(double x, double y) {
    double rest = plain_remainder(x, y);
    if (rest == 0) return __builtin_copysign(0, y);
    return (rest < 0) != (y < 0) ? rest + y : rest;
}

static inline float plain_sigmoid(float x) {
    return 1 / (1 + weir_expf(-x));
}

/* The operations with long code. A kernel has one copy of this, however many elements a thread takes. */
__attribute__((noinline, unused)) static float plain_float_function(plain_operation operation, float x,
                                                                    float y) {
    switch (operation) {
    case PLAIN_SIGN: return x == 0 || __builtin_isnan(x) ? x : __builtin_copysignf(1, x);
    case PLAIN_FLOOR: return weir_floorf(x);
    case PLAIN_CEIL: return weir_ceilf(x);
    case PLAIN_ROUND: return weir_rintf(x);
    case PLAIN_SQRT: return weir_sqrtf(x);
    case PLAIN_EXP: return weir_expf(x);
    case PLAIN_LOG: return weir_logf(x);
    case PLAIN_LOG_1P: return 1 + x == 1 ? x : weir_logf(1 + x) * (x / (1 + x - 1));
    case PLAIN_SIN: return weir_sinf(x);
    case PLAIN_COS: return weir_cosf(x);
    case PLAIN_ERF: return weir_erff(x);
    case PLAIN_TANH: return weir_tanhf(x);
    case PLAIN_SIGMOID: return plain_sigmoid(x);
    case PLAIN_GELU: return 0.5f * x * (1 + weir_erff(x * 0.70710678f));
    case PLAIN_GELU_TANH: return x * plain_sigmoid(1.59576912f * (x + 0.044715f * x * x * x));
    case PLAIN_SILU: return x * plain_sigmoid(x);
    case PLAIN_DIVIDE: return x / y;
    case PLAIN_REMAINDER: return (float)plain_remainder(x, y);
    case PLAIN_MODULO: return (float)plain_modulo(x, y);
    default: return weir_powf(x, y);
    }
}

WEIR_INLINE float plain_float_operation(plain_operation operation, float x, float y, float z) {
    switch (operation) {
    case PLAIN_NEGATE: return -x;
    case PLAIN_ABS: return weir_fabsf(x);
    case PLAIN_NOT: return 1 - x;
    case PLAIN_RELU: return x < 0 ? 0 : x;
    case PLAIN_RELU6: return x < 0 || x > 6 ? weir_fminf(weir_fmaxf(x, 0), 6) : x;
    case PLAIN_IS_NAN: return __builtin_isnan(x) ? 1 : 0;
    case PLAIN_ADD: return x + y;
    case PLAIN_SUBTRACT: return x - y;
    case PLAIN_MULTIPLY:
    case PLAIN_AND: return x * y;
    case PLAIN_MIN: return x < y || __builtin_isnan(x) ? x : y;
    case PLAIN_MAX:
    case PLAIN_OR: return x > y || __builtin_isnan(x) ? x : y;
    case PLAIN_XOR: return x != y ? 1 : 0;
    case PLAIN_EQUAL: return x == y ? 1 : 0;
    case PLAIN_LESS: return x < y ? 1 : 0;
    case PLAIN_LESS_EQUAL: return x <= y ? 1 : 0;
    case PLAIN_SELECT: return x != 0 ? y : z;
    default: return plain_float_function(operation, x, y);
    }
}
