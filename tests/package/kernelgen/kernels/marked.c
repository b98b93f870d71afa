/* Kernels with marks, and with parameters that C spells as structs. */
#include <weir/device.h>

enum { SIDE = 16 };
typedef weir_bf16 weight;
typedef struct {
    const float *from;
    float *to;
    const float scale;
    uint8_t count;
} job;
struct odd {
    char letters[3];
};

WEIR_KERNEL WEIR_BLOCK(256) void line(void) {}
WEIR_KERNEL WEIR_BLOCK(SIDE, SIDE / 2) WEIR_LAUNCH_BOUNDS(128, 4) void tile(uint32_t n) {}
WEIR_KERNEL WEIR_BLOCK(2, 1, 4) void brick(void);
WEIR_KERNEL void brick(void) {}
WEIR_KERNEL WEIR_LAUNCH_BOUNDS(64, 2) void bounded(void) {}

WEIR_KERNEL void halves(weir_f16 a, const weight b, weir_f16 *x WEIR_COUNT(2) WEIR_OUT, const weight *y) {
    x[0] = a;
    x[1].bits = b.bits + y->bits;
}

WEIR_KERNEL void maybe(const uint32_t *x WEIR_COUNT(1) WEIR_OPTIONAL, uint32_t *y WEIR_COUNT(1) WEIR_OUT) {
    *y = x ? *x : 7;
}

WEIR_KERNEL void structs(struct odd word, const job work, weir_u32x4 quad) {
    for (int i = 0; i < work.count; i++)
        work.to[i] = work.from[i] * work.scale + (float)word.letters[i] + (float)quad[i];
}

static float cached(const float *x) {
    float value;
#ifdef __NVPTX__
    __asm__ volatile("ld.global.nc.f32 %0, [%1];" : "=f"(value) : "l"(x));
#else
    value = *x;
#endif
    return value;
}

WEIR_KERNEL WEIR_MANUAL_WAIT void prefetches(const float *sealed, float *x) {
    float factor = cached(sealed);
    weir_wait_for_predecessors();
    *x *= factor;
}

WEIR_KERNEL void caches_unmarked(const float *x, float *y) {
    *y = cached(x);
}

/* The compiler writes this load, so nobody has promised anything. */
WEIR_KERNEL WEIR_MANUAL_WAIT void caches_by_builtin(const float *x, float *y) {
    weir_wait_for_predecessors();
#ifdef __NVPTX__
    *y = __nvvm_ldg_f(x);
#else
    *y = *x;
#endif
}
