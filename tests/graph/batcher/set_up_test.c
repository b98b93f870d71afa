/* Which options and ops make a batcher, and what failures of memory, the driver and the device do to one. */
#include "batching.h"

typedef enum { BY_KERNELS, HALF_AN_OUTPUT, WRITTEN_INPUT, LIBRARY, TRAPS } shape;

static int captures;

static weir_status count_capture(void *data, struct CUstream_st *stream, void *const *addresses,
                                 weir_error *error) {
    (void)data, (void)stream, (void)addresses, (void)error;
    captures++;
    return WEIR_OK;
}

static weir_device_op *build_shape(void *data, size_t rows) {
    WEIR_AUTO weir_buffer *x = weir_slot("x", WEIR_U32, rows * 4), *y = weir_slot("y", WEIR_U32, rows * 4);
    WEIR_AUTO weir_buffer *x_part = view(x, 0, 2), *y_part = view(y, 0, 2);
    switch (*(shape *)data) {
    case BY_KERNELS: return WEIR_ALL(fill(y, 9), mix(y, x));
    case HALF_AN_OUTPUT: return weir_op_copy(y_part, x_part);
    case WRITTEN_INPUT: return WEIR_ALL(add(x, 1), weir_op_copy(y, x));
    case LIBRARY: return WEIR_THEN(weir_op_copy(y, x), weir_op_on_stream(count_capture, NULL));
    default: return WEIR_THEN(weir_op_launch_named(mod, "trap", ONE_THREAD, NULL, 0), weir_op_copy(y, x));
    }
}

#define SHAPED(which)                        \
    .build = build_shape, .data = &(shape) { \
        which                                \
    }

START_TEST(kernels_may_use_the_slots) {
    open_batcher(4, (weir_batcher_options){SHAPED(BY_KERNELS), .max_rows = 3});
    request asked;
    ask(&asked, 3);
    drain();
    ASSERT_ANSWERED(asked, 9);
    close_batcher();
}

START_TEST(a_library_gets_one_batch_at_a_time_by_default) {
    captures = 0;
    open_batcher(4, (weir_batcher_options){SHAPED(LIBRARY), .max_rows = 1, .max_in_flight = _i ? 3 : 0});
    ck_assert_int_eq(captures, _i ? 3 : 1);
    close_batcher();
}

static weir_device_op *build_crossing(void *data, size_t rows) {
    (void)data;
    WEIR_AUTO weir_buffer *a = weir_slot("a", WEIR_U8, rows * 3), *b = weir_slot("b", WEIR_F64, rows);
    WEIR_AUTO weir_buffer *c = weir_slot("c", WEIR_F64, rows), *d = weir_slot("d", WEIR_U8, rows * 3);
    return WEIR_ALL(weir_op_copy(c, b), weir_op_copy(d, a));
}

START_TEST(each_slot_has_its_own_type_and_row) {
    WEIR_AUTO weir_batcher *crossing = weir_batcher_new(
        rt,
        WEIR_BATCHER_OPTIONS(.build = build_crossing, .inputs = (weir_batch_slot[]){{"a", 3}, {"b", 8}},
                             .outputs = (weir_batch_slot[]){{"c", 8}, {"d", 3}}, .input_count = 2,
                             .output_count = 2, .max_rows = 4),
        &err);
    ck_assert_msg(crossing, "%s", err.message);
    const char a[] = "abcdefghi";
    char d[sizeof a] = "";
    double b[] = {1, 2, 3}, c[3] = {0};
    for (size_t i = 0; i < 2; i++)
        weir_unref(weir_batcher_submit(crossing, i + 1, (const void *[]){a + 3 * i, b + i},
                                       (void *[]){c + i, d + 3 * i}, NULL, &err));
    drain();
    ck_assert_str_eq(d, a);
    for (size_t i = 0; i < LENGTH(b); i++) ck_assert_double_eq(c[i], b[i]);
}

START_TEST(bad_options_and_ops_are_refused) {
    make_weights(4, 2);
    const struct {
        weir_batcher_options options;
        weir_status status;
        const char *text;
    } cases[] = {
        {{0}, WEIR_ERR_INVALID, "either max_rows or buckets"},
        {{.max_rows = 2, .buckets = (size_t[]){2}, .bucket_count = 1}, WEIR_ERR_INVALID, "not both"},
        {{.buckets = (size_t[]){2, 0}, .bucket_count = 2}, WEIR_ERR_INVALID, "bucket 1 has no rows"},
        {{.max_rows = SIZE_MAX}, WEIR_ERR_LIMIT, "rows are past"},
        {{.max_rows = 2, .max_in_flight = 33}, WEIR_ERR_LIMIT, "limit of 32"},
        {{.max_rows = 2, .inputs = &(weir_batch_slot){"z", 16}}, WEIR_ERR_INVALID, "no slot 'z'"},
        {{.max_rows = 2, .inputs = &(weir_batch_slot){"y", 16}}, WEIR_ERR_INVALID, "'y' stands twice"},
        {{.max_rows = 2, .inputs = &(weir_batch_slot){"x", 12}}, WEIR_ERR_INVALID, "a row has 12"},
        {{.max_rows = 2, .inputs = &(weir_batch_slot){"x", SIZE_MAX}}, WEIR_ERR_LIMIT, "rows of 'x'"},
        {{.max_rows = 2, SHAPED(HALF_AN_OUTPUT)}, WEIR_ERR_INVALID, "all of its output 'y'"},
        {{.max_rows = 2, SHAPED(WRITTEN_INPUT)}, WEIR_ERR_INVALID, "writes its input 'x'"}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_NULL(try_batcher(cases[i].options), cases[i].status, cases[i].text);
    ASSERT_NULL(weir_batcher_new(rt, NULL, &err), WEIR_ERR_INVALID, "a function");
    ASSERT_NULL(weir_batcher_new(rt, WEIR_BATCHER_OPTIONS(SHAPED(BY_KERNELS), .max_rows = 2), &err),
                WEIR_ERR_INVALID, "needs an input or an output");
    close_batcher();
}

/* Whatever fails, each accepted request calls back once, and the batcher serves the next. */
START_TEST(any_allocation_or_driver_call_may_fail) {
    if (_i && on_gpu() && skip("only the CPU device can fail a driver call")) return;
    bool (*fail_nth)(uint64_t) = _i ? weir_testing_fail_driver_call : weir_testing_fail_allocation;
    make_weights(4, 2);
    bool done = false;
    for (uint64_t nth = 1; !done; nth++) {
        request asked[2], next;
        bool accepted[2] = {0};
        fail_nth(nth);
        batcher = try_batcher((weir_batcher_options){.max_rows = 2, .max_in_flight = 1});
        if (batcher) weir_batcher_bind(batcher, (weir_binding[]){weir_bind_buffer("w", weights)}, 1, &err);
        for (size_t i = 0; batcher && i < 2; i++)
            accepted[i] = try_ask(&asked[i], i + 1, (weir_submit_options){.timeout_ms = 60000});
        while (counter(WEIR_RUNTIME_PENDING)) uv_run(loop, UV_RUN_ONCE);
        done = fail_nth(0);
        ck_assert_msg(batcher || err.status, "failure %llu has no cause", (unsigned long long)nth);
        ck_assert_msg(_i || !err.status || err.status == WEIR_ERR_NO_MEMORY, "%s", err.message);
        err = (weir_error){0};
        for (size_t i = 0; i < 2; i++) ck_assert(!accepted[i] || asked[i].seen.calls == 1);
        if (!batcher) continue;
        ask(&next, 2);
        drain();
        ASSERT_ANSWERED(next, FIRST_WEIGHT);
        weir_unref(batcher);
        batcher = NULL;
    }
    close_batcher();
}

START_TEST(a_fault_fails_every_request) {
    if (on_gpu() && skip("a fault would end the tests that share this process")) return;
    open_batcher(4, (weir_batcher_options){SHAPED(TRAPS), .max_rows = 1, .max_in_flight = 2});
    request asked[5], late;
    for (size_t i = 0; i < LENGTH(asked); i++) ask(&asked[i], 1);
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < LENGTH(asked); i++) ASSERT_ENDED(asked[i].seen, WEIR_ERR_FAULT, "");
    ck_assert(!try_ask(&late, 1, (weir_submit_options){0}));
    ASSERT_ERROR(err, WEIR_ERR_FAULT, "");
    close_batcher();
}

void add_set_up_tests(Suite *suite) {
    TCase *tests = add_case(suite, "set-up");
    tcase_add_test(tests, kernels_may_use_the_slots);
    tcase_add_loop_test(tests, a_library_gets_one_batch_at_a_time_by_default, 0, 2);
    tcase_add_test(tests, each_slot_has_its_own_type_and_row);
    tcase_add_test(tests, bad_options_and_ops_are_refused);
    tcase_add_loop_test(tests, any_allocation_or_driver_call_may_fail, 0, 2);
    tcase_add_test(tests, a_fault_fails_every_request);
}
