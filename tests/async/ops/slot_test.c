/* Buffers and scalars that get their value for each run. */
#include "expect.h"

enum { N = 8 };

START_TEST(runs_in_flight_each_have_their_own_temp) {
    enum { RUNS = 20 };
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_promise *all_written = weir_promise_new(&err);
    uint32_t results[RUNS][N];
    int written = 0;
    size_t before = device_in_use();
    for (uint32_t i = 0; i < RUNS; i++)
        start(WEIR_THEN(iota(temp, 100 * i), count_call(&written),
                        after(all_written, download(results[i], temp))),
              NULL);
    RUN_UNTIL(written == RUNS);
    ASSERT_OK(weir_promise_resolve(all_written, &err));
    drain();
    for (uint32_t i = 0; i < RUNS; i++) ASSERT_HOST_IOTA(results[i], N, 100 * i);
    RUN_UNTIL(device_in_use() == before); /* a growth of the pool may outlast the runs */
}
END_TEST

START_TEST(a_temp_cannot_be_read_before_it_is_written) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *y = new_u32(N, 0);
    ASSERT_REFUSED(mix(y, temp), WEIR_ERR_INVALID, "'x' is a temp that is read before anything writes it");
}
END_TEST

START_TEST(views_of_a_temp_share_its_memory) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *y = new_u32(N, 0);
    WEIR_AUTO weir_buffer *low = view(temp, 0, 4), *high = view(temp, 4, 4), *last = view(high, 3, 1);
    ASSERT_RUNS(WEIR_ALL(iota(low, 10), fill(high, 7), add(last, 1), weir_op_copy(y, temp)));
    ASSERT_ELEMENTS(y, 10, 11, 12, 13, 7, 7, 7, 8);
}
END_TEST

START_TEST(slots_take_device_pinned_host_and_temp_buffers) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N), *out = weir_slot("out", WEIR_U32, N);
    WEIR_AUTO weir_buffer *device = new_u32(N, 0), *pinned = new_pinned_u32(N, 0),
                          *temp = weir_temp(WEIR_U32, N);
    const uint32_t source[N] = {1, 2, 3, 4, 5, 6, 7, 8};
    uint32_t result[N] = {0};
    weir_device_op *copy = weir_op_copy(out, in);
    ASSERT_RUNS(WEIR_ALL(
        WEIR_BIND(weir_ref(copy), weir_bind_host_const("in", source, sizeof source),
                  weir_bind_buffer("out", device)),
        WEIR_BIND(weir_ref(copy), weir_bind_buffer("in", device), weir_bind_buffer("out", temp)),
        WEIR_BIND(weir_ref(copy), weir_bind_buffer("in", temp), weir_bind_buffer("out", pinned)),
        WEIR_BIND(copy, weir_bind_host("out", result, sizeof result), weir_bind_buffer("in", pinned))));
    ASSERT_HOST_IOTA(result, N, 1);
}
END_TEST

START_TEST(slots_of_one_name_are_one_slot) {
    WEIR_AUTO weir_buffer *a = weir_slot("x", WEIR_U32, N), *b = weir_slot("x", WEIR_U32, N),
                          *x = new_u32(N, 0);
    ASSERT_RUNS(WEIR_BIND(WEIR_ALL(iota(a, 1), add(b, 10)), weir_bind_buffer("x", x)));
    ASSERT_IOTA(x, 11);
}
END_TEST

START_TEST(a_view_of_a_slot_is_a_view_of_its_value) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, 4), *part = view(slot, 1, 2);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *value = view(x, 3, 4);
    ASSERT_RUNS(WEIR_BIND(iota(part, 5), weir_bind_buffer("x", value)));
    ASSERT_ELEMENTS(x, 0, 0, 0, 0, 5, 6, 0, 0);

    WEIR_AUTO weir_buffer *written = view(x, 4, 2);
    uint32_t host[4] = {0};
    ASSERT_RUNS(WEIR_BIND(weir_op_copy(part, written), weir_bind_host("x", host, sizeof host)));
    ck_assert_mem_eq(host, ((uint32_t[]){0, 5, 6, 0}), sizeof host);
}
END_TEST

START_TEST(a_default_stands_in_until_the_slot_is_bound) {
    WEIR_AUTO weir_buffer *usual = new_u32(N, 0), *other = new_u32(N, 0),
                          *slot = weir_slot_with_default("x", usual);
    ASSERT_RUNS(WEIR_ALL(add(slot, 1), WEIR_BIND(add(slot, 20), weir_bind_buffer("x", other))));
    ASSERT_ALL(usual, 1);
    ASSERT_ALL(other, 20);
}
END_TEST

START_TEST(the_innermost_bind_wins) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N), *inner = new_u32(N, 0), *outer = new_u32(N, 0);
    ASSERT_RUNS(WEIR_BIND(WEIR_ALL(WEIR_BIND(add(slot, 1), weir_bind_buffer("x", inner)), add(slot, 20)),
                          weir_bind_buffer("x", outer)));
    ASSERT_ALL(inner, 1);
    ASSERT_ALL(outer, 20);
}
END_TEST

START_TEST(a_slot_can_be_bound_to_another_slot) {
    WEIR_AUTO weir_buffer *a = weir_slot("a", WEIR_U32, N), *b = weir_slot("b", WEIR_U32, N),
                          *x = new_u32(N, 0);
    ASSERT_RUNS(WEIR_BIND(WEIR_BIND(add(a, 4), weir_bind_buffer("a", b)), weir_bind_buffer("b", x)));
    ASSERT_ALL(x, 4);
}
END_TEST

START_TEST(a_wrong_binding_is_refused) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N), *x = new_u32(N, 0), *small = view(x, 0, 4);
    WEIR_AUTO weir_buffer *floats = weir_buffer_view_as(x, WEIR_F32, &err), *sealed = new_u32(N, 0);
    ASSERT_OK(weir_buffer_seal(sealed, &err));
    uint32_t host[N];
    const struct {
        weir_binding binding;
        const char *message;
    } cases[] = {
        {weir_bind_buffer("y", x), "slot 'x' is not bound"},
        {weir_bind_buffer("x", small), "slot 'x' is u32[8], but is bound to u32[4]"},
        {weir_bind_buffer("x", floats), "slot 'x' is u32[8], but is bound to f32[8]"},
        {weir_bind_buffer("x", sealed), "'x' is sealed"},
        {weir_bind_buffer("x", NULL), "the buffer for 'x' is NULL"},
        {weir_bind_buffer(NULL, x), "no name"},
        {weir_bind_scalar("x", weir_arg_u32(1)), "bound to a scalar"},
        {weir_bind_host("x", host, 31), "32 bytes, but is bound to 31 bytes"},
        {weir_bind_host("x", NULL, sizeof host), "the host memory for 'x' is NULL"},
        {weir_bind_host("x", host, sizeof host), "'x' is host memory, which only copies can reach"},
        {weir_bind_host_const("x", host, sizeof host), "const memory, but would be written"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_REFUSED(weir_op_bind(add(slot, 1), &cases[i].binding, 1), WEIR_ERR_INVALID, cases[i].message);
    ASSERT_REFUSED(WEIR_BIND(add(slot, 1), weir_bind_buffer("x", x), weir_bind_buffer("z", x)),
                   WEIR_ERR_INVALID, "no open slot 'z'");
    ASSERT_REFUSED(WEIR_BIND(add(slot, 1), weir_bind_buffer("x", x), weir_bind_buffer("x", x)),
                   WEIR_ERR_INVALID, "'x' is given twice");
    ASSERT_ALL(x, 0);
}
END_TEST

START_TEST(a_copy_is_refused_when_its_slots_turn_out_to_overlap) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, 4), *out = weir_slot("out", WEIR_U32, 4);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *low = view(x, 0, 4), *middle = view(x, 3, 4);
    ASSERT_REFUSED(
        WEIR_BIND(weir_op_copy(out, in), weir_bind_buffer("in", low), weir_bind_buffer("out", middle)),
        WEIR_ERR_INVALID, "overlap");
}
END_TEST

START_TEST(a_scalar_slot_keeps_its_value_until_it_is_bound) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    weir_device_op *op = weir_op_scalar_slot(add(x, 1), "amount", "step");
    ASSERT_RUNS(WEIR_BIND(weir_ref(op), weir_bind_scalar("step", weir_arg_u32(20))));
    ASSERT_RUNS(weir_ref(op));
    ASSERT_ALL(x, 21);
    ASSERT_REFUSED(WEIR_BIND(op, weir_bind_scalar("step", weir_arg_i32(1))), WEIR_ERR_INVALID,
                   "slot 'step' is a scalar u32, but is bound to i32");
}
END_TEST

START_TEST(counts_that_use_a_scalar_slot_are_checked_at_submit) {
    WEIR_AUTO weir_buffer *x = new_u32(4, 0);
    weir_device_op *op = weir_op_scalar_slot(weir_op_scalar_slot(add(x, 1), "n", "n"), "amount", "amount");
    ASSERT_RUNS(WEIR_BIND(weir_ref(op), weir_bind_scalar("n", weir_arg_u64(3)),
                          weir_bind_scalar("amount", weir_arg_u32(7))));
    ASSERT_ELEMENTS(x, 7, 7, 7, 0);
    ASSERT_REFUSED(WEIR_BIND(op, weir_bind_scalar("n", weir_arg_u64(5))), WEIR_ERR_INVALID,
                   "'x' needs 5 elements, but the buffer has 4");
}
END_TEST

START_TEST(only_a_scalar_of_a_launch_can_become_a_scalar_slot) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    ASSERT_REFUSED(weir_op_scalar_slot(add(x, 1), "x", "s"), WEIR_ERR_INVALID, "'x'");
    ASSERT_REFUSED(weir_op_scalar_slot(add(x, 1), "size", "s"), WEIR_ERR_INVALID, "'size'");
    ASSERT_REFUSED(weir_op_scalar_slot(fill(x, 1), "n", "s"), WEIR_ERR_INVALID, "launch");
    ASSERT_REFUSED(weir_op_scalar_slot(add(x, 1), NULL, "s"), WEIR_ERR_INVALID, "needs the names");
    ASSERT_REFUSED(weir_op_scalar_slot(add(x, 1), "n", ""), WEIR_ERR_INVALID, "needs the names");
}
END_TEST

START_TEST(a_wrong_descriptor_is_reported_by_its_user) {
    WEIR_AUTO weir_buffer *nameless = weir_slot("", WEIR_U32, N), *huge = weir_temp(WEIR_U32, SIZE_MAX);
    WEIR_AUTO weir_buffer *nowhere = weir_host(WEIR_U32, NULL, N), *x = new_u32(N, 0);
    ASSERT_REFUSED(fill(nameless, 1), WEIR_ERR_INVALID, "a slot needs a name");
    ASSERT_REFUSED(fill(huge, 1), WEIR_ERR_INVALID, "limit of 2^56 bytes");
    ASSERT_REFUSED(weir_op_copy(x, nowhere), WEIR_ERR_INVALID, "host memory of 8 elements is NULL");
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *unsound = weir_slot_with_default("x", temp);
    ASSERT_REFUSED(fill(unsound, 1), WEIR_ERR_INVALID, "a slot's default is a temp");
}
END_TEST

void add_slot_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "slot");
    tcase_add_test(tests, runs_in_flight_each_have_their_own_temp);
    tcase_add_test(tests, a_temp_cannot_be_read_before_it_is_written);
    tcase_add_test(tests, views_of_a_temp_share_its_memory);
    tcase_add_test(tests, slots_take_device_pinned_host_and_temp_buffers);
    tcase_add_test(tests, slots_of_one_name_are_one_slot);
    tcase_add_test(tests, a_view_of_a_slot_is_a_view_of_its_value);
    tcase_add_test(tests, a_default_stands_in_until_the_slot_is_bound);
    tcase_add_test(tests, the_innermost_bind_wins);
    tcase_add_test(tests, a_slot_can_be_bound_to_another_slot);
    tcase_add_test(tests, a_wrong_binding_is_refused);
    tcase_add_test(tests, a_copy_is_refused_when_its_slots_turn_out_to_overlap);
    tcase_add_test(tests, a_scalar_slot_keeps_its_value_until_it_is_bound);
    tcase_add_test(tests, counts_that_use_a_scalar_slot_are_checked_at_submit);
    tcase_add_test(tests, only_a_scalar_of_a_launch_can_become_a_scalar_slot);
    tcase_add_test(tests, a_wrong_descriptor_is_reported_by_its_user);
}
