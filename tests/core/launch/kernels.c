/* main.c loads these under other signatures than their own. */
#include <weir/device.h>

typedef struct {
    const uint32_t *from;
    uint32_t count, amount;
    uint32_t *to;
} job;

typedef struct {
    uint64_t words[16];
} opaque;

typedef struct {
    uint32_t *pointers[40];
} table;

WEIR_KERNEL void bump_all(table all) {
    for (uint32_t i = 0; i < 40; i++) *all.pointers[i] += i;
}

WEIR_KERNEL void run_job(job what, uint32_t factor) {
    for (size_t i = weir_index_1d(); i < what.count; i += weir_stride_1d())
        what.to[i] = what.from[i] * factor + what.amount;
}

WEIR_KERNEL void measure(const uint32_t *x, uint64_t length, uint32_t extra, uint32_t *seen) {
    uint32_t sum = extra;
    for (size_t i = 0; i < length; i++) sum += x[i];
    seen[0] = (uint32_t)length;
    seen[1] = sum;
    seen[2] = x != 0;
}

WEIR_KERNEL void shift(uint32_t n, const uint32_t *bias, uint32_t *x) {
    for (size_t i = weir_index_1d(); i < n; i += weir_stride_1d()) x[i] += bias ? bias[i] : 1;
}

/* For the CPU device, whose tensor maps begin with the address, and have the second axis's stride here. */
WEIR_KERNEL void follow(opaque map, uint32_t *seen) {
    seen[0] = *(const uint32_t *)map.words[0]; /* NOLINT(performance-no-int-to-ptr) */
    seen[1] = (uint32_t)map.words[5];
}

/* They have the elements' type here. */
WEIR_KERNEL void read_type(opaque map, uint32_t *seen) {
    *seen = (uint8_t)map.words[1];
}
