/* What becomes of requests. */
#include "batching.h"

#define OPTIONS(...) ((weir_batcher_options){__VA_ARGS__})
#define WITH(...) ((weir_submit_options){__VA_ARGS__})

/* Leaves a batch in flight. */
static weir_promise *occupy(request *asked) {
    weir_promise *hold = hold_batches();
    uint64_t before = batched(WEIR_BATCHER_BATCHES);
    ask(asked, 1);
    RUN_UNTIL(batched(WEIR_BATCHER_BATCHES) > before);
    return hold;
}

static void finish(void) {
    drain();
    close_batcher();
}

START_TEST(a_lone_request_is_not_delayed) {
    open_batcher(4, OPTIONS(.max_rows = 8, .max_delay_us = SIZE_MAX));
    request asked;
    ask(&asked, 1);
    ASSERT_OK(weir_future_wait(asked.future, &err));
    ASSERT_ANSWERED(asked, FIRST_WEIGHT);
    ck_assert_uint_eq(batched(WEIR_BATCHER_PADDING_ROWS), 0);
    finish();
}

START_TEST(requests_share_a_batch_and_padding_is_zero) {
    seen = new_u32(16, 1);
    open_batcher(2, OPTIONS(.buckets = (size_t[]){8, 2, 8}, .bucket_count = 3, .max_in_flight = 1));
    uint64_t submitted = counter(WEIR_RUNTIME_SUBMITTED);
    request asked[3];
    ask(&asked[0], 8);
    ask(&asked[1], 1);
    ask(&asked[2], 2);
    RUN_UNTIL(asked[2].seen.calls);
    for (size_t i = 0; i < LENGTH(asked); i++) ASSERT_ANSWERED(asked[i], FIRST_WEIGHT);
    for (uint32_t i = 0; i < 16; i++) ck_assert_uint_eq(element(seen, i), i < 6 ? asked[1].first + i : 0);
    ck_assert_uint_eq(batched(WEIR_BATCHER_BATCHES), 2);
    ck_assert_uint_eq(batched(WEIR_BATCHER_ROWS), 11);
    ck_assert_uint_eq(batched(WEIR_BATCHER_PADDING_ROWS), 5);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_SUBMITTED) - submitted, 3);
    finish();
}

START_TEST(a_busy_device_gets_only_full_batches_before_the_delay) {
    open_batcher(4, OPTIONS(.max_rows = 4, .max_delay_us = AN_HOUR_US));
    request asked[3];
    weir_promise *hold = occupy(&asked[0]);
    ask(&asked[1], 3);
    run_for(5);
    ck_assert_uint_eq(batched(WEIR_BATCHER_QUEUED), 1);
    ask(&asked[2], 1);
    RUN_UNTIL(batched(WEIR_BATCHER_BATCHES) == 2);
    let_batches_go(hold);
    finish();
    for (size_t i = 0; i < LENGTH(asked); i++) ASSERT_ANSWERED(asked[i], FIRST_WEIGHT);
}

START_TEST(the_delay_sends_a_batch_that_is_not_full) {
    open_batcher(4, OPTIONS(.max_rows = 4, .max_delay_us = _i ? 5000 : 300));
    request asked[2];
    weir_promise *hold = occupy(&asked[0]);
    ask(&asked[1], 1);
    RUN_UNTIL(batched(WEIR_BATCHER_BATCHES) == 2);
    let_batches_go(hold);
    finish();
    ASSERT_ANSWERED(asked[1], FIRST_WEIGHT);
}

START_TEST(a_full_queue_refuses_and_a_cancel_makes_room) {
    open_batcher(4, OPTIONS(.max_rows = 4, .max_queued = 2));
    request asked[3];
    ask(&asked[0], 1);
    ask(&asked[1], 1);
    ck_assert(!try_ask(&asked[2], 1, WITH(0)));
    ASSERT_ERROR(err, WEIR_ERR_LIMIT, "limit of 2 requests");
    ck_assert(weir_future_cancel(asked[0].future));
    ask(&asked[2], 1);
    drain();
    ck_assert_uint_eq(batched(WEIR_BATCHER_ROWS), 2);
    ASSERT_ENDED(asked[0].seen, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_ANSWERED(asked[1], FIRST_WEIGHT);
    ASSERT_ANSWERED(asked[2], FIRST_WEIGHT);
    finish();
}

START_TEST(requests_leave_a_batch_in_flight_without_waiting_for_it) {
    open_batcher(4, OPTIONS(.max_rows = 4));
    weir_promise *hold = hold_batches();
    request asked[3];
    ask(&asked[0], 1);
    ask(&asked[1], 2);
    ck_assert(try_ask(&asked[2], 1, WITH(.timeout_ms = 5)));
    RUN_UNTIL(batched(WEIR_BATCHER_BATCHES));
    ck_assert(weir_future_cancel(asked[0].future));
    RUN_UNTIL(asked[0].seen.calls && asked[2].seen.calls);
    let_batches_go(hold);
    finish();
    ASSERT_ENDED(asked[0].seen, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_ANSWERED(asked[1], FIRST_WEIGHT);
    ASSERT_ENDED(asked[2].seen, WEIR_ERR_TIMEOUT, "5 ms");
}

START_TEST(high_priority_goes_first) {
    open_batcher(4, OPTIONS(.max_rows = 1, .max_in_flight = 1));
    request normal, high;
    ask(&normal, 1);
    ck_assert(try_ask(&high, 1, WITH(.priority = WEIR_PRIORITY_HIGH)));
    finish();
    ck_assert_int_lt(high.seen.order, normal.seen.order);
}

/* No memory copies this much in the quarter of a millisecond that a turn allows. */
#define LARGE_ROW (16 * MIB)

static weir_device_op *build_echo(void *data, size_t rows) {
    (void)data;
    WEIR_AUTO weir_buffer *x = weir_slot("x", WEIR_U8, rows * LARGE_ROW),
                          *y = weir_slot("y", WEIR_U8, rows * LARGE_ROW);
    return weir_op_copy(y, x);
}

START_TEST(a_large_row_takes_several_turns_and_can_be_cancelled_halfway) {
    open_batcher(LARGE_ROW / sizeof(uint32_t),
                 OPTIONS(.build = build_echo, .max_rows = 1, .max_in_flight = 1));
    uint8_t *x[3], *y[3];
    outcome ended[3] = {0};
    weir_future *futures[3];
    for (int i = 0; i < 3; i++) {
        x[i] = memset(malloc(LARGE_ROW), i + 1, LARGE_ROW);
        y[i] = calloc(LARGE_ROW, 1);
        futures[i] = weir_batcher_submit(batcher, 1, (const void *[]){x[i]}, (void *[]){y[i]},
                                         WEIR_SUBMIT_OPTIONS(NOTING(&ended[i])), &err);
    }
    RUN_UNTIL(batched(WEIR_BATCHER_QUEUED) == 2);
    ck_assert_uint_eq(batched(WEIR_BATCHER_BATCHES), 0);
    ck_assert(weir_future_cancel(futures[0]));
    RUN_UNTIL(y[1][0]);
    ck_assert(weir_future_cancel(futures[1]));
    finish();
    ck_assert_uint_eq(y[0][0], 0);
    ck_assert_uint_eq(y[1][LARGE_ROW - 1], 0);
    ck_assert(memcmp(x[2], y[2], LARGE_ROW) == 0);
    for (int i = 0; i < 3; i++) {
        ASSERT_ENDED(ended[i], i < 2 ? WEIR_ERR_CANCELLED : WEIR_OK, "");
        weir_unref(futures[i]);
        free(x[i]);
        free(y[i]);
    }
}

static void bind_weights(size_t count, uint32_t value) {
    WEIR_AUTO weir_buffer *fresh = new_u32(count, value);
    ASSERT_OK(weir_batcher_bind(batcher, (weir_binding[]){weir_bind_buffer("w", fresh)}, 1, &err));
}

/* Batches on the new weights wait for `hold`. Otherwise one could end in the turn that starts it. */
static void bind_held_weights(size_t count, uint32_t value, weir_promise *hold) {
    WEIR_AUTO weir_buffer *fresh = new_u32(count, 0);
    start(after(hold, fill(fresh, value)), NULL);
    ASSERT_OK(weir_batcher_bind(batcher, (weir_binding[]){weir_bind_buffer("w", fresh)}, 1, &err));
}

START_TEST(weights_change_between_batches_and_old_ones_are_released) {
    open_batcher(1024, OPTIONS(.max_rows = 2));
    size_t in_use = device_in_use();
    request asked[4];
    weir_promise *hold = occupy(&asked[0]);
    bind_held_weights(2048, 100, hold);
    ask(&asked[1], 1);
    RUN_UNTIL(batched(WEIR_BATCHER_BATCHES) == 2);
    bind_weights(2048, 200);
    ask(&asked[2], 2);
    ck_assert_uint_eq(batched(WEIR_BATCHER_STALE_BATCHES), 2);
    ck_assert_uint_eq(batched(WEIR_BATCHER_ENDED_BATCHES), 0);
    let_batches_go(hold);
    drain();
    ck_assert_uint_eq(batched(WEIR_BATCHER_STALE_BATCHES), 0);
    ck_assert_uint_eq(batched(WEIR_BATCHER_ENDED_BATCHES), 3);
    ck_assert_uint_eq(device_in_use(), in_use + 2048 * sizeof(uint32_t));
    ASSERT_OK(weir_batcher_bind(batcher, NULL, 0, &err));
    ck_assert_uint_eq(device_in_use(), in_use);
    ask(&asked[3], 1);
    finish();
    const uint32_t expected[] = {FIRST_WEIGHT, 100, 200, FIRST_WEIGHT};
    for (size_t i = 0; i < LENGTH(asked); i++) ASSERT_ANSWERED(asked[i], expected[i]);
}

START_TEST(a_bad_binding_changes_nothing) {
    open_batcher(4, OPTIONS(.max_rows = 2));
    bind_weights(8, 100);
    uint32_t plain[8] = {0};
    WEIR_AUTO weir_buffer *small = new_u32(4, 1), *temp = weir_temp(WEIR_U32, 8);
    const struct {
        weir_binding bindings[2];
        const char *text;
    } cases[] = {{{weir_bind_buffer("w", small)}, "u32[4]"},
                 {{weir_bind_buffer("v", weights)}, "'v'"},
                 {{weir_bind_buffer("x", small)}, "requests' rows"},
                 {{weir_bind_buffer("w", temp)}, "device or pinned"},
                 {{weir_bind_host("w", plain, sizeof plain)}, "device or pinned"}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_STATUS(weir_batcher_bind(batcher, cases[i].bindings, WEIR_UNTIL_END, &err), WEIR_ERR_INVALID,
                      cases[i].text);
    request asked;
    ask(&asked, 2);
    finish();
    ASSERT_ANSWERED(asked, 100);
}

START_TEST(bad_requests_are_refused) {
    request asked;
    make_weights(4, 2);
    ck_assert(!try_ask(&asked, 1, WITH(0)));
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "the batcher is NULL");
    batcher = try_batcher(OPTIONS(.max_rows = 2));
    for (size_t rows = 0; rows <= 3; rows += 3) {
        ck_assert(!try_ask(&asked, rows, WITH(0)));
        ASSERT_ERROR(err, WEIR_ERR_INVALID, "from 1 to 2");
    }
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    ck_assert(!try_ask(&asked, 1, WITH(.stream = stream)));
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "stream");
    ASSERT_NULL(weir_batcher_submit(batcher, 1, NULL, NULL, NULL, &err), WEIR_ERR_INVALID, "input 'x'");
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PENDING), 0);
    finish();
}

START_TEST(batches_run_when_requests_fill_the_runtime) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.max_pending = 2));
    open_batcher(4, OPTIONS(.max_rows = 1));
    request asked[3];
    ask(&asked[0], 1);
    ask(&asked[1], 1);
    ck_assert(!try_ask(&asked[2], 1, WITH(0)));
    ASSERT_ERROR(err, WEIR_ERR_LIMIT, "2 pending");
    finish();
    ASSERT_ANSWERED(asked[1], FIRST_WEIGHT);
}

static void set_true(void *flag) {
    *(bool *)flag = true;
}

START_TEST(a_close_finishes_or_cancels_what_is_queued) {
    open_batcher(4, OPTIONS(.max_rows = 2, .max_in_flight = 1));
    request asked[5], late;
    weir_promise *hold = occupy(&asked[0]);
    for (size_t i = 1; i < LENGTH(asked); i++) ask(&asked[i], 1);
    bool closed = false;
    ASSERT_OK(weir_runtime_close(rt, (weir_close_mode)_i, set_true, &closed, &err));
    ck_assert(!try_ask(&late, 1, WITH(0)));
    ASSERT_ERROR(err, WEIR_ERR_CLOSED, "closed");
    let_batches_go(hold);
    RUN_UNTIL(closed);
    for (size_t i = 0; i < LENGTH(asked); i++)
        ASSERT_ENDED(asked[i].seen, _i == WEIR_CLOSE_CANCEL ? WEIR_ERR_CANCELLED : WEIR_OK, "");
    close_batcher();
}

static void release_everything(request *asked) {
    (void)asked;
    close_batcher();
    weir_unref(rt);
    rt = NULL;
}

START_TEST(pending_requests_outlive_every_release) {
    open_batcher(4, OPTIONS(.max_rows = 2, .max_in_flight = 1));
    request asked[6];
    for (size_t i = 0; i < LENGTH(asked); i++) ask(&asked[i], 1);
    if (_i)
        asked[_i == 1 ? 0 : LENGTH(asked) - 1].then = release_everything;
    else
        release_everything(NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < LENGTH(asked); i++) ASSERT_ANSWERED(asked[i], FIRST_WEIGHT);
}

int main(void) {
    Suite *suite = suite_create("batcher");
    TCase *tests = add_steady_case(suite, "requests");
    tcase_add_test(tests, a_lone_request_is_not_delayed);
    tcase_add_test(tests, requests_share_a_batch_and_padding_is_zero);
    tcase_add_test(tests, a_busy_device_gets_only_full_batches_before_the_delay);
    tcase_add_loop_test(tests, the_delay_sends_a_batch_that_is_not_full, 0, 2);
    tcase_add_test(tests, a_full_queue_refuses_and_a_cancel_makes_room);
    tcase_add_test(tests, requests_leave_a_batch_in_flight_without_waiting_for_it);
    tcase_add_test(tests, high_priority_goes_first);
    tcase_add_test(tests, a_large_row_takes_several_turns_and_can_be_cancelled_halfway);
    tcase_add_test(tests, weights_change_between_batches_and_old_ones_are_released);
    tcase_add_test(tests, a_bad_binding_changes_nothing);
    tcase_add_test(tests, bad_requests_are_refused);
    tcase_add_test(tests, batches_run_when_requests_fill_the_runtime);
    tcase_add_loop_test(tests, a_close_finishes_or_cancels_what_is_queued, 0, 2);
    tcase_add_loop_test(tests, pending_requests_outlive_every_release, 0, 3);
    add_set_up_tests(suite);
    add_shape_tests(suite);
    add_warm_up_tests(suite);
    add_fail_if_tests(suite);
    add_large_tests(suite);
    add_property_tests(suite);
    return run_suite(suite, false);
}
