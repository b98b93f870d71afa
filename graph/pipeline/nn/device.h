/* What the sources of the `nn` kernels share. */
#pragma once

#include "graph/pipeline/nn/shapes.h"

#include <weir/device.h>

/* An array stays in registers only if its indices are constants, so sizes must reach loops that unroll. */
#ifdef __NVPTX__
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define UNROLLED_BY_4 _Pragma("unroll 4")
#else
#define SPECIALISED static inline
#define UNROLLED
#define UNROLLED_BY_4
#endif

/* Kernels test this themselves, since a slot's address is not known when its op is built. */
static inline bool is_quad_aligned(const float *address) {
    return (uintptr_t)address % sizeof(weir_f32x4) == 0;
}

/* Unlike a maximum, this keeps a NaN. */
static inline float relu_of(float x) {
    return x < 0 ? 0 : x;
}
