/* The matrix A that conjugate_gradient solves for, shared by its kernels and its check on the host. */
#pragma once

#include <stddef.h>

/* Row i of A times x. A is n by n, tridiagonal, symmetric and positive definite. */
static inline double row_times(size_t n, size_t i, const double *x) {
    return 2.05 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0);
}
