/* Learning how a run ended. */
#include "expect.h"

enum { N = 16 };

START_TEST(the_status_is_pending_until_the_end) {
    gate held = gate_new();
    WEIR_AUTO weir_future *future = submit(gate_op(held), NULL);
    RUN_UNTIL(gate_entered(held));
    ck_assert_int_eq(weir_future_status(future, &err), WEIR_PENDING);
    gate_free(held);
    drain();
    ASSERT_OK(weir_future_status(future, &err));
    ck_assert(!weir_future_cancel(future));
    ck_assert_uint_eq(weir_future_winner(future), SIZE_MAX);
}
END_TEST

static void note_timer(uv_timer_t *timer) {
    *(bool *)timer->data = true;
}

START_TEST(a_wait_runs_the_runtimes_callbacks_and_no_others) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    bool fired = false;
    uv_timer_t timer = {.data = &fired};
    uv_timer_init(loop, &timer);
    uv_timer_start(&timer, note_timer, 0, 0);
    outcome first = {0}, second = {0};
    start(add(x, 1), &first);
    WEIR_AUTO weir_future *future = submit(add(x, 2), &second);
    ASSERT_OK(weir_future_wait(future, &err));
    ck_assert_int_eq(first.calls + second.calls, 2);
    ck_assert(!fired);
    ASSERT_ALL(x, 3);
    ASSERT_OK(weir_future_wait(future, &err));
    uv_close((uv_handle_t *)&timer, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
}
END_TEST

START_TEST(a_wait_reports_a_timeout) {
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *future =
        submit_with(weir_op_wait_promise(never), WEIR_SUBMIT_OPTIONS(.timeout_ms = 5));
    ASSERT_STATUS(weir_future_wait(future, &err), WEIR_ERR_TIMEOUT, "5 ms");
    ASSERT_STATUS(weir_future_status(future, &err), WEIR_ERR_TIMEOUT, "5 ms");
}
END_TEST

static void wait_inside(weir_future *future, const weir_error *error, void *pending) {
    ck_assert_ptr_null(error);
    ASSERT_OK(weir_future_wait(future, &err));
    ASSERT_STATUS(weir_future_wait(pending, &err), WEIR_ERR_INVALID, "callback");
    ASSERT_STATUS(weir_sync(rt, weir_op_empty(), &err), WEIR_ERR_INVALID, "callback");
    weir_future_cancel(pending);
}

START_TEST(a_callback_cannot_block_on_pending_work) {
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *pending = submit(weir_op_wait_promise(never), NULL);
    weir_unref(submit_with(weir_op_empty(), WEIR_SUBMIT_OPTIONS(.on_done = wait_inside, .data = pending)));
    drain();
    ck_assert_int_eq(weir_future_status(pending, NULL), WEIR_ERR_CANCELLED);
}
END_TEST

typedef struct {
    weir_promise *promises[3];
    weir_future *futures[3];
} waiters;

static waiters waiters_new(void) {
    waiters made;
    for (int i = 0; i < 3; i++) {
        made.promises[i] = weir_promise_new(&err);
        made.futures[i] = submit(weir_op_wait_promise(made.promises[i]), NULL);
    }
    return made;
}

static void settle(waiters *three, int which, const char *rejection) {
    ASSERT_OK(rejection ? weir_promise_reject(three->promises[which], rejection, &err)
                        : weir_promise_resolve(three->promises[which], &err));
    RUN_UNTIL(weir_future_status(three->futures[which], NULL) != WEIR_PENDING);
}

static void waiters_free(waiters *three) {
    for (int i = 0; i < 3; i++) {
        weir_unref(three->promises[i]);
        weir_unref(three->futures[i]);
    }
    drain();
}

START_TEST(all_completes_with_the_last) {
    waiters three = waiters_new();
    outcome seen = {0};
    settle(&three, 1, NULL);
    WEIR_AUTO weir_future *all =
        weir_future_all(rt, three.futures, 3, WEIR_SUBMIT_OPTIONS(NOTING(&seen)), &err);
    settle(&three, 2, NULL);
    run_for(2);
    ck_assert_int_eq(weir_future_status(all, NULL), WEIR_PENDING);
    settle(&three, 0, NULL);
    RUN_UNTIL(seen.destroyed);
    ASSERT_SUCCEEDED(seen);
    waiters_free(&three);
}
END_TEST

START_TEST(all_reports_the_first_failure_in_the_array) {
    waiters three = waiters_new();
    WEIR_AUTO weir_future *all = weir_future_all(rt, three.futures, 3, NULL, &err);
    settle(&three, 2, "third");
    settle(&three, 1, "second");
    ck_assert_int_eq(weir_future_status(all, NULL), WEIR_PENDING);
    settle(&three, 0, NULL);
    ASSERT_STATUS(weir_future_wait(all, &err), WEIR_ERR_USER, "second");
    waiters_free(&three);
}
END_TEST

START_TEST(all_of_none_completes_on_the_loop) {
    outcome seen = {0};
    weir_unref(weir_future_all(rt, NULL, 0, WEIR_SUBMIT_OPTIONS(NOTING(&seen)), &err));
    ck_assert_int_eq(seen.calls, 0);
    RUN_UNTIL(seen.destroyed);
    ASSERT_SUCCEEDED(seen);
}
END_TEST

START_TEST(any_completes_as_the_first_does) {
    waiters three = waiters_new();
    WEIR_AUTO weir_future *any = weir_future_any(rt, three.futures, 3, NULL, &err);
    ck_assert_uint_eq(weir_future_winner(any), SIZE_MAX);
    settle(&three, 2, _i ? "third" : NULL);
    ASSERT_STATUS(weir_future_wait(any, &err), _i ? WEIR_ERR_USER : WEIR_OK, _i ? "third" : "");
    ck_assert_int_eq(weir_future_status(three.futures[0], NULL), WEIR_PENDING);
    settle(&three, 0, NULL);
    ck_assert_uint_eq(weir_future_winner(any), 2);

    WEIR_AUTO weir_future *late = weir_future_any(rt, three.futures, 2, NULL, &err);
    ASSERT_OK(weir_future_wait(late, &err));
    ck_assert_uint_eq(weir_future_winner(late), 0);
    waiters_free(&three);
}
END_TEST

START_TEST(a_groups_cancel_and_timeout_leave_its_members_running) {
    waiters three = waiters_new();
    WEIR_AUTO weir_future *all = weir_future_all(rt, three.futures, 3, NULL, &err);
    WEIR_AUTO weir_future *any =
        weir_future_any(rt, three.futures, 3, WEIR_SUBMIT_OPTIONS(.timeout_ms = 2), &err);
    ck_assert(weir_future_cancel(all));
    ASSERT_STATUS(weir_future_wait(all, &err), WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_STATUS(weir_future_wait(any, &err), WEIR_ERR_TIMEOUT, "2 ms");
    ck_assert_uint_eq(weir_future_winner(any), SIZE_MAX);
    for (int i = 0; i < 3; i++) {
        settle(&three, i, NULL);
        ASSERT_OK(weir_future_status(three.futures[i], &err));
    }
    waiters_free(&three);
}
END_TEST

START_TEST(a_wrong_group_is_refused) {
    WEIR_AUTO weir_runtime *other = weir_runtime_new(loop, ctx, NULL, &err);
    WEIR_AUTO weir_future *future = submit(weir_op_empty(), NULL);
    outcome seen = {0};
    const weir_submit_options *options = WEIR_SUBMIT_OPTIONS(NOTING(&seen));
    ASSERT_NULL(weir_future_any(rt, &future, 0, options, &err), WEIR_ERR_INVALID, "at least one");
    ASSERT_NULL(weir_future_all(rt, (weir_future *[]){future, NULL}, 2, options, &err), WEIR_ERR_INVALID,
                "NULL");
    ASSERT_NULL(weir_future_all(other, &future, 1, options, &err), WEIR_ERR_INVALID, "runtime");
    drain();
    ck_assert_int_eq(seen.destroyed, 3);
    ck_assert_int_eq(seen.calls, 0);
}
END_TEST

START_TEST(null_handles_are_errors) {
    outcome seen = {0};
    ASSERT_NULL(weir_submit(NULL, weir_op_empty(), WEIR_SUBMIT_OPTIONS(NOTING(&seen)), &err),
                WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_sender_submit(NULL, weir_op_empty(), WEIR_SUBMIT_OPTIONS(NOTING(&seen)), &err),
                  WEIR_ERR_INVALID, "NULL");
    ck_assert_int_eq(seen.destroyed, 2);
    ASSERT_STATUS(weir_sync(NULL, weir_op_empty(), &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_future_status(NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_future_wait(NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_runtime_close(NULL, WEIR_CLOSE_DRAIN, NULL, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_NULL(weir_future_all(NULL, NULL, 0, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_NULL(weir_sender_new(NULL, &err), WEIR_ERR_INVALID, "NULL");
    ck_assert(!weir_future_cancel(NULL));
    ck_assert_uint_eq(weir_future_winner(NULL), SIZE_MAX);
    ck_assert_ptr_null(weir_runtime_context(NULL));
    ck_assert_int_eq(weir_runtime_fd(NULL), -1);
    ck_assert_int_eq(weir_runtime_dispatch(NULL), -1);
    ck_assert_uint_eq(weir_runtime_counter(NULL, WEIR_RUNTIME_SUBMITTED), 0);
}
END_TEST

START_TEST(a_future_with_a_timeout_is_refused_or_calls_back_whichever_allocation_fails) {
    if (on_gpu() && skip("each attempt needs a new runtime, which is slow on a GPU")) return;
    bool combined = _i, unspent = false;
    for (uint64_t nth = 1; !unspent; nth++) {
        remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 1, .staging_bytes = 3 * MIB));
        WEIR_AUTO weir_buffer *turns = new_u32(1, 2), *x = new_u32(1, 0);
        WEIR_AUTO weir_future *first = submit(add(x, 1), NULL);
        outcome seen = {0};
        const weir_submit_options *options = WEIR_SUBMIT_OPTIONS(NOTING(&seen), .timeout_ms = 60000);
        weir_testing_fail_allocation(nth);
        WEIR_AUTO weir_future *future =
            combined ? weir_future_all(rt, &first, 1, options, &err)
                     : weir_submit(rt, weir_op_repeat(turns, add(x, 1)), options, &err);
        unspent = weir_testing_fail_allocation(0);
        drain();
        ck_assert_int_eq(seen.destroyed, 1);
        ck_assert_int_eq(seen.calls, future != NULL);
        if (!future) ASSERT_ERROR(err, WEIR_ERR_NO_MEMORY, "memory");
        if (seen.error.status) {
            ASSERT_ERROR(seen.error, WEIR_ERR_NO_MEMORY, "memory");
            ck_assert(!unspent);
        } else {
            ASSERT_ALL(x, future && !combined ? 3 : 1);
        }
    }
}
END_TEST

void add_future_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "future");
    tcase_add_test(tests, the_status_is_pending_until_the_end);
    tcase_add_test(tests, a_wait_runs_the_runtimes_callbacks_and_no_others);
    tcase_add_test(tests, a_wait_reports_a_timeout);
    tcase_add_test(tests, a_callback_cannot_block_on_pending_work);
    tcase_add_test(tests, all_completes_with_the_last);
    tcase_add_test(tests, all_reports_the_first_failure_in_the_array);
    tcase_add_test(tests, all_of_none_completes_on_the_loop);
    tcase_add_loop_test(tests, any_completes_as_the_first_does, 0, 2);
    tcase_add_test(tests, a_groups_cancel_and_timeout_leave_its_members_running);
    tcase_add_test(tests, a_wrong_group_is_refused);
    tcase_add_test(tests, null_handles_are_errors);
    tcase_add_loop_test(tests, a_future_with_a_timeout_is_refused_or_calls_back_whichever_allocation_fails, 0,
                        2);
}
