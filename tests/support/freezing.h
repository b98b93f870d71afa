/* What the graph tests share. */
#pragma once

#include "expect.h"

static inline weir_graph *freeze_with(weir_device_op *op, const weir_graph_options *options) {
    weir_graph *graph = weir_graph_freeze(rt, op, options, &err);
    ck_assert_msg(graph, "%s", err.message);
    return graph;
}

static inline weir_graph *freeze(weir_device_op *op) {
    return freeze_with(op, NULL);
}

/* out = 3 * (in + 1) + 2, through temps, so that either slot can be host memory. */
static inline weir_device_op *request(size_t count) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, count), *out = weir_slot("out", WEIR_U32, count);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, count), *y = weir_temp(WEIR_U32, count);
    return WEIR_ALL(weir_op_copy(x, in), add(x, 1), fill(y, 2), mix(y, x), weir_op_copy(out, y));
}

#define ASSERT_ANSWERS(out, count, first_in) \
    assert_series(out, count, 3 * (first_in) + 5, 3, __FILE__, __LINE__)

static inline weir_device_op *replay_on_host(weir_graph *graph, const uint32_t *in, uint32_t *out,
                                             size_t count) {
    return WEIR_BIND(weir_op_replay(graph), weir_bind_host_const("in", in, count * sizeof *in),
                     weir_bind_host("out", out, count * sizeof *out));
}

static inline void count_from(uint32_t first, uint32_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] = first + (uint32_t)i;
}
