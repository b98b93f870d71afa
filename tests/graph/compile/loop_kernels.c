#include <weir/device.h>

/* Anything above `most` goes to 0 at once, so a loop on it ends even if it starts from a wrong value. */
WEIR_KERNEL void count_down(uint32_t most, uint32_t *left WEIR_COUNT(1)) {
    *left = *left && *left <= most ? *left - 1 : 0;
}
