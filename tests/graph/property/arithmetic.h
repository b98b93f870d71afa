/* What the kernels, the host steps and the checks all compute. Almost any change of order changes the result.
 * Each reads all of x before it writes y, so the two may overlap. */
#pragma once

#include <stdint.h>

static inline uint32_t digest(uint32_t salt, uint32_t count, const uint32_t *x) {
    for (uint32_t i = 0; i < count; i++) salt = (salt ^ salt >> 15 ^ x[i]) * 2654435761u;
    return salt;
}

static inline void derive_values(uint32_t salt, uint32_t nx, const uint32_t *x, uint32_t ny, uint32_t *y) {
    uint32_t seen = digest(salt, nx, x);
    for (uint32_t i = 0; i < ny; i++) y[i] = seen + i;
}

static inline void stir_values(uint32_t salt, uint32_t nx, const uint32_t *x, uint32_t ny, uint32_t *y) {
    uint32_t seen = digest(salt, nx, x);
    for (uint32_t i = 0; i < ny; i++) y[i] = y[i] * 31 + seen + i;
}

/* derive_some() writes the salt divided by this many cells, so any scalar gives a count that fits. */
enum { SALT_FOR_A_CELL = 1 << 29, MAX_SOME = 7 };

enum { MAX_TURNS = 3 };

static inline uint32_t turns_from(uint32_t salt, uint32_t count, const uint32_t *x) {
    return (digest(salt, count, x) >> 16) % (MAX_TURNS + 1);
}

/* A value that cannot be right goes to 0 at once, so even a loop that races ends. */
static inline uint32_t one_turn_less(uint32_t left) {
    return left && left <= MAX_TURNS ? left - 1 : 0;
}
