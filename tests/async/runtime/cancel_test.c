/* Cancels, timeouts, closing, and the invalid ranges that they leave. */
#include "expect.h"

enum { N = 8 };

/* Submits the op and cancels it before any of it can be issued. */
static void abandon(weir_device_op *op) {
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    outcome seen = {0};
    WEIR_AUTO weir_future *future = submit(after(never, op), &seen);
    ck_assert(weir_future_cancel(future));
    ck_assert_int_eq(seen.calls, 0);
    ck_assert(!weir_future_cancel(future));
    RUN_UNTIL(seen.destroyed);
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
}

START_TEST(a_cancelled_run_calls_back_at_once_and_retires_with_the_device) {
    gate held = gate_new();
    outcome seen = {0};
    int calls = 0;
    WEIR_AUTO weir_future *future = submit(gated(held, count_call(&calls)), &seen);
    RUN_UNTIL(gate_entered(held));
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(seen.calls);
    run_for(10);
    ck_assert_int_eq(seen.retired + seen.destroyed, 0);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PENDING), 1);
    gate_free(held);
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
    ck_assert_int_eq(calls, 0);
}
END_TEST

START_TEST(later_work_still_waits_for_what_a_cancelled_run_waited_for) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 0);
    gate held = gate_new();
    start(gated(held, mix(y, x)), NULL);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    outcome cancelled = {0}, later = {0};
    WEIR_AUTO weir_future *future = submit(after(never, fill(x, 2)), &cancelled);
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(cancelled.calls);
    start(fill(x, 3), &later);
    run_for(10);
    ck_assert_int_eq(cancelled.retired + cancelled.destroyed + later.calls, 0);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PENDING), 3);
    gate_free(held);
    drain();
    ASSERT_ENDED(cancelled, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_SUCCEEDED(later);
    ASSERT_ALL(y, 3);
    ASSERT_ALL(x, 3);
}
END_TEST

START_TEST(only_the_unwritten_range_is_invalid) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *source = new_u32(4, 2), *low = view(x, 0, 4),
                          *high = view(x, 4, 4);
    WEIR_AUTO weir_buffer *repaired = view(x, 4, 2), *rest = view(x, 6, 2);
    uint32_t values[N];
    abandon(mix(high, source));
    ASSERT_ALL(source, 2);
    ASSERT_RUNS(add(low, 1));
    ASSERT_FAILS(download(values, x), WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_STATUS(weir_buffer_read(x, values, sizeof values, &err), WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_STATUS(weir_buffer_seal(x, &err), WEIR_ERR_DEPENDENCY, "invalid");
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    ASSERT_STATUS(weir_stream_copy(stream, source, high, &err), WEIR_ERR_DEPENDENCY, "invalid");

    ASSERT_RUNS(iota(repaired, 8));
    ASSERT_IOTA(repaired, 8);
    ASSERT_FAILS(download(values, high), WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_OK(weir_buffer_mark_valid(rest, &err));
    ASSERT_ELEMENTS(x, 2, 2, 2, 2, 8, 9, 1, 1);
}
END_TEST

START_TEST(a_failure_spreads_to_waiting_readers_and_stops_at_a_writer) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *z = new_u32(N, 0);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    outcome reader = {0}, readers_reader = {0}, writer = {0};
    WEIR_AUTO weir_future *future = submit(after(never, fill(x, 1)), NULL);
    start(mix(y, x), &reader);
    start(mix(z, y), &readers_reader);
    start(WEIR_ALL(fill(x, 5), add(x, 1)), &writer);
    ck_assert(weir_future_cancel(future));
    drain();
    ASSERT_ENDED(reader, WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_ENDED(readers_reader, WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_SUCCEEDED(writer);
    ASSERT_ALL(x, 6);
}
END_TEST

START_TEST(a_cancelled_write_does_not_spoil_an_earlier_reader) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 0);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    outcome reader = {0}, writer = {0};
    start(after(go, mix(y, x)), &reader);
    WEIR_AUTO weir_future *future = submit(fill(x, 2), &writer);
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(writer.calls);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_SUCCEEDED(reader);
    ASSERT_ALL(y, 3);
    ASSERT_FAILS(mix(y, x), WEIR_ERR_DEPENDENCY, "invalid");
}
END_TEST

START_TEST(a_waiting_upload_fails_with_the_download_that_was_to_feed_it) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 0);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    uint32_t host[N] = {0};
    outcome seen = {0};
    WEIR_AUTO weir_future *future = submit(after(never, download(host, x)), NULL);
    start(upload(y, host), &seen);
    ck_assert(weir_future_cancel(future));
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_RUNS(upload(y, host)); /* the memory has been the program's since */
}
END_TEST

START_TEST(scratch_is_never_invalid) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *scratch = new_u32(N, 4);
    abandon(weir_op_uses(add(x, 1), WEIR_USES(weir_scratch(scratch))));
    ASSERT_RUNS(add(scratch, 1));
    ASSERT_ALL(scratch, 5);
}
END_TEST

START_TEST(timeouts_come_in_the_order_of_their_deadlines) {
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    outcome distant = {0}, near = {0};
    WEIR_AUTO weir_future *future = submit_with(
        weir_op_wait_promise(never), WEIR_SUBMIT_OPTIONS(NOTING(&distant), .timeout_ms = UINT32_MAX));
    weir_unref(submit_with(weir_op_wait_promise(never), WEIR_SUBMIT_OPTIONS(NOTING(&near), .timeout_ms = 3)));
    while (!near.destroyed) uv_run(loop, UV_RUN_ONCE);
    ASSERT_ENDED(near, WEIR_ERR_TIMEOUT, "3 ms");
    ck_assert(weir_future_cancel(future));
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ASSERT_ENDED(distant, WEIR_ERR_CANCELLED, "cancelled");
}
END_TEST

static void note_closed(void *calls) {
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PENDING), 0);
    ++*(int *)calls;
}

START_TEST(a_draining_close_lets_pending_work_finish) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    outcome seen = {0};
    int closed = 0;
    start(after(go, add(x, 1)), &seen);
    ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_DRAIN, note_closed, &closed, &err));
    ASSERT_REFUSED(add(x, 1), WEIR_ERR_CLOSED, "closed");
    ASSERT_NULL(weir_sender_new(rt, &err), WEIR_ERR_CLOSED, "closed");
    run_for(5);
    ck_assert_int_eq(closed, 0);
    ASSERT_OK(weir_promise_resolve(go, &err));
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ck_assert_int_eq(closed, 1);
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(x, 1);
}
END_TEST

START_TEST(a_cancelling_close_still_waits_for_the_device) {
    bool drains_first = _i;
    gate held = gate_new();
    outcome seen = {0};
    int closed = 0;
    start(gate_op(held), &seen);
    RUN_UNTIL(gate_entered(held));
    ASSERT_OK(weir_runtime_close(rt, drains_first ? WEIR_CLOSE_DRAIN : WEIR_CLOSE_CANCEL, note_closed,
                                 &closed, &err));
    if (drains_first) ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_CANCEL, NULL, NULL, &err));
    ck_assert_int_eq(seen.calls, 0);
    RUN_UNTIL(seen.calls);
    run_for(5);
    ck_assert_int_eq(closed, 0);
    gate_free(held);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ck_assert_int_eq(closed, 1);
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "");
}
END_TEST

START_TEST(an_idle_runtime_closes_on_the_loop) {
    int closed = 0;
    ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_DRAIN, note_closed, &closed, &err));
    ck_assert_int_eq(closed, 0);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ck_assert_int_eq(closed, 1);
}
END_TEST

START_TEST(a_buffer_is_marked_valid_only_once_its_cancelled_writer_has_retired) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    outcome seen = {0};
    start(after(go, add(x, 1)), NULL);
    WEIR_AUTO weir_future *future = submit(add(x, 10), &seen);
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(seen.calls);
    ASSERT_STATUS(weir_buffer_mark_valid(x, &err), WEIR_ERR_BUSY, "retired");
    ASSERT_OK(weir_promise_resolve(go, &err));
    RUN_UNTIL(seen.retired);
    ASSERT_OK(weir_buffer_mark_valid(x, &err));
    ASSERT_RUNS(add(x, 100));
    ASSERT_ALL(x, 101);
}
END_TEST

void add_cancel_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "cancel");
    tcase_add_test(tests, a_cancelled_run_calls_back_at_once_and_retires_with_the_device);
    tcase_add_test(tests, later_work_still_waits_for_what_a_cancelled_run_waited_for);
    tcase_add_test(tests, only_the_unwritten_range_is_invalid);
    tcase_add_test(tests, a_failure_spreads_to_waiting_readers_and_stops_at_a_writer);
    tcase_add_test(tests, a_cancelled_write_does_not_spoil_an_earlier_reader);
    tcase_add_test(tests, a_waiting_upload_fails_with_the_download_that_was_to_feed_it);
    tcase_add_test(tests, scratch_is_never_invalid);
    tcase_add_test(tests, timeouts_come_in_the_order_of_their_deadlines);
    tcase_add_test(tests, a_draining_close_lets_pending_work_finish);
    tcase_add_loop_test(tests, a_cancelling_close_still_waits_for_the_device, 0, 2);
    tcase_add_test(tests, an_idle_runtime_closes_on_the_loop);
    tcase_add_test(tests, a_buffer_is_marked_valid_only_once_its_cancelled_writer_has_retired);
}
