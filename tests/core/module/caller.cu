// Needs callee.cu.
extern "C" __device__ unsigned triple(unsigned value);

extern "C" __global__ void apply(unsigned n, unsigned *x) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = triple(x[i]);
}
