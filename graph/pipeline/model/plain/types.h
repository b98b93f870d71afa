/* The element types and the operations that kernels and the folding of constants share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The values of weir_type, whose header kernels cannot include. */
typedef enum {
    PLAIN_BOOL = 1,
    PLAIN_U8,
    PLAIN_I8,
    PLAIN_U16,
    PLAIN_I16,
    PLAIN_U32,
    PLAIN_I32,
    PLAIN_U64,
    PLAIN_I64,
    PLAIN_F16,
    PLAIN_BF16,
    PLAIN_F32,
    PLAIN_F64
} plain_type;

static inline bool plain_is_real(plain_type type) {
    return type >= PLAIN_F16;
}

/* An element of any type. A u64 is held as the i64 with its bits. */
typedef union {
    int64_t integer;
    double real;
} plain_number;

/* What is done to one element, or to one each of two or three tensors. */
typedef enum {
    PLAIN_CAST,
    PLAIN_NARROW, /* a cast between floating-point types in which a finite number stays finite */
    PLAIN_NEGATE,
    PLAIN_ABS,
    PLAIN_SIGN,
    PLAIN_NOT,
    PLAIN_RELU,
    PLAIN_RELU6,
    PLAIN_FLOOR,
    PLAIN_CEIL,
    PLAIN_ROUND, /* ties go to the even number */
    PLAIN_SQRT,
    PLAIN_EXP,
    PLAIN_LOG,
    PLAIN_LOG_1P, /* log(1 + x), for a finite x */
    PLAIN_SIN,
    PLAIN_COS,
    PLAIN_ERF,
    PLAIN_TANH,
    PLAIN_SIGMOID,
    PLAIN_GELU,
    PLAIN_GELU_TANH,
    PLAIN_SILU,
    PLAIN_IS_NAN,

    PLAIN_ADD,
    PLAIN_SUBTRACT,
    PLAIN_MULTIPLY,
    PLAIN_DIVIDE,    /* integers round toward zero */
    PLAIN_REMAINDER, /* with the sign of the dividend */
    PLAIN_MODULO,    /* with the sign of the divisor */
    PLAIN_POWER,
    PLAIN_MIN, /* these two keep a NaN */
    PLAIN_MAX,
    PLAIN_AND,
    PLAIN_OR,
    PLAIN_XOR,
    PLAIN_EQUAL,
    PLAIN_LESS,
    PLAIN_LESS_EQUAL,

    PLAIN_SELECT /* the second if the first is true, and otherwise the third */
} plain_operation;

static inline bool plain_is_cast(plain_operation operation) {
    return operation == PLAIN_CAST || operation == PLAIN_NARROW;
}

static inline bool plain_needs_reals(plain_operation operation) {
    return operation >= PLAIN_SQRT && operation <= PLAIN_SILU;
}

static inline bool plain_is_arithmetic(plain_operation operation) {
    return operation >= PLAIN_ADD && operation <= PLAIN_POWER;
}

static inline bool plain_is_logic(plain_operation operation) {
    return operation == PLAIN_NOT || (operation >= PLAIN_AND && operation <= PLAIN_XOR);
}

static inline bool plain_commutes(plain_operation operation) {
    return operation == PLAIN_ADD || operation == PLAIN_MULTIPLY ||
           (operation >= PLAIN_MIN && operation <= PLAIN_EQUAL);
}

static inline bool plain_is_test(plain_operation operation) {
    return operation == PLAIN_IS_NAN || (operation >= PLAIN_EQUAL && operation <= PLAIN_LESS_EQUAL);
}

/* A tensor as three axes, of which a kernel works along the middle one. */
typedef struct {
    uint32_t outer, length, inner;
} plain_extent;
