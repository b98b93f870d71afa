#include "solver_matrix.h"

#include <weir/device.h>

/* clang-format off */

/* y = A x. */
WEIR_KERNEL void multiply(uint32_t n, const double *x WEIR_COUNT(n), double *y WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) y[i] = row_times(n, i, x);
}

/* For one block of up to 256 threads. It adds in a fixed order, so the same input gives the same bits. */
WEIR_KERNEL void dot(uint32_t n, const double *a WEIR_COUNT(n), const double *b WEIR_COUNT(n),
                     double *result WEIR_COUNT(1) WEIR_OUT) {
    WEIR_SHARED(double, sums, 256);
    uint32_t thread = weir_thread_index().x, threads = weir_block_size().x;
    double sum = 0;
    for (size_t i = thread; i < n; i += threads) sum += a[i] * b[i];
    sums[thread] = sum;
    weir_barrier();
    if (thread != 0) return;
    for (uint32_t i = 1; i < threads; i++) sum += sums[i];
    *result = sum;
}

/* y += sign * (numerator / denominator) * x. The two scalars stay on the device. */
WEIR_KERNEL void step(uint32_t n, double sign, const double *numerator WEIR_COUNT(1),
                      const double *denominator WEIR_COUNT(1),
                      const double *x WEIR_COUNT(n), double *y WEIR_COUNT(n)) {
    size_t i = weir_index_1d();
    if (i < n) y[i] += sign * (*numerator / *denominator) * x[i];
}

/* p = r + (numerator / denominator) * p. */
WEIR_KERNEL void redirect(uint32_t n, const double *numerator WEIR_COUNT(1), const double *denominator WEIR_COUNT(1),
                          const double *r WEIR_COUNT(n), double *p WEIR_COUNT(n)) {
    size_t i = weir_index_1d();
    if (i < n) p[i] = r[i] + (*numerator / *denominator) * p[i];
}

/* For one thread: says whether to iterate again, and counts that iteration. */
WEIR_KERNEL void judge(double tolerance, uint32_t max_iterations, const double *rr WEIR_COUNT(1),
                       uint32_t *iterations WEIR_COUNT(1), uint32_t *again WEIR_COUNT(1) WEIR_OUT) {
    *again = *rr > tolerance * tolerance && *iterations < max_iterations;
    *iterations += *again;
}
