#include <weir/device.h>

/* Anything above `max` goes to 0 at once, so a loop on it ends even if it starts from a wrong value. */
WEIR_KERNEL void count_down(uint32_t max, uint32_t *left WEIR_COUNT(1)) {
    *left = *left && *left <= max ? *left - 1 : 0;
}
