/* A division by multiplying, since a real one would delay each block's first load by a hundred cycles. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t value, multiplier, shift;
} nn_divisor;

/* For a value of up to 2^31. With the 2^32 that the kernel adds, the multiplier is 2^(32 + shift) / value,
 * rounded up. */
static inline nn_divisor weir__divisor_of(uint32_t value) {
    if (!value) return (nn_divisor){0};
    uint32_t shift = value > 1 ? 32 - (uint32_t)__builtin_clz(value - 1) : 0;
    return (nn_divisor){value, (uint32_t)(((((uint64_t)1 << shift) - value) << 32) / value + 1), shift};
}

/* Returns the quotient of a number below 2^31, and leaves the remainder in its place. */
static inline uint32_t divide_off(uint32_t *number, nn_divisor by) {
    uint32_t quotient = ((uint32_t)((uint64_t)*number * by.multiplier >> 32) + *number) >> by.shift;
    *number -= quotient * by.value;
    return quotient;
}
