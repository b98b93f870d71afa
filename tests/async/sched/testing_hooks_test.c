/* <weir/testing.h>, used as a program's own tests would use it. */
#include "expect.h"

enum { N = 16 };

static bool skipped_on_gpu(void) {
    return on_gpu() && skip("only the CPU device can hold, fail or reorder work");
}

START_TEST(work_held_by_its_label_waits_while_other_work_runs) {
    if (skipped_on_gpu()) return;
    WEIR_AUTO weir_buffer *x = new_pinned_u32(N, 0), *y = new_u32(N, 0);
    outcome seen = {0};
    ck_assert(weir_testing_hold("slow"));
    start(weir_op_label(add(x, 1), "slow"), &seen);
    ASSERT_RUNS(weir_op_label(add(y, 1), "quick"));
    run_for(10);
    ck_assert_int_eq(seen.calls, 0);
    ASSERT_HOST_ALL(weir_buffer_data(x), N, 0);
    weir_testing_let_go("slow");
    drain();
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(x, 1);
}
END_TEST

START_TEST(work_failed_by_its_label_fails_once) {
    if (skipped_on_gpu()) return;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    const uint32_t ones[N] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    weir_device_op *write = _i == 0   ? fill(x, 1)
                            : _i == 1 ? upload(x, ones)
                                      : WEIR_ALL(iota(x, 0), fill(x, 1));
    weir_device_op *op = WEIR_ALL(weir_op_label(write, "fragile"), weir_op_copy(y, x));
    ck_assert(weir_testing_fail("fragile"));
    ASSERT_FAILS(weir_ref(op), WEIR_ERR_DRIVER, "fragile");
    ASSERT_FAILS(add(y, 1), WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_RUNS(op);
    ASSERT_ALL(y, 1);
}
END_TEST

START_TEST(a_seeded_order_gives_the_same_result) {
    if (skipped_on_gpu()) return;
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 2), *z = new_u32(N, 0);
    weir_testing_seed((uint64_t)_i + 1);
    ASSERT_RUNS(WEIR_ALL(add(x, 1), add(y, 1), mix(z, x), mix(z, y), fill(x, 0), fill(y, 0)));
    ASSERT_ALL(z, 15);
}
END_TEST

START_TEST(a_small_device_runs_out_of_memory) {
    if (skipped_on_gpu()) return;
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 2 * MIB);
    weir_testing_device_memory(4 * MIB);
    ASSERT_FAILS(fill(temp, 1), WEIR_ERR_NO_MEMORY, "8388608 bytes");
    weir_testing_device_memory(0);
    ASSERT_RUNS(fill(temp, 1));
}
END_TEST

START_TEST(blocking_calls_are_counted_as_stalls) {
    if (skipped_on_gpu()) return;
    uint64_t before = weir_testing_stalls();
    ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_PINNED, 64 * MIB, &err));
    ck_assert_uint_eq(weir_testing_stalls(), before + 1);
}
END_TEST

START_TEST(live_handles_are_counted) {
    size_t before = weir_testing_live_handles();
    weir_buffer *temp = weir_temp(WEIR_U32, N);
    weir_device_op *op = fill(temp, 1);
    weir_unref(temp);
    ck_assert_uint_eq(weir_testing_live_handles(), before + 2);
    weir_unref(op);
    ck_assert_uint_eq(weir_testing_live_handles(), before);
}
END_TEST

void add_testing_hook_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "control");
    tcase_add_test(tests, work_held_by_its_label_waits_while_other_work_runs);
    tcase_add_loop_test(tests, work_failed_by_its_label_fails_once, 0, 3);
    tcase_add_loop_test(tests, a_seeded_order_gives_the_same_result, 0, 4);
    tcase_add_test(tests, a_small_device_runs_out_of_memory);
    tcase_add_test(tests, blocking_calls_are_counted_as_stalls);
    tcase_add_test(tests, live_handles_are_counted);
}
