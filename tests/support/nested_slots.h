/* An op whose slots are bound to temps of the op around it, which has slots of the same names. */
#pragma once

#include "expect.h"

/* y = 3x + 2, by kernels, which cannot reach the host memory of the outer slots. */
static inline weir_device_op *inner_op(size_t count) {
    WEIR_AUTO weir_buffer *x = weir_slot("x", WEIR_U32, count), *y = weir_slot("y", WEIR_U32, count);
    return WEIR_ALL(fill(y, 2), mix(y, x));
}

/* y = inner(x + 1) + 3x. It reads its own "x" on both sides of the bind. Consumes `inner`. */
static inline weir_device_op *outer_op(weir_device_op *inner, size_t count) {
    WEIR_AUTO weir_buffer *x = weir_slot("x", WEIR_U32, count), *y = weir_slot("y", WEIR_U32, count);
    WEIR_AUTO weir_buffer *a = weir_temp(WEIR_U32, count), *b = weir_temp(WEIR_U32, count);
    weir_device_op *bound = WEIR_BIND(inner, weir_bind_buffer("x", a), weir_bind_buffer("y", b));
    return WEIR_ALL(weir_op_copy(a, x), add(a, 1), bound, weir_op_copy(a, x), mix(b, a), weir_op_copy(y, b));
}

static inline uint32_t outer_answer(uint32_t x) {
    return 6 * x + 5;
}

static inline weir_device_op *bind_outer(weir_device_op *outer, const uint32_t *x, uint32_t *y,
                                         size_t count) {
    return WEIR_BIND(outer, weir_bind_host_const("x", x, count * sizeof *x),
                     weir_bind_host("y", y, count * sizeof *y));
}
