/* Each runs on one thread. A delay comes first, so that work which should have waited gets there earlier. */
#include "arithmetic.h"

#include <weir/device.h>

WEIR_KERNEL void derive(uint32_t delay_ns, uint32_t salt, uint32_t nx, const uint32_t *x WEIR_COUNT(nx),
                        uint32_t ny, uint32_t *y WEIR_COUNT(ny) WEIR_OUT) {
    if (delay_ns) weir_sleep(delay_ns);
    derive_values(salt, nx, x, ny, y);
}

WEIR_KERNEL void derive_some(uint32_t delay_ns, uint32_t salt, uint32_t nx, const uint32_t *x WEIR_COUNT(nx),
                             uint32_t *y WEIR_COUNT(salt / 536870912) WEIR_OUT) {
    if (delay_ns) weir_sleep(delay_ns);
    derive_values(salt, nx, x, salt / SALT_FOR_A_CELL, y);
}

WEIR_KERNEL void stir(uint32_t delay_ns, uint32_t salt, uint32_t nx, const uint32_t *x WEIR_COUNT(nx),
                      uint32_t ny, uint32_t *y WEIR_COUNT(ny)) {
    if (delay_ns) weir_sleep(delay_ns);
    stir_values(salt, nx, x, ny, y);
}

/* weir learns of the memory at this address only from weir_op_uses(). */
WEIR_KERNEL void stir_at(uint32_t delay_ns, uint32_t salt, uint32_t nx, const uint32_t *x WEIR_COUNT(nx),
                         uint32_t ny, uint64_t address) {
    if (delay_ns) weir_sleep(delay_ns);
    stir_values(salt, nx, x, ny, (uint32_t *)address); /* NOLINT(performance-no-int-to-ptr) */
}

WEIR_KERNEL void decide(uint32_t delay_ns, uint32_t salt, uint32_t nx, const uint32_t *x WEIR_COUNT(nx),
                        uint32_t *turns WEIR_COUNT(1) WEIR_OUT) {
    if (delay_ns) weir_sleep(delay_ns);
    *turns = turns_from(salt, nx, x);
}

WEIR_KERNEL void count_down(uint32_t *left WEIR_COUNT(1)) {
    *left = one_turn_less(*left);
}
