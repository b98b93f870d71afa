/* What a 2D copy costs the host does not depend on its rows. The cost is counted in allocations. */
#include "modes.h"

enum { PLANES = 3, FEW_ALLOCATIONS = 400 };

/* Interleaves one plane into each of the first `planes` channels. */
static weir_device_op *interleave(weir_buffer *to, weir_buffer *plane, size_t planes) {
    size_t pixels = weir_buffer_count(plane);
    weir_device_op *copies[PLANES];
    for (size_t i = 0; i < planes; i++) {
        WEIR_AUTO weir_buffer *channel = view(to, i, PLANES * (pixels - 1) + 1);
        copies[i] = weir_op_copy_2d(channel, PLANES, plane, 1, 1, pixels);
    }
    return weir_op_all(copies, planes);
}

/* Going through these rows would take days. */
START_TEST(a_temp_of_countless_rows_is_checked_exactly) {
    const size_t pixels = (size_t)1 << 48;
    WEIR_AUTO weir_buffer *plane = weir_slot("plane", WEIR_U32, pixels),
                          *to = weir_temp(WEIR_U32, PLANES * pixels);
    WEIR_AUTO weir_buffer *out = weir_slot("out", WEIR_U32, PLANES * pixels);
    weir_device_op *whole = WEIR_ALL(interleave(to, plane, PLANES), weir_op_copy(out, to));
    weir_device_op *with_gaps = WEIR_ALL(interleave(to, plane, PLANES - 1), weir_op_copy(out, to));
    ASSERT_OK(weir_op_check(ctx, whole, &err));
    ASSERT_STATUS(weir_op_check(ctx, with_gaps, &err), WEIR_ERR_INVALID, "read before anything writes it");
    weir_unref(whole);
    weir_unref(with_gaps);
}
END_TEST

START_TEST(a_graph_of_countless_rows_freezes) {
    const size_t pixels = (size_t)1 << 48;
    WEIR_AUTO weir_buffer *plane = weir_slot("plane", WEIR_U32, pixels);
    WEIR_AUTO weir_buffer *image = weir_slot("image", WEIR_U32, PLANES * pixels);
    WEIR_AUTO weir_buffer *out = weir_slot("out", WEIR_U32, PLANES * pixels);
    WEIR_AUTO weir_graph *graph = freeze(WEIR_ALL(interleave(image, plane, 2), weir_op_copy(out, image)));
    ck_assert_uint_ge(weir_graph_counter(graph, WEIR_GRAPH_NODES), 3);
}
END_TEST

START_TEST(cancelling_a_million_rows_makes_just_those_invalid) {
    enum { PIXELS = 1 << 20 };
    WEIR_AUTO weir_buffer *plane = new_u32(PIXELS, 1), *image = new_u32(PLANES * PIXELS, 0);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    weir_device_op *op = in_mode(_i, interleave(image, plane, 2));
    weir_testing_fail_allocation(FEW_ALLOCATIONS);
    WEIR_AUTO weir_future *future = submit(after(never, weir_ref(op)), NULL);
    ck_assert(weir_future_cancel(future));
    drain();
    ck_assert(weir_testing_fail_allocation(0));

    WEIR_AUTO weir_buffer *second = view(image, 1, PLANES * PIXELS - 2),
                          *third = view(image, 2, PLANES * PIXELS - 2);
    ASSERT_FAILS(weir_op_copy_2d(plane, 1, second, PLANES, 1, PIXELS), WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_RUNS(weir_op_copy_2d(plane, 1, third, PLANES, 1, PIXELS));
    ASSERT_RUNS(op);
    ASSERT_OK(weir_buffer_seal(image, &err));
}
END_TEST

void add_rows_tests(Suite *suite) {
    TCase *tests = add_case(suite, "rows");
    tcase_add_test(tests, a_temp_of_countless_rows_is_checked_exactly);
    tcase_add_test(tests, a_graph_of_countless_rows_freezes);
    tcase_add_loop_test(tests, cancelling_a_million_rows_makes_just_those_invalid, EAGER, FROZEN + 1);
}
