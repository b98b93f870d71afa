/* weir_op_fail_if() in the cache and in templates. */
#include "codes.h"
#include "requests.h"

static weir_template *new_template(weir_device_op *largest) {
    weir_template *made = weir_template_new(rt, largest, NULL, &err);
    ck_assert_msg(made, "%s", err.message);
    return made;
}

/* Runs requests with mixed codes, `at_once` at a time, through the template unless that is NULL. */
static void run_mixed(weir_template *through, size_t count, size_t at_once) {
    checked_run *runs = calloc(count, sizeof *runs);
    for (size_t i = 0; i < count; i++) {
        runs[i].code = mixed_code(i);
        weir_device_op *op = checked_on_host(&runs[i].code, &runs[i].out);
        start(through ? weir_op_through(through, op) : op, &runs[i].seen);
        if ((i + 1) % at_once == 0) settle();
    }
    settle();
    for (size_t i = 0; i < count; i++) assert_checked(&runs[i]);
    free(runs);
}

START_TEST(the_cache_runs_good_and_bad_codes_as_graphs) {
    uint32_t code = 0, out;
    weir_device_op *op = checked_on_host(&code, &out);
    warm(op);
    uint64_t before = as_graphs();
    run_mixed(NULL, 10, 1);
    ck_assert_uint_eq(as_graphs(), before + 10);
    run_mixed(NULL, 96, 16);
    ck_assert_uint_gt(as_graphs(), before + 10);
    weir_unref(op);
}
END_TEST

/* It has the largest download that the cache takes, and three checks, whose codes are overwritten. */
static weir_device_op *several_checks(weir_buffer *code, const uint32_t values[3], uint32_t *out) {
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, MIB / sizeof *out);
    return WEIR_THEN(iota(x, 0), fill(code, values[0]), weir_op_label(check_code(code), "a"),
                     fill(code, values[1]), weir_op_label(check_code(code), "b"), fill(code, values[2]),
                     download(out, x), weir_op_label(check_code(code), "c"));
}

START_TEST(checks_never_make_a_run_eager) {
    if (_i && skip_if_checked()) return;
    WEIR_AUTO weir_buffer *code = _i ? new_pinned_u32(1, 0) : new_u32(1, 0);
    uint32_t *out = malloc(MIB);
    weir_device_op *good = several_checks(code, (uint32_t[]){0, 0, 0}, out);
    warm(good);
    uint64_t before = as_graphs();
    ASSERT_FAILS(several_checks(code, (uint32_t[]){0, 2, 1}, out), WEIR_ERR_INVALID, "b: a bad column");
    memset(out, 0, MIB);
    ASSERT_FAILS(several_checks(code, (uint32_t[]){0, 0, 1}, out), WEIR_ERR_INVALID, "c: a bad row");
    ASSERT_HOST_IOTA(out, MIB / sizeof *out, 0);
    ASSERT_RUNS(weir_ref(good));
    ck_assert_uint_eq(as_graphs(), before + 3);
    free(out);
    weir_unref(good);
}
END_TEST

START_TEST(messages_are_values) {
    WEIR_AUTO weir_buffer *code = weir_temp(WEIR_U32, 1);
    weir_device_op *good = WEIR_ALL(iota(code, 0), add(code, 0), check_code(code));
    warm(good);
    uint64_t before = as_graphs();
    ASSERT_FAILS(WEIR_ALL(iota(code, 0), add(code, 1), weir_op_fail_if(code, (const char *[]){"other"}, 1)),
                 WEIR_ERR_INVALID, "other");
    ck_assert_uint_eq(as_graphs(), before + 1);
    weir_unref(good);
}
END_TEST

START_TEST(a_template_runs_good_and_bad_codes) {
    uint32_t code = 0, out;
    WEIR_AUTO weir_template *through = new_template(checked_on_host(&code, &out));
    run_mixed(through, 64, 16);
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_LAUNCHES), 64);
}
END_TEST

START_TEST(a_template_that_runs_step_by_step_still_checks) {
    WEIR_AUTO weir_buffer *code = new_u32(1, 0);
    weir_device_op *op = WEIR_ALL(iota(code, 2), check_code(code));
    WEIR_AUTO weir_template *through = new_template(weir_ref(op));
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *future = submit_with(after(never, fill(code, 0)), NULL);
    weir_future_cancel(future); /* so that the code is invalid */
    drain();
    ASSERT_FAILS(weir_op_through(through, weir_ref(op)), WEIR_ERR_INVALID, "a bad column");
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_EAGER_RUNS), 1);
    weir_unref(op);
}
END_TEST

START_TEST(a_template_tells_a_check_from_a_copy) {
    WEIR_AUTO weir_buffer *code = new_u32(1, 0), *other = new_u32(1, 0);
    WEIR_AUTO weir_template *checks = new_template(check_code(code));
    WEIR_AUTO weir_template *copies = new_template(weir_op_copy(other, code));
    ASSERT_REFUSED(weir_op_through(checks, weir_op_copy(other, code)), WEIR_ERR_INVALID,
                   "step 1 (copy) is where the template has fail_if");
    ASSERT_REFUSED(weir_op_through(copies, check_code(code)), WEIR_ERR_INVALID,
                   "step 1 (fail_if) is where the template has copy");
}
END_TEST

START_TEST(a_cancelled_graph_leaves_no_code_behind) {
    checked_run cancelled = {0};
    weir_device_op *op = checked_on_host(&cancelled.code, &cancelled.out);
    WEIR_AUTO weir_template *through = _i ? new_template(weir_ref(op)) : NULL;
    if (!through) warm(op);
    cancelled.code = 1;
    WEIR_AUTO weir_future *future =
        submit(through ? weir_op_through(through, weir_ref(op)) : weir_ref(op), &cancelled.seen);
    ck_assert(weir_future_cancel(future));
    drain();
    ASSERT_ENDED(cancelled.seen, WEIR_ERR_CANCELLED, "cancelled");
    run_mixed(through, 4, 1);
    weir_unref(op);
}
END_TEST

void add_fail_if_tests(Suite *suite) {
    TCase *tests = add_case(suite, "fail_if");
    tcase_add_test(tests, the_cache_runs_good_and_bad_codes_as_graphs);
    tcase_add_loop_test(tests, checks_never_make_a_run_eager, 0, 2);
    tcase_add_test(tests, messages_are_values);
    tcase_add_test(tests, a_template_runs_good_and_bad_codes);
    tcase_add_test(tests, a_template_that_runs_step_by_step_still_checks);
    tcase_add_test(tests, a_template_tells_a_check_from_a_copy);
    tcase_add_loop_test(tests, a_cancelled_graph_leaves_no_code_behind, 0, 2);
}
