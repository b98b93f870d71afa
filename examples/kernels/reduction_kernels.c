#include <weir/device.h>

/* Each block leaves the sum of its share of x. Launched again as one block, it adds up those sums. */
WEIR_KERNEL void partial_sums(uint32_t n, const float *x WEIR_COUNT(n), float *sums WEIR_OUT) {
    float sum = 0;
    WEIR_GRID_LOOP(i, n) {
        sum += x[i];
    }
    sum = weir_block_sum(sum);
    if (weir_thread_rank() == 0) sums[weir_block_index().x] = sum;
}
