/* Where a runtime meets explicit streams, and other runtimes. */
#include "expect.h"

enum { N = 64 };

START_TEST(a_buffer_in_flight_on_a_stream_comes_over_by_an_event) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    gate held = gate_new();
    gate_launch(held, stream);
    ASSERT_OK(weir_stream_fill(stream, x, weir_arg_u32(5), &err));
    WEIR_AUTO weir_event *filled = weir_stream_record(stream, &err);
    ASSERT_REFUSED(add(x, 1), WEIR_ERR_BUSY, "in flight");

    outcome seen = {0};
    start(WEIR_ALL(weir_op_wait_event(filled), add(x, 1)), &seen);
    run_for(10);
    ck_assert_int_eq(seen.calls, 0);
    gate_free(held);
    drain();
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(x, 6);
}
END_TEST

START_TEST(a_recorded_event_happens_after_the_work_that_it_follows) {
    WEIR_AUTO weir_event *event = weir_event_new(ctx, &err);
    WEIR_AUTO weir_buffer *x = new_pinned_u32(N, 0);
    gate held = gate_new();
    ASSERT_OK(weir_event_query(event, &err));
    start(WEIR_THEN(gate_op(held), add(x, 3), weir_op_record(event)), NULL);
    RUN_UNTIL(gate_entered(held));
    ck_assert_int_eq(weir_event_query(event, &err), WEIR_PENDING);
    gate_free(held);
    RUN_UNTIL(weir_event_query(event, NULL) == WEIR_OK);
    ASSERT_HOST_ALL(weir_buffer_data(x), N, 3);
}
END_TEST

START_TEST(an_event_whose_record_is_held_back_cannot_be_waited_for) {
    WEIR_AUTO weir_event *event = weir_event_new(ctx, &err);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *future = submit(after(never, weir_op_record(event)), NULL);
    ASSERT_STATUS(weir_stream_wait(stream, event, &err), WEIR_ERR_BUSY, "yet to issue");
    ASSERT_STATUS(weir_event_sync(event, &err), WEIR_ERR_BUSY, "yet to issue");
    ck_assert(weir_future_cancel(future));
    drain();
    ASSERT_OK(weir_event_sync(event, &err));
}
END_TEST

START_TEST(another_runtime_can_wait_for_an_event_only_once_its_record_is_issued) {
    WEIR_AUTO weir_runtime *other = weir_runtime_new(loop, ctx, NULL, &err);
    WEIR_AUTO weir_event *event = weir_event_new(ctx, &err);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    start(after(go, weir_op_record(event)), NULL);
    ASSERT_STATUS(weir_sync(other, weir_op_wait_event(event), &err), WEIR_ERR_BUSY,
                  "another runtime has yet to issue");
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_OK(weir_sync(other, weir_op_wait_event(event), &err));
}
END_TEST

START_TEST(a_buffer_in_flight_in_a_runtime_is_refused_elsewhere) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_runtime *other = weir_runtime_new(loop, ctx, NULL, &err);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    uint32_t values[N];
    start(after(go, add(x, 1)), NULL);
    ASSERT_STATUS(weir_stream_fill(stream, x, weir_arg_u32(5), &err), WEIR_ERR_BUSY, "in flight");
    ASSERT_STATUS(weir_buffer_read(x, values, sizeof values, &err), WEIR_ERR_BUSY, "in flight");
    ASSERT_STATUS(weir_buffer_seal(x, &err), WEIR_ERR_BUSY, "a write to it is pending");
    ASSERT_STATUS(weir_sync(other, add(x, 10), &err), WEIR_ERR_BUSY, "in flight");
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_OK(weir_sync(other, add(x, 10), &err));
    ASSERT_ALL(x, 11);
}
END_TEST

START_TEST(a_submission_pinned_to_a_stream_follows_its_work) {
    WEIR_AUTO weir_buffer *x = new_pinned_u32(N, 0), *y = new_pinned_u32(N, 0);
    weir_stream *stream = weir_stream_new(ctx, &err);
    gate held = gate_new();
    gate_launch(held, stream);
    outcome seen = {0};
    weir_unref(
        submit_with(WEIR_ALL(add(x, 1), add(y, 2)), WEIR_SUBMIT_OPTIONS(NOTING(&seen), .stream = stream)));
    weir_unref(stream);
    RUN_UNTIL(gate_entered(held));
    run_for(10);
    ck_assert_int_eq(seen.calls, 0);
    ck_assert_uint_eq(*(uint32_t *)weir_buffer_data(x) + *(uint32_t *)weir_buffer_data(y), 0);
    start(mix(y, x), NULL);
    gate_free(held);
    drain();
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(y, 5);
}
END_TEST

START_TEST(another_contexts_stream_is_refused) {
    WEIR_AUTO weir_context *other = open_context((weir_context_options){0});
    WEIR_AUTO weir_stream *stream = weir_stream_new(other, &err);
    ASSERT_NULL(weir_submit(rt, weir_op_empty(), WEIR_SUBMIT_OPTIONS(.stream = stream), &err),
                WEIR_ERR_INVALID, "context");
}
END_TEST

START_TEST(an_op_records_neither_a_streams_event_nor_another_contexts) {
    WEIR_AUTO weir_context *other = open_context((weir_context_options){0});
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_event *point = weir_stream_record(stream, &err), *foreign = weir_event_new(other, &err);
    ASSERT_REFUSED(weir_op_record(point), WEIR_ERR_INVALID, "stands for a point on a stream");
    ASSERT_REFUSED(weir_op_record(foreign), WEIR_ERR_INVALID, "the event belongs to another context");
}
END_TEST

START_TEST(records_and_waits_of_one_event_keep_their_order) {
    WEIR_AUTO weir_event *event = weir_event_new(ctx, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    ASSERT_RUNS(WEIR_THEN(weir_op_wait_event(event), add(x, 1), weir_op_record(event)));

    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    outcome recorder = {0}, waiter = {0};
    start(after(go, weir_op_record(event)), &recorder);
    start(WEIR_THEN(weir_op_wait_event(event), add(x, 1)), &waiter);
    run_for(10);
    ck_assert_int_eq(waiter.calls, 0);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_SUCCEEDED(recorder);
    ASSERT_SUCCEEDED(waiter);
    ASSERT_ALL(x, 2);
}
END_TEST

/* Returns an event that covers the fill. */
static weir_event *fill_behind(gate held, weir_stream *stream, weir_buffer *x, uint32_t value) {
    gate_launch(held, stream);
    ASSERT_OK(weir_stream_fill(stream, x, weir_arg_u32(value), &err));
    return weir_stream_record(stream, &err);
}

START_TEST(later_work_waits_for_the_event_of_a_cancelled_take_over) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 0), *z = new_u32(N, 0);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    gate held = gate_new();
    WEIR_AUTO weir_event *filled = fill_behind(held, stream, x, 7);
    outcome taker = {0}, later = {0};
    WEIR_AUTO weir_future *future =
        submit(after(never, WEIR_THEN(weir_op_wait_event(filled), mix(z, x))), &taker);
    start(mix(y, x), &later);
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(taker.calls);
    run_for(20);
    ck_assert_int_eq(taker.retired + later.calls, 0);
    gate_free(held);
    drain();
    ASSERT_ENDED(taker, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_SUCCEEDED(later);
    ASSERT_ALL(y, 21);
}
END_TEST

/* The wait cannot be skipped, so it still gets its temp, for which the pool must grow. */
START_TEST(a_cancelled_take_over_waits_for_its_temp) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *large = weir_temp(WEIR_U32, 16 * MIB);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    gate held = gate_new();
    WEIR_AUTO weir_event *filled = fill_behind(held, stream, x, 7);
    outcome seen = {0};
    weir_device_op *take_over = WEIR_THEN(weir_op_wait_event(filled), add(x, 1));
    WEIR_AUTO weir_future *future = submit(weir_op_uses(take_over, WEIR_USES(weir_scratch(large))), &seen);
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(seen.calls);
    gate_free(held);
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_OK(weir_buffer_mark_valid(x, &err));
    ASSERT_ALL(x, 7);
}
END_TEST

START_TEST(a_refused_submission_leaves_a_buffer_with_its_stream) {
    bool covered_comes_first = _i;
    WEIR_AUTO weir_buffer *covered = new_u32(N, 0), *busy = new_u32(N, 0);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err), *other = weir_stream_new(ctx, &err);
    gate held = gate_new();
    WEIR_AUTO weir_event *filled = fill_behind(held, stream, covered, 7);
    weir_unref(fill_behind(held, other, busy, 1));
    ASSERT_REFUSED(WEIR_THEN(weir_op_wait_event(filled), add(covered_comes_first ? covered : busy, 1),
                             add(covered_comes_first ? busy : covered, 1)),
                   WEIR_ERR_BUSY, "in flight");
    ASSERT_REFUSED(add(covered, 1), WEIR_ERR_BUSY, "in flight");
    ASSERT_OK(weir_stream_fill(stream, covered, weir_arg_u32(8), &err));
    gate_open(held);
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_OK(weir_stream_sync(other, &err));
    gate_free(held);
    ASSERT_ALL(covered, 8);
}
END_TEST

START_TEST(host_memory_is_not_read_before_the_event_that_guards_it) {
    WEIR_AUTO weir_buffer *source = new_pinned_u32(N, 1), *y = new_u32(N, 0);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    gate held = gate_new();
    WEIR_AUTO weir_event *filled = fill_behind(held, stream, source, 7);
    outcome seen = {0};
    start(WEIR_THEN(weir_op_wait_event(filled), upload(y, weir_buffer_data(source))), &seen);
    run_for(10);
    gate_free(held);
    drain();
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(y, 7);
}
END_TEST

START_TEST(a_submission_pinned_to_a_stream_does_not_wait_for_its_later_work) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    gate own = gate_new(), later = gate_new();
    outcome seen = {0};
    weir_unref(submit_with(gate_op(own), WEIR_SUBMIT_OPTIONS(NOTING(&seen), .stream = stream)));
    gate_launch(later, stream);
    RUN_UNTIL(gate_entered(own));
    run_for(20); /* so that the runtime stops polling, and sleeps */
    gate_free(own);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ASSERT_SUCCEEDED(seen);
    gate_free(later);
    ASSERT_OK(weir_stream_sync(stream, &err));
}
END_TEST

void add_event_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "event");
    tcase_add_test(tests, a_buffer_in_flight_on_a_stream_comes_over_by_an_event);
    tcase_add_test(tests, a_recorded_event_happens_after_the_work_that_it_follows);
    tcase_add_test(tests, an_event_whose_record_is_held_back_cannot_be_waited_for);
    tcase_add_test(tests, another_runtime_can_wait_for_an_event_only_once_its_record_is_issued);
    tcase_add_test(tests, a_buffer_in_flight_in_a_runtime_is_refused_elsewhere);
    tcase_add_test(tests, a_submission_pinned_to_a_stream_follows_its_work);
    tcase_add_test(tests, another_contexts_stream_is_refused);
    tcase_add_test(tests, an_op_records_neither_a_streams_event_nor_another_contexts);
    tcase_add_test(tests, records_and_waits_of_one_event_keep_their_order);
    tcase_add_test(tests, later_work_waits_for_the_event_of_a_cancelled_take_over);
    tcase_add_test(tests, a_cancelled_take_over_waits_for_its_temp);
    tcase_add_loop_test(tests, a_refused_submission_leaves_a_buffer_with_its_stream, 0, 2);
    tcase_add_test(tests, host_memory_is_not_read_before_the_event_that_guards_it);
    tcase_add_test(tests, a_submission_pinned_to_a_stream_does_not_wait_for_its_later_work);
}
