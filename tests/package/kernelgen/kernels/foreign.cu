/* CUDA C++ as users bring it. */
#include "factor.cuh"

struct range {
    unsigned first, count;
    float *values;
};

extern "C" __global__ void scale(unsigned n, float *x) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= factor();
}

__global__ void clear(range part) {
    if (threadIdx.x < part.count) part.values[part.first + threadIdx.x] = 0;
}

extern "C" __global__ void unsigned_kernel(int *x) {
    *x = 1;
}
