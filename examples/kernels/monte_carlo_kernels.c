#include <weir/device.h>

/* Each thread throws darts at the unit square, and counts those inside the unit circle. Its index picks its
 * own sequence of random numbers, so there is no generator to set up or store. */
WEIR_KERNEL void throw_darts(uint64_t seed, uint32_t darts, uint32_t *hits WEIR_COUNT(1)) {
    uint32_t inside = 0;
    for (uint32_t i = 0; i < darts; i++) {
        weir_u32x4 words = weir_philox(seed, weir_index_1d(), i);
        float x = weir_uniform(words[0]), y = weir_uniform(words[1]);
        inside += x * x + y * y < 1;
    }
    weir_atomic_add(hits, inside, WEIR_RELAXED, WEIR_SCOPE_DEVICE);
}
