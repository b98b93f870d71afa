/* What waits for what, and what overlaps. Each loop test runs within one submission, and across several. */
#include "expect.h"

enum { N = 64 };

static void start_all(bool separately, weir_device_op *const *ops, size_t count) {
    if (!separately) start(weir_op_all(ops, count), NULL);
    for (size_t i = 0; separately && i < count; i++) start(ops[i], NULL);
}

#define START_ALL(separately, first, second) start_all(separately, (weir_device_op *[]){first, second}, 2)

/* Gives a wrongly ordered op the time to run early, then lets everything end. */
static void open_late(gate held) {
    RUN_UNTIL(gate_entered(held));
    run_for(10);
    gate_free(held);
    drain();
}

static void assert_overlap(gate first, gate second) {
    RUN_UNTIL(gate_entered(first) && gate_entered(second));
    gate_free(first);
    gate_free(second);
    drain();
    ck_assert_uint_eq(counter(WEIR_RUNTIME_FAILED), 0);
}

START_TEST(a_read_follows_a_write) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    gate held = gate_new();
    START_ALL(_i, gated(held, fill(x, 2)), mix(y, x));
    open_late(held);
    ASSERT_ALL(y, 6);
}
END_TEST

START_TEST(a_write_follows_a_read) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 0);
    gate held = gate_new();
    START_ALL(_i, gated(held, mix(y, x)), fill(x, 2));
    open_late(held);
    ASSERT_ALL(y, 3);
    ASSERT_ALL(x, 2);
}
END_TEST

START_TEST(a_write_follows_a_write_that_it_partly_covers) {
    WEIR_AUTO weir_buffer *x = new_u32(5, 0), *low = view(x, 0, 3), *high = view(x, 2, 3);
    gate held = gate_new();
    START_ALL(_i, gated(held, fill(low, 1)), fill(high, 2));
    open_late(held);
    ASSERT_ELEMENTS(x, 1, 1, 2, 2, 2);
}
END_TEST

START_TEST(host_memory_is_ordered_by_address) {
    WEIR_AUTO weir_buffer *x = new_u32(3, 7), *y = new_u32(3, 0);
    uint32_t host[5] = {0};
    gate held = gate_new();
    START_ALL(_i, gated(held, download(host, x)), upload(y, host + 2));
    open_late(held);
    ASSERT_ELEMENTS(y, 7, 0, 0);
}
END_TEST

START_TEST(independent_work_overlaps) {
    gate first = gate_new(), second = gate_new();
    START_ALL(_i, gate_op(first), gate_op(second));
    assert_overlap(first, second);
}
END_TEST

START_TEST(readers_of_one_buffer_overlap) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    gate first = gate_new(), second = gate_new();
    start(add(x, 1), NULL);
    START_ALL(_i, weir_op_uses(gate_op(first), WEIR_USES(weir_reads(x))),
              weir_op_uses(gate_op(second), WEIR_USES(weir_reads(x))));
    assert_overlap(first, second);
}
END_TEST

START_TEST(writers_of_disjoint_views_overlap) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *low = view(x, 0, 3), *high = view(x, 3, N - 3);
    gate first = gate_new(), second = gate_new();
    START_ALL(_i, weir_op_uses(gate_op(first), WEIR_USES(weir_writes(low))),
              weir_op_uses(gate_op(second), WEIR_USES(weir_writes(high))));
    assert_overlap(first, second);
}
END_TEST

START_TEST(many_readers_follow_many_writers) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    weir_buffer *results[N];
    weir_device_op *ops[2 * N + 1], **next = ops;
    for (uint32_t i = 0; i < N; i++) {
        WEIR_AUTO weir_buffer *one = view(x, i, 1);
        results[i] = new_u32(N, 0);
        *next++ = fill(one, 10 + i);
    }
    for (int i = 0; i < N; i++) *next++ = weir_op_copy(results[i], x);
    *next = fill(x, 0);
    start_all(_i, ops, LENGTH(ops));
    drain();
    for (int i = 0; i < N; i++) {
        ASSERT_IOTA(results[i], 10);
        weir_unref(results[i]);
    }
    ASSERT_ALL(x, 0);
}
END_TEST

START_TEST(then_waits_for_every_branch) {
    gate left = gate_new(), right = gate_new(), last = gate_new();
    start(WEIR_THEN(WEIR_ALL(gate_op(left), gate_op(right)), gate_op(last)), NULL);
    RUN_UNTIL(gate_entered(left) && gate_entered(right));
    gate_free(left);
    run_for(10);
    ck_assert(!gate_entered(last));
    gate_free(right);
    open_late(last);
}
END_TEST

START_TEST(a_submission_completes_only_with_its_last_branch) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    gate held = gate_new();
    outcome seen = {0};
    start(WEIR_ALL(gate_op(held), add(x, 1)), &seen);
    RUN_UNTIL(gate_entered(held));
    run_for(10);
    ck_assert_int_eq(seen.calls, 0);
    open_late(held);
    ASSERT_SUCCEEDED(seen);
}
END_TEST

START_TEST(dependent_submissions_call_back_in_order) {
    enum { RUNS = 200 };
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    outcome *seen = calloc(RUNS, sizeof *seen);
    uint32_t copy[N];
    for (int i = 0; i < RUNS; i++)
        start(i % 3 ? add(x, 1) : WEIR_ALL(add(x, 1), download(copy, x)), &seen[i]);
    drain();
    for (int i = 0; i < RUNS; i++) {
        ASSERT_SUCCEEDED(seen[i]);
        ck_assert_int_eq(seen[i].order, i + 1);
    }
    ASSERT_ALL(x, RUNS);
    ASSERT_HOST_ALL(copy, N, RUNS - 1);
    free(seen);
}
END_TEST

START_TEST(a_dependent_submission_calls_back_after_the_whole_of_the_earlier_one) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    gate held = gate_new();
    outcome first = {0}, second = {0};
    start(WEIR_ALL(add(x, 1), gate_op(held)), &first);
    start(add(x, 1), &second);
    open_late(held);
    ck_assert_int_eq(first.order, 1);
    ck_assert_int_eq(second.order, 2);
}
END_TEST

void add_order_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "order");
    tcase_add_loop_test(tests, a_read_follows_a_write, 0, 2);
    tcase_add_loop_test(tests, a_write_follows_a_read, 0, 2);
    tcase_add_loop_test(tests, a_write_follows_a_write_that_it_partly_covers, 0, 2);
    tcase_add_loop_test(tests, host_memory_is_ordered_by_address, 0, 2);
    tcase_add_loop_test(tests, independent_work_overlaps, 0, 2);
    tcase_add_loop_test(tests, readers_of_one_buffer_overlap, 0, 2);
    tcase_add_loop_test(tests, writers_of_disjoint_views_overlap, 0, 2);
    tcase_add_loop_test(tests, many_readers_follow_many_writers, 0, 2);
    tcase_add_test(tests, then_waits_for_every_branch);
    tcase_add_test(tests, a_submission_completes_only_with_its_last_branch);
    tcase_add_test(tests, dependent_submissions_call_back_in_order);
    tcase_add_test(tests, a_dependent_submission_calls_back_after_the_whole_of_the_earlier_one);
}
