/* SplitMix64: a seed gives the same numbers everywhere. Draw at most once in an argument list or an
 * initializer, whose order of evaluation differs between compilers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} dice;

static inline uint32_t roll(dice *d) {
    uint64_t z = d->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (uint32_t)((z ^ z >> 31) >> 32);
}

static inline uint32_t below(dice *d, uint32_t limit) {
    return roll(d) % limit;
}

/* Both ends are included. */
static inline uint32_t between(dice *d, uint32_t min, uint32_t max) {
    return min + below(d, max - min + 1);
}

static inline bool chance(dice *d, uint32_t percent) {
    return below(d, 100) < percent;
}
