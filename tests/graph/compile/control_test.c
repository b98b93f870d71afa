/* If, while and repeat, eager and frozen. */
#include "loop_kernels.h"
#include "modes.h"

enum { N = 64, MAX_TURNS = 1000000 };

static weir_module *loop_module;

static void load_loop_module(void) {
    loop_module = loop_kernels_load(ctx, &err);
    ck_assert_msg(loop_module, "%s", err.message);
}

static void release_loop_module(void) {
    weir_unref(loop_module);
}

static weir_device_op *count_down(weir_buffer *left) {
    return loop_kernels_count_down(loop_module, ONE_THREAD, MAX_TURNS, left);
}

/* Each runs the body as often as `turns` says, or at most once. They leave `turns` alone. */
typedef weir_device_op *control_form(weir_buffer *turns, weir_device_op *body);

static weir_device_op *counted_while(weir_buffer *turns, weir_device_op *body) {
    WEIR_AUTO weir_buffer *left = weir_temp(WEIR_U32, 1);
    return WEIR_ALL(weir_op_copy(left, turns), weir_op_while(left, WEIR_ALL(body, count_down(left))));
}

static control_form *const forms[] = {weir_op_if, counted_while, weir_op_repeat};

/* The index of a test that takes each form in each mode. */
enum { FORMS_AND_MODES = LENGTH(forms) * MODES };
#define FORM forms[_i / MODES]
#define MODE (_i % MODES)

static uint32_t turns_taken(control_form *form, uint32_t value) {
    return form == weir_op_if ? value != 0 : value;
}

START_TEST(each_run_reads_the_value_anew) {
    static const uint32_t values[] = {0, 1, 5, 0, 2, 256};
    WEIR_AUTO weir_buffer *turns = new_u32(1, 9), *x = new_u32(N, 0);
    weir_device_op *op = in_mode(MODE, FORM(turns, add(x, 1)));
    uint32_t total = 0;
    for (size_t i = 0; i < LENGTH(values); i++) {
        ASSERT_RUNS(WEIR_ALL(fill(turns, values[i]), weir_ref(op)));
        ASSERT_ALL(x, total += turns_taken(FORM, values[i]));
        ASSERT_ALL(turns, values[i]);
    }
    weir_unref(op);
}
END_TEST

START_TEST(it_is_ordered_by_what_its_body_touches) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3), *x = new_u32(N, 0), *y = new_u32(N, 0), *z = new_u32(N, 0);
    gate held = gate_new();
    start(in_mode(MODE, WEIR_ALL(gated(held, add(x, 2)), FORM(turns, mix(y, x)), fill(x, 7), mix(z, y))),
          NULL);
    start(fill(turns, 0), NULL);
    RUN_UNTIL(gate_entered(held));
    run_for(2);
    gate_free(held);
    drain();
    ASSERT_ALL(x, 7);
    ASSERT_ALL(z, 18 * turns_taken(FORM, 3));
}
END_TEST

START_TEST(an_empty_body_does_nothing) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 2), *x = new_u32(N, 0);
    ASSERT_RUNS(in_mode(MODE, WEIR_THEN(add(x, 1), FORM(turns, weir_op_empty()), add(x, 1))));
    ASSERT_ALL(x, 2);
}
END_TEST

START_TEST(a_body_has_temps_copies_fills_and_branches) {
    WEIR_AUTO weir_buffer *turns = new_pinned_u32(1, 4), *x = new_u32(N, 0), *y = new_pinned_u32(N, 0);
    WEIR_AUTO weir_buffer *a = weir_temp(WEIR_U32, N), *b = weir_temp(WEIR_U32, N),
                          *c = weir_temp(WEIR_U32, N);
    weir_device_op *body = WEIR_ALL(fill(a, 1), weir_op_copy(b, a), mix(x, b), weir_op_copy(c, y), add(c, 5),
                                    weir_op_copy(y, c));
    ASSERT_RUNS(in_mode(MODE, FORM(turns, body)));
    ASSERT_ALL(x, 3 * turns_taken(FORM, 4));
    ASSERT_ALL(y, 5 * turns_taken(FORM, 4));
}
END_TEST

/* Its last use in a turn comes before the first use of the other temp, yet the two cannot share memory. */
START_TEST(a_temp_from_outside_lasts_through_every_turn) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3), *x = new_u32(N, 0);
    WEIR_AUTO weir_buffer *outer = weir_temp(WEIR_U32, N), *inner = weir_temp(WEIR_U32, N);
    weir_device_op *body = WEIR_THEN(mix(x, outer), fill(inner, 100), mix(x, inner));
    ASSERT_RUNS(in_mode(MODE, WEIR_ALL(fill(outer, 1), FORM(turns, body))));
    ASSERT_ALL(x, 303 * turns_taken(FORM, 3));
}
END_TEST

START_TEST(they_nest_in_each_other) {
    WEIR_AUTO weir_buffer *outer = new_u32(1, 3), *inner = new_u32(1, 4), *never = new_u32(1, 0);
    for (size_t i = 0; i < LENGTH(forms); i++) {
        WEIR_AUTO weir_buffer *x = new_u32(N, 0);
        weir_device_op *body =
            WEIR_ALL(forms[i](inner, add(x, 1)), forms[i](never, add(x, 1000)), add(x, 100));
        ASSERT_RUNS(in_mode(MODE, FORM(outer, body)));
        ASSERT_ALL(x, turns_taken(FORM, 3) * (turns_taken(forms[i], 4) + 100));
    }
}
END_TEST

START_TEST(a_body_replays_a_graph_that_has_control_flow) {
    WEIR_AUTO weir_buffer *outer = new_u32(1, 2), *inner = new_u32(1, 3), *x = new_u32(N, 0),
                          *y = new_u32(N, 0);
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N);
    WEIR_AUTO weir_graph *graph = freeze(FORM(inner, add(slot, 1)));
    weir_device_op *body = WEIR_ALL(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", x)),
                                    WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", y)));
    ASSERT_RUNS(in_mode(MODE, FORM(outer, body)));
    ASSERT_ALL(x, turns_taken(FORM, 2) * turns_taken(FORM, 3));
    ASSERT_ALL(y, turns_taken(FORM, 2) * turns_taken(FORM, 3));
}
END_TEST

START_TEST(several_run_side_by_side) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3), *x = new_u32(N, 0), *y = new_u32(N, 0), *z = new_u32(N, 0);
    ASSERT_RUNS(
        in_mode(MODE, WEIR_ALL(FORM(turns, add(x, 1)), FORM(turns, FORM(turns, add(y, 1))), add(z, 1))));
    ASSERT_ALL(x, turns_taken(FORM, 3));
    ASSERT_ALL(y, turns_taken(FORM, 3) * turns_taken(FORM, 3));
}
END_TEST

START_TEST(slots_in_a_body_and_the_value_are_bound_for_each_run) {
    enum { RUNS = 6 };
    WEIR_AUTO weir_buffer *turns = weir_slot("turns", WEIR_U32, 1), *x = weir_slot("x", WEIR_U32, N),
                          *y = weir_slot("y", WEIR_U32, N), *z = weir_slot("z", WEIR_U32, N);
    weir_device_op *body =
        WEIR_ALL(weir_op_scalar_slot(add(x, 0), "amount", "amount"), weir_op_copy(y, x), fill(z, 8));
    weir_device_op *op = in_mode(MODE, FORM(turns, body));
    weir_buffer *xs[RUNS], *ys[RUNS], *zs[RUNS];
    for (uint32_t i = 0; i < RUNS; i++) {
        weir_buffer *(*make)(size_t, uint32_t) = i == 3 ? new_pinned_u32 : new_u32;
        WEIR_AUTO weir_buffer *value = make(1, i);
        xs[i] = make(N, 0), ys[i] = make(N, 0), zs[i] = make(N, 0);
        start(WEIR_BIND(weir_ref(op), weir_bind_buffer("turns", value), weir_bind_buffer("x", xs[i]),
                        weir_bind_buffer("y", ys[i]), weir_bind_buffer("z", zs[i]),
                        weir_bind_scalar("amount", weir_arg_u32(10 + i))),
              NULL);
    }
    drain();
    for (uint32_t i = 0; i < RUNS; i++) {
        ASSERT_ALL(ys[i], (10 + i) * turns_taken(FORM, i));
        ASSERT_ALL(zs[i], i ? 8 : 0);
        weir_unref(xs[i]);
        weir_unref(ys[i]);
        weir_unref(zs[i]);
    }
    weir_unref(op);
}
END_TEST

START_TEST(host_memory_that_a_body_does_not_get_to_write_keeps_its_bytes) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 0), *x = new_u32(N, 7), *out = weir_slot("out", WEIR_U32, N);
    weir_device_op *op = in_mode(MODE, FORM(turns, weir_op_copy(out, x)));
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t host[N];
        count_from(100 * i, host, N);
        ASSERT_RUNS(
            WEIR_ALL(fill(turns, i % 2), WEIR_BIND(weir_ref(op), weir_bind_host("out", host, sizeof host))));
        if (i % 2)
            ASSERT_HOST_ALL(host, N, 7);
        else
            ASSERT_HOST_IOTA(host, N, 100 * i);
    }
    weir_unref(op);
}
END_TEST

START_TEST(each_turn_sees_the_host_memory_that_the_last_one_wrote) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3), *x = weir_temp(WEIR_U32, N),
                          *state = weir_slot("state", WEIR_U32, N);
    weir_device_op *op =
        in_mode(MODE, FORM(turns, WEIR_ALL(weir_op_copy(x, state), add(x, 1), weir_op_copy(state, x))));
    uint32_t host[N];
    count_from(0, host, N);
    ASSERT_RUNS(WEIR_BIND(op, weir_bind_host("state", host, sizeof host)));
    ASSERT_HOST_IOTA(host, N, turns_taken(FORM, 3));
}
END_TEST

START_TEST(a_shared_op_in_a_body_runs_once_in_each_turn) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3), *x = new_u32(N, 0);
    weir_device_op *once = weir_op_shared(add(x, 1));
    weir_device_op *body = WEIR_ALL(weir_ref(once), once);
    ASSERT_RUNS(in_mode(MODE, FORM(turns, body)));
    ASSERT_ALL(x, turns_taken(FORM, 3));
}
END_TEST

START_TEST(shared_control_flow_runs_once) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3), *x = new_u32(N, 0), *y = new_u32(N, 0);
    weir_device_op *once = weir_op_shared(FORM(turns, add(x, 1)));
    ASSERT_RUNS(in_mode(MODE, WEIR_ALL(weir_ref(once), WEIR_THEN(weir_ref(once), mix(y, x)))));
    ASSERT_ALL(y, 3 * turns_taken(FORM, 3));
    weir_unref(once);
}
END_TEST

START_TEST(repeat_counts_by_the_value_at_its_start) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3), *x = new_u32(N, 0);
    ASSERT_RUNS(in_mode(_i, weir_op_repeat(turns, WEIR_ALL(add(x, 1), fill(turns, 0)))));
    ASSERT_ALL(x, 3);
}
END_TEST

START_TEST(a_negative_condition_is_true) {
    WEIR_AUTO weir_buffer *bits = new_u32(1, 0x80000000), *x = new_u32(N, 0);
    WEIR_AUTO weir_buffer *condition = weir_buffer_view_as(bits, WEIR_I32, &err);
    ASSERT_RUNS(in_mode(_i, WEIR_ALL(weir_op_if(condition, add(x, 1)),
                                     weir_op_while(condition, WEIR_ALL(add(x, 10), count_down(bits))))));
    ASSERT_ALL(x, 11);
}
END_TEST

START_TEST(an_inner_count_may_change_from_turn_to_turn) {
    WEIR_AUTO weir_buffer *left = new_u32(1, 4), *x = new_u32(N, 0);
    ASSERT_RUNS(
        in_mode(_i, weir_op_while(left, WEIR_ALL(weir_op_repeat(left, add(x, 1)), count_down(left)))));
    ASSERT_ALL(x, 4 + 3 + 2 + 1);
}
END_TEST

START_TEST(a_frozen_loop_runs_without_the_event_loop) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 50), *x = new_u32(N, 0);
    gate first = gate_new(), last = gate_new();
    start(in_mode(FROZEN, WEIR_THEN(gate_op(first), counted_while(turns, add(x, 1)), gate_op(last))), NULL);
    RUN_UNTIL(gate_entered(first));
    gate_open(first);
    for (int ms = 0; ms < 5000 && !gate_entered(last); ms++) uv_sleep(1);
    ck_assert(gate_entered(last));
    gate_free(first);
    gate_free(last);
    drain();
    ASSERT_ALL(x, 50);
}
END_TEST

START_TEST(a_cancel_ends_an_eager_loop) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, MAX_TURNS), *x = new_u32(N, 0);
    outcome seen = {0}, body = {0};
    control_form *form = _i ? weir_op_repeat : counted_while;
    WEIR_AUTO weir_future *future = submit(form(turns, WEIR_THEN(add(x, 1), count_call(&body.calls))), &seen);
    RUN_UNTIL(body.calls >= 3);
    ck_assert(weir_future_cancel(future));
    int calls_at_cancel = body.calls;
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "");
    ck_assert_int_eq(body.calls, calls_at_cancel);
    ASSERT_FAILS(add(x, 1), WEIR_ERR_DEPENDENCY, "");
    ASSERT_RUNS(WEIR_ALL(fill(x, 0), fill(turns, 2), form(turns, add(x, 1))));
    ASSERT_ALL(x, 2);
}
END_TEST

/* Leaves it invalid, as a run that was cancelled before it could write it. */
static void spoil(weir_buffer *buffer) {
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    WEIR_AUTO weir_future *future = submit(after(promise, fill(buffer, 1)), NULL);
    ck_assert(weir_future_cancel(future));
    drain();
}

START_TEST(an_invalid_value_fails_the_run) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 1), *x = new_u32(N, 0);
    weir_device_op *op = in_mode(MODE, FORM(turns, add(x, 1)));
    spoil(turns);
    ASSERT_FAILS(op, WEIR_ERR_DEPENDENCY, "");
}
END_TEST

START_TEST(a_body_that_does_not_run_makes_nothing_valid) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, 0), *x = new_u32(N, 0);
    weir_device_op *op = in_mode(MODE, FORM(turns, fill(x, 1)));
    spoil(x);
    ASSERT_FAILS(op, MODE == EAGER ? WEIR_OK : WEIR_ERR_DEPENDENCY, "");
    ASSERT_FAILS(add(x, 1), WEIR_ERR_DEPENDENCY, "");
}
END_TEST

START_TEST(the_value_must_be_one_integer_that_the_device_can_read) {
    static control_form *const plain_forms[] = {weir_op_if, weir_op_while, weir_op_repeat};
    control_form *form = plain_forms[_i];
    uint32_t zero = 0;
    WEIR_AUTO weir_buffer *two = new_u32(2, 0), *one = view(two, 0, 1), *host = weir_host(WEIR_U32, &zero, 1);
    WEIR_AUTO weir_buffer *real = weir_buffer_view_as(one, WEIR_F32, &err),
                          *with_sign = weir_buffer_view_as(one, WEIR_I32, &err);
    WEIR_AUTO weir_buffer *unwritten = weir_temp(WEIR_U32, 1), *slot = weir_slot("value", WEIR_U32, 1);
    ASSERT_REFUSED_BOTH_WAYS(form(NULL, weir_op_empty()), WEIR_ERR_INVALID, "NULL");
    ASSERT_REFUSED_BOTH_WAYS(form(two, weir_op_empty()), WEIR_ERR_INVALID, "u32[2], expected one u32");
    ASSERT_REFUSED_BOTH_WAYS(form(real, weir_op_empty()), WEIR_ERR_INVALID, "f32[1], expected one u32");
    ASSERT_REFUSED(form(host, weir_op_empty()), WEIR_ERR_INVALID, "host memory");
    ASSERT_REFUSED_BOTH_WAYS(form(unwritten, weir_op_empty()), WEIR_ERR_INVALID, "temp");
    ASSERT_REFUSED(form(slot, weir_op_empty()), WEIR_ERR_INVALID, "'value'");
    for (int mode = 0; mode < MODES; mode++)
        ASSERT_REFUSED(WEIR_BIND(in_mode(mode, form(slot, weir_op_empty())),
                                 weir_bind_host("value", &zero, sizeof zero)),
                       WEIR_ERR_INVALID, "host memory");
    if (form == weir_op_repeat)
        ASSERT_REFUSED_BOTH_WAYS(form(with_sign, weir_op_empty()), WEIR_ERR_INVALID, "i32[1]");
}
END_TEST

START_TEST(a_body_is_checked_even_if_it_would_not_run) {
    control_form *form = forms[_i];
    WEIR_AUTO weir_buffer *never = new_u32(1, 0), *x = new_u32(N, 0), *temp = weir_temp(WEIR_U32, N),
                          *slot = weir_slot("open", WEIR_U32, N);
    weir_device_op *once = weir_op_shared(add(x, 1));
    ASSERT_REFUSED_BOTH_WAYS(form(never, NULL), WEIR_ERR_INVALID, "NULL");
    ASSERT_REFUSED_BOTH_WAYS(form(never, weir_op_copy(x, never)), WEIR_ERR_INVALID, "copy");
    ASSERT_REFUSED_BOTH_WAYS(form(never, mix(x, temp)), WEIR_ERR_INVALID, "temp");
    ASSERT_REFUSED_BOTH_WAYS(WEIR_ALL(form(never, fill(temp, 1)), mix(x, temp)), WEIR_ERR_INVALID, "temp");
    ASSERT_REFUSED_BOTH_WAYS(WEIR_ALL(weir_ref(once), form(never, weir_ref(once))), WEIR_ERR_INVALID,
                             "shared");
    ASSERT_REFUSED_BOTH_WAYS(WEIR_ALL(form(never, weir_ref(once)), weir_ref(once)), WEIR_ERR_INVALID,
                             "shared");
    ASSERT_REFUSED(form(never, add(slot, 1)), WEIR_ERR_INVALID, "'open'");
    int calls = 0;
    ASSERT_NULL(weir_graph_freeze(rt, form(never, count_call(&calls)), NULL, &err), WEIR_ERR_UNSUPPORTED,
                "cannot be frozen");
    ASSERT_ALL(x, 0);
    weir_unref(once);
}
END_TEST

static weir_device_op *nested(size_t depth, weir_buffer *value, weir_device_op *op) {
    while (depth--) op = depth % 2 ? weir_op_if(value, op) : weir_op_repeat(value, op);
    return op;
}

START_TEST(they_nest_sixteen_deep_and_no_deeper) {
    WEIR_AUTO weir_buffer *once = new_u32(1, 1), *x = new_u32(N, 0);
    ASSERT_REFUSED_BOTH_WAYS(nested(17, once, add(x, 1)), WEIR_ERR_LIMIT, "16");
    ASSERT_RUNS(in_mode(_i, nested(16, once, add(x, 1))));
    ASSERT_ALL(x, 1);
}
END_TEST

void add_control_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "control");
    tcase_add_checked_fixture(tests, load_loop_module, release_loop_module);
    tcase_add_loop_test(tests, each_run_reads_the_value_anew, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, it_is_ordered_by_what_its_body_touches, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, an_empty_body_does_nothing, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, a_body_has_temps_copies_fills_and_branches, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, a_temp_from_outside_lasts_through_every_turn, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, they_nest_in_each_other, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, several_run_side_by_side, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, a_body_replays_a_graph_that_has_control_flow, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, slots_in_a_body_and_the_value_are_bound_for_each_run, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, host_memory_that_a_body_does_not_get_to_write_keeps_its_bytes, 0,
                        FORMS_AND_MODES);
    tcase_add_loop_test(tests, each_turn_sees_the_host_memory_that_the_last_one_wrote, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, a_shared_op_in_a_body_runs_once_in_each_turn, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, shared_control_flow_runs_once, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, repeat_counts_by_the_value_at_its_start, 0, MODES);
    tcase_add_loop_test(tests, a_negative_condition_is_true, 0, MODES);
    tcase_add_loop_test(tests, an_inner_count_may_change_from_turn_to_turn, 0, MODES);
    tcase_add_test(tests, a_frozen_loop_runs_without_the_event_loop);
    tcase_add_loop_test(tests, a_cancel_ends_an_eager_loop, 0, 2);
    tcase_add_loop_test(tests, an_invalid_value_fails_the_run, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, a_body_that_does_not_run_makes_nothing_valid, 0, FORMS_AND_MODES);
    tcase_add_loop_test(tests, the_value_must_be_one_integer_that_the_device_can_read, 0, LENGTH(forms));
    tcase_add_loop_test(tests, a_body_is_checked_even_if_it_would_not_run, 0, LENGTH(forms));
    tcase_add_loop_test(tests, they_nest_sixteen_deep_and_no_deeper, 0, MODES);
}
