#include <weir/device.h>

WEIR_KERNEL void add(uint32_t n, const float *x WEIR_COUNT(n), const float *y WEIR_COUNT(n),
                     float *sum WEIR_COUNT(n) WEIR_OUT) {
    WEIR_GRID_LOOP(i, n) {
        sum[i] = x[i] + y[i];
    }
}

WEIR_KERNEL void trap(void) {
    weir_trap();
}
