#include <weir/device.h>

#if __FINITE_MATH_ONLY__
#error "the program's fast maths reaches its kernels"
#endif

_Static_assert((char)-1 < 0, "char is signed on a GPU, and must be so on the CPU device");

WEIR_KERNEL void twice(uint32_t n, float *x WEIR_COUNT(n)) {
    size_t i = weir_index_1d();
    if (i < n) x[i] *= 2;
}
