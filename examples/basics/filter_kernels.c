#include <weir/device.h>

/* clang-format off */

/* Scales the first `kept` of a spectrum's complex bins, and clears the rest. */
WEIR_KERNEL void low_pass(uint32_t bins, uint32_t kept, float scale, float *spectrum WEIR_COUNT(2 * bins)) {
    size_t i = weir_index_1d();
    if (i < 2 * (size_t)bins) spectrum[i] = i / 2 < kept ? spectrum[i] * scale : 0;
}
