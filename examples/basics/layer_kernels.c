#include <weir/device.h>

/* clang-format off */

/* Adds the bias to each row of y, and then applies ReLU. */
WEIR_KERNEL void bias_relu(uint32_t rows, uint32_t width, const float *bias WEIR_COUNT(width),
                           float *y WEIR_COUNT(rows * width)) {
    size_t i = weir_index_1d();
    if (i >= (size_t)rows * width) return;
    float sum = y[i] + bias[i % width];
    y[i] = sum > 0 ? sum : 0;
}
