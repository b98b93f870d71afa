/* weir_op_fail_if(), eagerly and frozen. The cache, the batcher and drawings have their own tests of it. */
#include "codes.h"
#include "modes.h"

static weir_device_op *request_on_slots(void) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, 1), *out = weir_slot("out", WEIR_U32, 1);
    return checked_request(in, out);
}

static weir_device_op *bind_run(weir_device_op *op, checked_run *run) {
    return WEIR_BIND(weir_ref(op), weir_bind_host_const("in", &run->code, sizeof run->code),
                     weir_bind_host("out", &run->out, sizeof run->out));
}

/* Checks a temp that holds this code. */
static weir_device_op *check_of(uint32_t value, const char *label) {
    WEIR_AUTO weir_buffer *code = weir_temp(WEIR_U32, 1);
    return WEIR_ALL(fill(code, value), weir_op_label(check_code(code), label));
}

START_TEST(each_run_has_the_outcome_of_its_own_code) {
    weir_device_op *op = in_mode(_i, request_on_slots());
    ASSERT_OK(weir_op_check(ctx, op, &err));
    for (size_t i = 0; i < 10; i++) {
        checked_run run = {.code = mixed_code(i)};
        start(bind_run(op, &run), &run.seen);
        drain();
        assert_checked(&run);
    }
    ck_assert_uint_eq(counter(WEIR_RUNTIME_FAILED), 3);
    weir_unref(op);
}
END_TEST

START_TEST(runs_in_flight_keep_their_codes_apart) {
    enum { INSTANCES = 4 };
    WEIR_AUTO weir_graph *graph = freeze_with(
        request_on_slots(), WEIR_GRAPH_OPTIONS(.instances = INSTANCES, .max_instances = INSTANCES));
    weir_device_op *op = _i ? weir_op_replay(graph) : request_on_slots();
    checked_run runs[200] = {0}; /* more than there are blocks of staging */
    for (size_t i = 0; i < LENGTH(runs); i++) {
        runs[i].code = mixed_code(i);
        start(bind_run(op, &runs[i]), &runs[i].seen);
    }
    drain();
    for (size_t i = 0; i < LENGTH(runs); i++) assert_checked(&runs[i]);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REBUILDS), 0);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_PATCHES), 0);
    weir_unref(op);
}
END_TEST

START_TEST(the_code_is_read_in_program_order_from_any_memory) {
    WEIR_AUTO weir_buffer *slot = weir_slot("code", WEIR_U32, 1), *temp = weir_temp(WEIR_U32, 1);
    WEIR_AUTO weir_buffer *device = new_u32(3, 0), *last = view(device, 2, 1), *pinned = new_pinned_u32(1, 0);
    weir_device_op *op = in_mode(_i, check_code(slot));
    weir_buffer *codes[] = {last, pinned, temp};
    for (size_t i = 0; i < LENGTH(codes); i++) {
        weir_buffer *code = codes[i];
        weir_device_op *bound = WEIR_BIND(weir_ref(op), weir_bind_buffer("code", code));
        ASSERT_FAILS(WEIR_ALL(fill(code, 2), weir_ref(bound), fill(code, 0)), WEIR_ERR_INVALID,
                     "a bad column");
        ASSERT_RUNS(WEIR_ALL(fill(code, 0), weir_ref(bound), fill(code, 1)));
        ASSERT_FAILS(in_mode(_i, WEIR_ALL(fill(code, 1), check_code(code), fill(code, 0))), WEIR_ERR_INVALID,
                     "a bad row");
        weir_unref(bound);
    }
    weir_unref(op);
}
END_TEST

START_TEST(later_steps_run_and_their_outputs_are_valid) {
    WEIR_AUTO weir_buffer *x = new_u32(4, 1);
    int calls = 0;
    /* The function waits for the check to retire, and the last step for the function. */
    weir_device_op *failing = in_mode(_i, WEIR_THEN(check_of(1, "first"), add(x, 1)));
    ASSERT_FAILS(WEIR_THEN(failing, count_call(&calls), add(x, 1)), WEIR_ERR_INVALID, "first: a bad row");
    ck_assert_int_eq(calls, 1);
    ASSERT_RUNS(add(x, 1));
    ASSERT_ALL(x, 4);
}
END_TEST

START_TEST(the_first_in_program_order_wins) {
    ASSERT_FAILS(in_mode(_i, WEIR_ALL(check_of(0, "a"), check_of(2, "b"), check_of(1, "c"))),
                 WEIR_ERR_INVALID, "b: a bad column");

    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    int calls = 0;
    outcome seen = {0};
    weir_device_op *early = in_mode(_i, check_of(1, "early")), *late = in_mode(_i, check_of(2, "late"));
    start(WEIR_ALL(after(go, early), WEIR_THEN(late, count_call(&calls))), &seen);
    RUN_UNTIL(calls);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_INVALID, "early: a bad row");
}
END_TEST

START_TEST(labels_nest_and_messages_are_copied) {
    WEIR_AUTO weir_buffer *code = new_u32(1, 1);
    char text[] = "100%s wrong";
    weir_device_op *check = weir_op_fail_if(code, (const char *[]){text}, 1);
    memset(text, 0, sizeof text);
    weir_device_op *op = weir_op_label(in_mode(_i, weir_op_label(check, "inner")), "outer");
    ck_assert_int_eq(weir_sync(rt, op, &err), WEIR_ERR_INVALID);
    ck_assert_str_eq(err.message, "outer/inner: 100%s wrong");
    err = (weir_error){0};
    ASSERT_FAILS(weir_op_label(in_mode(_i, check_code(code)), "outer"), WEIR_ERR_INVALID, "outer: a bad row");
    ASSERT_FAILS(in_mode(_i, WEIR_ALL(fill(code, UINT32_MAX), weir_op_fail_if(code, NULL, 0))),
                 WEIR_ERR_INVALID, "the code is 4294967295");
}
END_TEST

static weir_device_op *return_op(void *op, void *const *memory) {
    (void)memory;
    return op;
}

START_TEST(a_check_in_an_and_then_fails_the_submission) {
    weir_device_op *next = in_mode(_i, check_of(1, "next"));
    weir_device_op *op = weir_op_and_then(weir_op_empty(), return_op, WEIR_FUNCTION_OPTIONS(.data = next));
    ASSERT_FAILS(weir_op_label(WEIR_ALL(op, check_of(2, "last")), "all"), WEIR_ERR_INVALID,
                 "all/next: a bad row");
}
END_TEST

START_TEST(a_chain_stays_a_chain_with_one_more_node) {
    WEIR_AUTO weir_buffer *code = new_u32(1, 0), *x = new_u32(4, 0), *out = new_pinned_u32(4, 0);
    weir_device_op *work = WEIR_THEN(add(code, 1), add(x, 1)), *copy = weir_op_copy(out, x);
    WEIR_AUTO weir_graph *plain = freeze(WEIR_THEN(weir_ref(work), weir_ref(copy)));
    WEIR_AUTO weir_graph *checked = freeze(_i ? WEIR_THEN(weir_ref(work), weir_ref(copy), check_code(code))
                                              : WEIR_THEN(weir_ref(work), check_code(code), weir_ref(copy)));
    uint64_t nodes = weir_graph_counter(checked, WEIR_GRAPH_NODES);
    ck_assert_uint_eq(nodes, weir_graph_counter(plain, WEIR_GRAPH_NODES) + 1);
    ck_assert_uint_eq(weir_graph_counter(checked, WEIR_GRAPH_EDGES), nodes - 1);
    ASSERT_FAILS(weir_op_replay(checked), WEIR_ERR_INVALID, "a bad row");
    weir_unref(work);
    weir_unref(copy);
}
END_TEST

START_TEST(a_cancel_in_flight_leaves_no_code_behind) {
    if (skip_if_checked()) return;
    weir_device_op *op = in_mode(_i, request_on_slots());
    checked_run cancelled = {.code = 1}, next = {.code = 0};
    gate held = gate_new();
    WEIR_AUTO weir_future *future = submit(gated(held, bind_run(op, &cancelled)), &cancelled.seen);
    RUN_UNTIL(gate_entered(held));
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(cancelled.seen.calls);
    gate_open(held);
    drain();
    gate_free(held);
    ASSERT_ENDED(cancelled.seen, WEIR_ERR_CANCELLED, "cancelled");
    start(bind_run(op, &next), &next.seen);
    drain();
    assert_checked(&next);
    weir_unref(op);
}
END_TEST

START_TEST(a_run_can_be_cancelled_after_its_check_has_failed) {
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    int calls = 0;
    outcome seen = {0};
    WEIR_AUTO weir_future *future = submit(
        WEIR_THEN(in_mode(_i, check_of(1, "check")), count_call(&calls), weir_op_wait_promise(never)), &seen);
    RUN_UNTIL(calls);
    ck_assert(weir_future_cancel(future));
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
}
END_TEST

START_TEST(a_body_refuses_it) {
    WEIR_AUTO weir_buffer *code = new_u32(1, 0);
    weir_device_op *op = weir_op_if(code, in_mode(_i, check_code(code)));
    ASSERT_STATUS(weir_op_check(ctx, op, &err), WEIR_ERR_UNSUPPORTED, "in the body of control flow");
    ASSERT_REFUSED_BOTH_WAYS(weir_ref(op), WEIR_ERR_UNSUPPORTED, "in the body of control flow");
    weir_unref(op);
}
END_TEST

START_TEST(wrong_arguments_are_refused) {
    uint32_t value = 0;
    WEIR_AUTO weir_buffer *code = weir_temp(WEIR_U32, 1), *slot = weir_slot("code", WEIR_U32, 1);
    WEIR_AUTO weir_buffer *pair = weir_temp(WEIR_U32, 2), *real = weir_temp(WEIR_F32, 1);
    WEIR_AUTO weir_buffer *host = weir_host(WEIR_U32, &value, 1);
    ASSERT_REFUSED_BOTH_WAYS(check_code(NULL), WEIR_ERR_INVALID, "fail_if: the code is NULL");
    ASSERT_REFUSED_BOTH_WAYS(check_code(pair), WEIR_ERR_INVALID, "the code is u32[2], expected one u32");
    ASSERT_REFUSED_BOTH_WAYS(check_code(real), WEIR_ERR_INVALID, "the code is f32[1], expected one u32");
    ASSERT_REFUSED_BOTH_WAYS(check_code(host), WEIR_ERR_INVALID, "is host memory");
    ASSERT_REFUSED_BOTH_WAYS(check_code(code), WEIR_ERR_INVALID, "temp");
    ASSERT_REFUSED_BOTH_WAYS(weir_op_fail_if(code, NULL, 1), WEIR_ERR_INVALID, "messages is NULL");
    ASSERT_REFUSED_BOTH_WAYS(weir_op_fail_if(code, (const char *[]){"a", NULL}, 2), WEIR_ERR_INVALID,
                             "messages[1] is NULL");
    for (int mode = EAGER; mode <= FROZEN; mode++)
        ASSERT_REFUSED(
            WEIR_BIND(in_mode(mode, check_code(slot)), weir_bind_host("code", &value, sizeof value)),
            WEIR_ERR_INVALID, "is host memory");
}
END_TEST

START_TEST(a_failed_allocation_never_hides_a_bad_code) {
    WEIR_AUTO weir_buffer *code = new_u32(1, 1);
    for (uint64_t nth = 1;; nth++) {
        weir_error error = {0};
        weir_testing_fail_allocation(nth);
        weir_device_op *op = check_code(code);
        WEIR_AUTO weir_graph *graph = _i ? weir_graph_freeze(rt, op, NULL, &error) : NULL;
        if (!error.status) weir_sync(rt, graph ? weir_op_replay(graph) : op, &error);
        bool none_failed = weir_testing_fail_allocation(0);
        if (error.status != WEIR_ERR_NO_MEMORY || none_failed)
            ASSERT_ERROR(error, WEIR_ERR_INVALID, "a bad row");
        drain();
        if (none_failed) break;
    }
}
END_TEST

void add_fail_if_tests(Suite *suite) {
    TCase *tests = add_case(suite, "fail_if");
    tcase_add_loop_test(tests, each_run_has_the_outcome_of_its_own_code, 0, MODES);
    tcase_add_loop_test(tests, runs_in_flight_keep_their_codes_apart, 0, 2);
    tcase_add_loop_test(tests, the_code_is_read_in_program_order_from_any_memory, 0, MODES);
    tcase_add_loop_test(tests, later_steps_run_and_their_outputs_are_valid, 0, MODES);
    tcase_add_loop_test(tests, the_first_in_program_order_wins, 0, MODES);
    tcase_add_loop_test(tests, labels_nest_and_messages_are_copied, 0, MODES);
    tcase_add_loop_test(tests, a_check_in_an_and_then_fails_the_submission, 0, MODES);
    tcase_add_loop_test(tests, a_chain_stays_a_chain_with_one_more_node, 0, 2);
    tcase_add_loop_test(tests, a_cancel_in_flight_leaves_no_code_behind, 0, MODES);
    tcase_add_loop_test(tests, a_run_can_be_cancelled_after_its_check_has_failed, 0, MODES);
    tcase_add_loop_test(tests, a_body_refuses_it, 0, MODES);
    tcase_add_test(tests, wrong_arguments_are_refused);
    tcase_add_loop_test(tests, a_failed_allocation_never_hides_a_bad_code, 0, 2);
}
