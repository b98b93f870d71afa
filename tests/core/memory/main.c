#include "memory_test.h"

void count_release(void *calls) {
    atomic_fetch_add((atomic_int *)calls, 1);
}

int releases(atomic_int *calls) {
    weir_testing_live_handles();
    return atomic_load(calls);
}

static weir_device_op *round_trip(weir_buffer *x, weir_buffer *other) {
    return WEIR_THEN(fill(x, 1), add(x, 2), weir_op_copy(other, x), add(other, 4), weir_op_copy(x, other));
}

void assert_works_everywhere(weir_buffer *x) {
    size_t count = weir_buffer_count(x);
    WEIR_AUTO weir_buffer *other = new_u32(count, 0), *plain = new_u32(count, 0),
                          *slot = weir_slot("x", WEIR_U32, count);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    ASSERT_OK(weir_stream_fill(stream, x, weir_arg_u32(5), &err));
    ASSERT_OK(test_kernels_add_on(stream, mod, weir_launch_1d(count), count, 1, x, &err));
    ASSERT_OK(weir_stream_copy(stream, other, x, &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_ALL(other, 6);
    ASSERT_RUNS(round_trip(x, other));
    ASSERT_ALL(x, 7);

    WEIR_AUTO weir_graph *holding = weir_graph_freeze(rt, round_trip(x, other), NULL, &err);
    WEIR_AUTO weir_graph *open = weir_graph_freeze(rt, round_trip(slot, other), NULL, &err);
    ASSERT_RUNS(WEIR_THEN(weir_op_replay(holding), add(x, 1)));
    ASSERT_ALL(x, 8);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(open), weir_bind_buffer("x", plain)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(open), weir_bind_buffer("x", x)));
    ASSERT_ALL(x, 7);
}

int main(void) {
    Suite *suite = suite_create("memory");
    add_device_tests(suite);
    add_kinds_tests(suite);
    add_borrow_tests(suite);
    add_dlpack_tests(suite);
    return run_suite(suite, false);
}
