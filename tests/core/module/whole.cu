// A module as nvcc users write them: a constant, a global and a mangled name.
__constant__ unsigned factors[4];
__device__ unsigned launches = 100;

extern "C" __global__ void scale(unsigned n, unsigned *x) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= factors[i % 4];
    if (i == 0) launches++;
}

__global__ void put(unsigned *x, unsigned value) {
    x[threadIdx.x] = value;
}
