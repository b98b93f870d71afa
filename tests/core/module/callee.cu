extern "C" __device__ unsigned triple(unsigned value) {
    return 3 * value;
}
