#include <weir/device.h>

/* clang-format off */

/* `const` and WEIR_OUT tell weir what is read and written. WEIR_COUNT lets it check the buffers' sizes. */
WEIR_KERNEL void add(uint32_t n, const float *x WEIR_COUNT(n), const float *y WEIR_COUNT(n),
                     float *sum WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) sum[i] = x[i] + y[i];
}
