#include <weir/device.h>

WEIR_KERNEL void twice(uint32_t n, const uint32_t *x WEIR_COUNT(n), uint32_t *y WEIR_COUNT(n) WEIR_OUT) {
    for (size_t i = weir_index_1d(); i < n; i += weir_stride_1d()) y[i] = 2 * x[i];
}
