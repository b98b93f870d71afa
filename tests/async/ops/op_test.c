/* The leaves and the combinators. */
#include "expect.h"

enum { N = 100 };

START_TEST(an_op_runs_only_when_submitted_and_each_time) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1);
    weir_device_op *op = add(x, 2);
    ASSERT_ALL(x, 1);
    ASSERT_RUNS(weir_ref(op));
    ASSERT_ALL(x, 3);
    ASSERT_RUNS(WEIR_ALL(weir_ref(op), op));
    ASSERT_ALL(x, 7);
}
END_TEST

START_TEST(a_launch_copies_its_arguments_and_keeps_its_kernel) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    weir_kernel *kernel = weir_module_kernel(mod, "iota", &err);
    weir_arg args[] = {weir_arg_u64(N), weir_arg_u32(5), weir_arg_buffer(x)};
    weir_device_op *op = weir_op_launch(kernel, weir_launch_1d(N), args, 3);
    memset(args, 0, sizeof args);
    weir_unref(kernel);
    ASSERT_RUNS(op);
    ASSERT_IOTA(x, 5);
}
END_TEST

START_TEST(a_wrong_launch_is_refused) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *host = weir_host(WEIR_U32, (uint32_t[N]){0}, N);
    ASSERT_REFUSED(test_kernels_add(mod, ONE_THREAD, N + 1, 1, x), WEIR_ERR_INVALID,
                   "add: parameter 'x' needs 101 elements, but the buffer has 100");
    ASSERT_REFUSED(add(host, 1), WEIR_ERR_INVALID, "parameter 'x' is host memory");
    ASSERT_REFUSED(add(NULL, 1), WEIR_ERR_INVALID, "found NULL");
    ASSERT_REFUSED(weir_op_launch_named(mod, "sub", ONE_THREAD, NULL, 0), WEIR_ERR_INVALID,
                   "no kernel 'sub'");
    ASSERT_REFUSED(weir_op_launch(NULL, ONE_THREAD, NULL, 0), WEIR_ERR_INVALID, "NULL");
    ASSERT_REFUSED(test_kernels_trap(NULL, ONE_THREAD), WEIR_ERR_INVALID, "the module is NULL");
}
END_TEST

START_TEST(sealing_after_an_op_is_built_refuses_it) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 4);
    weir_device_op *op = add(x, 1);
    ASSERT_OK(weir_buffer_seal(x, &err));
    ASSERT_REFUSED(op, WEIR_ERR_INVALID, "'x' is sealed");
    ASSERT_ALL(x, 4);
}
END_TEST

START_TEST(another_contexts_buffers_and_kernels_are_refused) {
    WEIR_AUTO weir_context *other = open_context((weir_context_options){0});
    WEIR_AUTO weir_module *foreign_module = test_kernels_load(other, &err);
    WEIR_AUTO weir_buffer *foreign = weir_buffer_new(other, WEIR_U32, N, &err),
                          *temp = weir_temp(WEIR_U32, N);
    ASSERT_REFUSED(fill(foreign, 1), WEIR_ERR_INVALID, "another context");
    ASSERT_REFUSED(test_kernels_iota(foreign_module, ONE_THREAD, N, 0, temp), WEIR_ERR_INVALID, "context");
}
END_TEST

START_TEST(a_fill_sets_its_range_alone) {
    WEIR_AUTO weir_buffer *x = new_u32(6, 1), *middle = view(x, 1, 2), *end = view(x, 4, 2);
    WEIR_AUTO weir_buffer *wide = weir_buffer_view_as(end, WEIR_U64, &err);
    ASSERT_RUNS(WEIR_ALL(fill(middle, 9), weir_op_fill(wide, weir_arg_u64(0x700000008))));
    ASSERT_ELEMENTS(x, 1, 9, 9, 1, 8, 7);
    ASSERT_REFUSED(weir_op_fill(x, weir_arg_f32(1)), WEIR_ERR_INVALID, "the value is f32, expected u32");
}
END_TEST

START_TEST(a_fill_takes_a_value_of_every_type) {
    const struct {
        weir_arg value;
        uint64_t bits;
    } cases[] = {[WEIR_BOOL] = {weir_arg_bool(true), 1},
                 [WEIR_U8] = {weir_arg_u8(200), 200},
                 [WEIR_I8] = {weir_arg_i8(-2), 0xFE},
                 [WEIR_U16] = {weir_arg_u16(60000), 60000},
                 [WEIR_I16] = {weir_arg_i16(-2), 0xFFFE},
                 [WEIR_U32] = {weir_arg_u32(4000000000), 4000000000},
                 [WEIR_I32] = {weir_arg_i32(-2), 0xFFFFFFFE},
                 [WEIR_U64] = {weir_arg_u64(0x8000000100000002), 0x8000000100000002},
                 [WEIR_I64] = {weir_arg_i64(-2), 0xFFFFFFFFFFFFFFFE},
                 [WEIR_F16] = {weir_arg_f16(0xBC01), 0xBC01},
                 [WEIR_BF16] = {weir_arg_bf16(0xBF81), 0xBF81},
                 [WEIR_F32] = {weir_arg_f32(-1.5F), 0xBFC00000},
                 [WEIR_F64] = {weir_arg_f64(0.1), 0x3FB999999999999A}};
    for (weir_type type = WEIR_BOOL; type <= WEIR_F64; type++) {
        WEIR_AUTO weir_buffer *x = weir_buffer_new(ctx, type, 3, &err);
        size_t size = weir_type_size(type);
        char found[3 * sizeof(uint64_t)];
        ASSERT_RUNS(weir_op_fill(x, cases[type].value));
        ASSERT_OK(weir_buffer_read(x, found, 3 * size, &err));
        for (size_t i = 0; i < 3; i++) ck_assert_mem_eq(found + i * size, &cases[type].bits, size);
    }
}
END_TEST

START_TEST(ops_with_no_work_complete) {
    ASSERT_RUNS(weir_op_empty());
    ASSERT_RUNS(weir_op_all(NULL, 0));
    ASSERT_RUNS(weir_op_then(NULL, 0));
    ASSERT_RUNS(WEIR_THEN(weir_op_empty(), WEIR_ALL(weir_op_empty(), weir_op_empty())));
}
END_TEST

START_TEST(a_size_of_zero_does_nothing_and_keeps_the_order) {
    WEIR_AUTO weir_buffer *none = new_u32(0, 0), *temp = weir_temp(WEIR_U32, 0);
    gate held = gate_new();
    int calls = 0;
    outcome seen = {0};
    start(WEIR_THEN(gate_op(held), add(none, 1), fill(temp, 1), weir_op_copy(none, temp), upload(none, NULL),
                    download(NULL, none), weir_op_empty(), count_call(&calls)),
          &seen);
    RUN_UNTIL(gate_entered(held));
    run_for(10);
    ck_assert_int_eq(calls, 0);
    gate_free(held);
    drain();
    ASSERT_SUCCEEDED(seen);
    ck_assert_int_eq(calls, 1);
}
END_TEST

START_TEST(an_error_op_passes_through_every_combinator) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1);
    weir_error cause = {0};
    weir_fail(&cause, WEIR_ERR_USER, "no such model");
    weir_device_op *op = weir_op_label(weir_op_error(&cause), "inner");
    op = weir_op_uses(weir_op_shared(WEIR_THEN(add(x, 1), WEIR_ALL(op, add(NULL, 1)))),
                      WEIR_USES(weir_reads(x)));
    op = weir_op_label(WEIR_BIND(op, weir_bind_buffer("x", x)), "outer");
    ASSERT_STATUS(weir_op_status(op, &err), WEIR_ERR_USER, "inner: no such model");
    ASSERT_REFUSED(op, WEIR_ERR_USER, "outer");
    ASSERT_ALL(x, 1);
}
END_TEST

START_TEST(null_is_an_error_op) {
    ASSERT_REFUSED(NULL, WEIR_ERR_INVALID, "the op is NULL");
    ASSERT_REFUSED(WEIR_ALL(weir_op_empty(), NULL), WEIR_ERR_INVALID, "op 2 of 2 in a list is NULL");
    ASSERT_REFUSED(weir_op_then(NULL, 2), WEIR_ERR_INVALID, "the array of ops is NULL");
    ASSERT_REFUSED(weir_op_label(weir_op_empty(), NULL), WEIR_ERR_INVALID, "a label is NULL");
    ASSERT_REFUSED(weir_op_error(NULL), WEIR_ERR_INVALID, "no failure");
    ASSERT_REFUSED(weir_op_end(), WEIR_ERR_INVALID, "not an op");
    weir_device_op *wrong[] = {weir_op_label(NULL, "a"),
                               weir_op_shared(NULL),
                               weir_op_bind(NULL, NULL, 0),
                               weir_op_uses(NULL, NULL),
                               weir_op_scalar_slot(NULL, "a", "b"),
                               weir_op_copy(NULL, NULL),
                               weir_op_copy_2d(NULL, 1, NULL, 1, 1, 1),
                               fill(NULL, 0),
                               weir_op_host(NULL, NULL),
                               weir_op_host_on_pool(NULL, NULL),
                               weir_op_and_then(weir_op_empty(), NULL, NULL),
                               weir_op_wait_promise(NULL),
                               weir_op_wait_event(NULL),
                               weir_op_record(NULL)};
    for (size_t i = 0; i < LENGTH(wrong); i++) ASSERT_REFUSED(wrong[i], WEIR_ERR_INVALID, "NULL");
}
END_TEST

START_TEST(nested_labels_join_in_a_message) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N);
    ASSERT_REFUSED(weir_op_label(weir_op_label(add(in, 1), "inner"), "outer"), WEIR_ERR_INVALID,
                   "outer/inner: add: slot 'in' is not bound");
}
END_TEST

START_TEST(a_shared_op_runs_once_in_each_submission) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    weir_device_op *once = weir_op_shared(add(x, 1));
    weir_device_op *op =
        WEIR_ALL(WEIR_THEN(weir_ref(once), mix(y, x)), WEIR_THEN(weir_ref(once), mix(y, x)), once);
    ASSERT_RUNS(weir_ref(op));
    ASSERT_ALL(x, 1);
    ASSERT_ALL(y, 6);
    ASSERT_RUNS(op);
    ASSERT_ALL(x, 2);
    ASSERT_ALL(y, 18);
}
END_TEST

START_TEST(a_later_appearance_waits_for_the_shared_op) {
    gate held = gate_new();
    int calls = 0;
    weir_device_op *once = weir_op_shared(gate_op(held));
    start(WEIR_ALL(weir_ref(once), WEIR_THEN(once, count_call(&calls))), NULL);
    RUN_UNTIL(gate_entered(held));
    run_for(10);
    ck_assert_int_eq(calls, 0);
    gate_free(held);
    drain();
    ck_assert_int_eq(calls, 1);
}
END_TEST

START_TEST(a_shared_op_is_refused_across_a_bind) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *slot = weir_slot_with_default("x", x);
    weir_device_op *once = weir_op_shared(add(slot, 1));
    ASSERT_REFUSED(WEIR_ALL(weir_ref(once), WEIR_BIND(once, weir_bind_buffer("x", x))), WEIR_ERR_INVALID,
                   "both sides of a bind");
}
END_TEST

static const struct {
    weir_use (*declare)(weir_buffer *);
    bool holds_readers;
} declarations[] = {{weir_reads, false}, {weir_writes, true}, {weir_updates, true}, {weir_scratch, true}};

START_TEST(a_declared_use_orders_like_a_real_one) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 0);
    gate held = gate_new();
    outcome reader = {0}, writer = {0};
    start(weir_op_uses(gate_op(held), WEIR_USES(declarations[_i].declare(x))), NULL);
    start(mix(y, x), &reader);
    start(add(x, 1), &writer);
    RUN_UNTIL(gate_entered(held) && (reader.calls || declarations[_i].holds_readers));
    run_for(10);
    ck_assert_int_eq(reader.calls, !declarations[_i].holds_readers);
    ck_assert_int_eq(writer.calls, 0);
    gate_free(held);
    drain();
    ASSERT_ALL(x, 2);
    ASSERT_ALL(y, 3);
}
END_TEST

START_TEST(a_wrong_declaration_is_refused) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1);
    ASSERT_OK(weir_buffer_seal(x, &err));
    ASSERT_REFUSED(weir_op_uses(weir_op_empty(), WEIR_USES(weir_scratch(x))), WEIR_ERR_INVALID,
                   "a declared buffer is sealed");
    ASSERT_REFUSED(weir_op_uses(weir_op_empty(), WEIR_USES(weir_reads(NULL))), WEIR_ERR_INVALID,
                   "a declared buffer is NULL");
}
END_TEST

#define ASSERT_UNWRITTEN(op) ASSERT_REFUSED(op, WEIR_ERR_INVALID, "read before anything writes it")

START_TEST(only_the_written_part_of_a_temp_can_be_read) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *low = view(temp, 0, N - 1),
                          *last = view(temp, N - 1, 1), *odd = view(temp, 1, N - 1);
    WEIR_AUTO weir_buffer *half = new_u32(N / 2, 4);
    uint32_t values[N];
    ASSERT_UNWRITTEN(WEIR_ALL(fill(low, 1), download(values, temp)));
    ASSERT_UNWRITTEN(WEIR_ALL(fill(low, 1), download(values, last)));
    ASSERT_UNWRITTEN(WEIR_ALL(weir_op_copy_2d(temp, 2, half, 1, 1, N / 2), download(values, temp)));

    ASSERT_RUNS(WEIR_ALL(fill(low, 2), download(values, low)));
    ASSERT_HOST_ALL(values, N - 1, 2);
    ASSERT_RUNS(WEIR_ALL(fill(low, 3), fill(last, 3), download(values, temp)));
    ASSERT_HOST_ALL(values, N, 3);
    ASSERT_RUNS(WEIR_ALL(weir_op_copy_2d(temp, 2, half, 1, 1, N / 2),
                         weir_op_copy_2d(odd, 2, half, 1, 1, N / 2), download(values, temp)));
    ASSERT_HOST_ALL(values, N, 4);
}
END_TEST

START_TEST(a_temps_first_use_cannot_both_read_and_write_it) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *x = new_u32(N, 0);
    ASSERT_REFUSED(add(temp, 1), WEIR_ERR_INVALID, "mark the parameter WEIR_OUT");
    ASSERT_UNWRITTEN(weir_op_uses(add(x, 1), WEIR_USES(weir_updates(temp))));
}
END_TEST

START_TEST(a_launch_with_no_blocks_does_not_write_a_temp) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N);
    uint32_t values[N];
    ASSERT_UNWRITTEN(WEIR_ALL(test_kernels_iota(mod, weir_launch_1d(0), 0, 1, temp), download(values, temp)));
}
END_TEST

START_TEST(a_launch_uses_only_the_counted_part_of_a_temp) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *low = view(temp, 0, 4);
    uint32_t values[N];
    weir_device_op *first_four = test_kernels_iota(mod, weir_launch_1d(4), 4, 1, temp);
    ASSERT_UNWRITTEN(WEIR_ALL(weir_ref(first_four), download(values, temp)));
    ASSERT_RUNS(
        WEIR_ALL(first_four, test_kernels_add(mod, weir_launch_1d(4), 4, 10, temp), download(values, low)));
    ASSERT_HOST_IOTA(values, 4, 11);
}
END_TEST

START_TEST(a_check_sees_the_whole_op_and_runs_nothing) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 7), *temp = weir_temp(WEIR_U32, N),
                          *open = weir_slot("open", WEIR_U32, N);
    weir_device_op *good = WEIR_ALL(add(x, 1), weir_op_copy(open, x));
    weir_device_op *bad = weir_op_label(weir_op_copy(x, temp), "early");
    ASSERT_OK(weir_op_check(ctx, good, &err));
    ASSERT_OK(weir_op_status(bad, &err));
    ASSERT_STATUS(weir_op_check(ctx, bad, &err), WEIR_ERR_INVALID, "early");
    ASSERT_STATUS(weir_op_check(ctx, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_op_check(NULL, good, &err), WEIR_ERR_INVALID, "NULL");
    uint32_t values[N];
    ASSERT_RUNS(download(values, x));
    ck_assert_uint_eq(values[0], 7);
    weir_unref(good);
    weir_unref(bad);
}
END_TEST

START_TEST(binds_and_declared_buffers_nest_up_to_their_limits) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *table = new_u32(1, 0);
    weir_device_op *op = add(x, 1);
    for (int i = 0; i < 1024; i++) op = weir_op_bind(op, NULL, 0);
    ASSERT_RUNS(weir_ref(op));
    ASSERT_REFUSED(weir_op_bind(op, NULL, 0), WEIR_ERR_LIMIT, "binds are nested past the limit of 1024");

    static weir_use half[32768 + 1];
    for (size_t i = 0; i + 1 < LENGTH(half); i++) half[i] = weir_reads(table);
    op = weir_op_uses(weir_op_uses(add(x, 1), half), half);
    ASSERT_RUNS(weir_ref(op));
    ASSERT_REFUSED(weir_op_uses(op, WEIR_USES(weir_reads(table))), WEIR_ERR_LIMIT,
                   "65537 declared buffers are past the limit of 65536");
    ASSERT_ALL(x, 2);
}
END_TEST

START_TEST(temps_add_up_to_a_limit) {
    weir_device_op *fills[65];
    for (size_t i = 0; i < LENGTH(fills); i++) {
        WEIR_AUTO weir_buffer *largest = weir_temp(WEIR_U32, (size_t)1 << 54);
        fills[i] = fill(largest, 0);
    }
    weir_device_op *most = weir_op_all(fills, 64);
    ASSERT_OK(weir_op_check(ctx, most, &err));
    ASSERT_REFUSED(WEIR_ALL(most, fills[64]), WEIR_ERR_LIMIT, "past the limit of 2^62 bytes");
}
END_TEST

/* An op of 2^power nodes. Few of them are leaves, so that its steps take little memory. */
static weir_device_op *op_of_nodes(int power) {
    weir_device_op *op = weir_op_empty();
    for (int nodes = 1; nodes < 4095; nodes++) op = weir_op_all(&op, 1);
    for (int i = 12; i < power; i++) op = WEIR_ALL(weir_ref(op), op);
    return weir_op_all(&op, 1);
}

START_TEST(nothing_can_be_added_to_the_largest_op) {
    const char *text = "past the limit of 4194304 nodes";
    WEIR_AUTO weir_buffer *flag = new_u32(1, 0);
    weir_device_op *op = op_of_nodes(22);
    ASSERT_OK(weir_op_status(op, &err));
    ASSERT_REFUSED(weir_op_label(weir_ref(op), "more"), WEIR_ERR_LIMIT, text);
    ASSERT_REFUSED(weir_op_if(flag, op), WEIR_ERR_LIMIT, text);

    /* What is under a shared op is counted only at the submit. */
    op = WEIR_ALL(weir_op_shared(op_of_nodes(21)), weir_op_shared(op_of_nodes(21)));
    ASSERT_OK(weir_op_status(op, &err));
    ASSERT_REFUSED(op, WEIR_ERR_LIMIT, text);
}
END_TEST

void add_op_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "op");
    tcase_add_test(tests, an_op_runs_only_when_submitted_and_each_time);
    tcase_add_test(tests, a_launch_copies_its_arguments_and_keeps_its_kernel);
    tcase_add_test(tests, a_wrong_launch_is_refused);
    tcase_add_test(tests, sealing_after_an_op_is_built_refuses_it);
    tcase_add_test(tests, another_contexts_buffers_and_kernels_are_refused);
    tcase_add_test(tests, a_fill_sets_its_range_alone);
    tcase_add_test(tests, a_fill_takes_a_value_of_every_type);
    tcase_add_test(tests, ops_with_no_work_complete);
    tcase_add_test(tests, a_size_of_zero_does_nothing_and_keeps_the_order);
    tcase_add_test(tests, an_error_op_passes_through_every_combinator);
    tcase_add_test(tests, null_is_an_error_op);
    tcase_add_test(tests, nested_labels_join_in_a_message);
    tcase_add_test(tests, a_shared_op_runs_once_in_each_submission);
    tcase_add_test(tests, a_later_appearance_waits_for_the_shared_op);
    tcase_add_test(tests, a_shared_op_is_refused_across_a_bind);
    tcase_add_loop_test(tests, a_declared_use_orders_like_a_real_one, 0, LENGTH(declarations));
    tcase_add_test(tests, a_wrong_declaration_is_refused);
    tcase_add_test(tests, only_the_written_part_of_a_temp_can_be_read);
    tcase_add_test(tests, a_temps_first_use_cannot_both_read_and_write_it);
    tcase_add_test(tests, a_launch_with_no_blocks_does_not_write_a_temp);
    tcase_add_test(tests, a_launch_uses_only_the_counted_part_of_a_temp);
    tcase_add_test(tests, a_check_sees_the_whole_op_and_runs_nothing);
    tcase_add_test(tests, binds_and_declared_buffers_nest_up_to_their_limits);
    tcase_add_test(tests, temps_add_up_to_a_limit);
    tcase_add_test(tests, nothing_can_be_added_to_the_largest_op);
}
