#include <weir/device.h>

/* clang-format off */

/* c = a b, all n by n and row-major. One thread for each element of c. */
WEIR_KERNEL void matmul(uint32_t n, const float *a WEIR_COUNT(n * n), const float *b WEIR_COUNT(n * n),
                        float *c WEIR_COUNT(n * n) WEIR_OUT) {
    size_t row = weir_index_1d() / n, column = weir_index_1d() % n;
    if (row >= n) return;
    float sum = 0;
    for (size_t k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

/* y = a x. One thread for each row. */
WEIR_KERNEL void matvec(uint32_t n, const float *a WEIR_COUNT(n * n), const float *x WEIR_COUNT(n),
                        float *y WEIR_COUNT(n) WEIR_OUT) {
    size_t row = weir_index_1d();
    if (row >= n) return;
    float sum = 0;
    for (size_t k = 0; k < n; k++) sum += a[row * n + k] * x[k];
    y[row] = sum;
}

WEIR_KERNEL void relu(uint32_t n, float *x WEIR_COUNT(n)) {
    size_t i = weir_index_1d();
    if (i < n && x[i] < 0) x[i] = 0;
}
