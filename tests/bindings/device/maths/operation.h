/* What the kernel `apply` can do with each element of its inputs. */
#pragma once

#include <stdint.h>

typedef enum {
    EXP,
    LOG,
    POW,
    SQRT,
    RSQRT,
    SIN,
    COS,
    TANH,
    ERF,
    ABS,
    MIN,
    MAX,
    FMA,
    TO_F16,
    TO_BF16,
    FROM_F16,
    FROM_BF16,
    F16_LOW,
    F16_HIGH,
    BF16_LOW,
    BF16_HIGH,
    UNIFORM,
    NORMAL_X,
    NORMAL_Y,
} operation;

typedef union {
    uint32_t bits;
    float value;
} word;
