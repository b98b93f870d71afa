#include <weir/device.h>

/* These decide whether a conditional node runs its body. All three take the same parameters. */

WEIR_KERNEL void test(uint64_t condition, const uint32_t *value, uint32_t *counter) {
    (void)counter;
    weir__set_condition(condition, *value != 0);
}

WEIR_KERNEL void start_count(uint64_t condition, const uint32_t *value, uint32_t *counter) {
    *counter = *value;
    weir__set_condition(condition, *counter != 0);
}

WEIR_KERNEL void count_down(uint64_t condition, const uint32_t *value, uint32_t *counter) {
    (void)value;
    weir__set_condition(condition, --*counter != 0);
}
