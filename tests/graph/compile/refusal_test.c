/* What cannot be frozen, or replayed. */
#include "freezing.h"

#include <stdio.h>

enum { N = 8 };

#define ASSERT_NOT_FROZEN(op, status, text) ASSERT_NULL(weir_graph_freeze(rt, op, NULL, &err), status, text)

static weir_device_op *nothing_more(void *data, void *const *memory) {
    (void)data, (void)memory;
    return NULL;
}

START_TEST(ops_that_need_the_host_cannot_be_frozen) {
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    WEIR_AUTO weir_event *event = weir_event_new(ctx, &err);
    int calls = 0;
    weir_device_op *ops[] = {count_call(&calls), weir_op_and_then(weir_op_empty(), nothing_more, NULL),
                             weir_op_wait_promise(promise), weir_op_wait_event(event), weir_op_record(event)};
    for (size_t i = 0; i < LENGTH(ops); i++) {
        ck_assert_ptr_null(weir_graph_freeze(rt, weir_op_label(ops[i], "culprit"), NULL, &err));
        ck_assert_ptr_nonnull(strstr(err.message, "culprit: "));
        ASSERT_ERROR(err, WEIR_ERR_UNSUPPORTED, "cannot be frozen");
    }
    ck_assert_int_eq(calls, 0);
    ASSERT_OK(weir_event_sync(event, &err));
}
END_TEST

START_TEST(host_memory_enters_only_through_a_slot) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    uint32_t host[N] = {0};
    ASSERT_NOT_FROZEN(upload(x, host), WEIR_ERR_UNSUPPORTED, "only through a slot");
    ASSERT_NOT_FROZEN(WEIR_BIND(request(N), weir_bind_host("in", host, sizeof host)), WEIR_ERR_UNSUPPORTED,
                      "'in' is host memory");
}
END_TEST

START_TEST(slots_of_one_name_must_agree) {
    WEIR_AUTO weir_buffer *a = weir_slot("x", WEIR_U32, N), *b = weir_slot("x", WEIR_U32, N + 1);
    ASSERT_NOT_FROZEN(WEIR_ALL(add(a, 1), add(b, 1)), WEIR_ERR_INVALID, "two slots named 'x' differ");
}
END_TEST

START_TEST(wrong_arguments_are_errors) {
    ASSERT_NOT_FROZEN(NULL, WEIR_ERR_INVALID, "the op is NULL");
    ASSERT_NOT_FROZEN(add(NULL, 1), WEIR_ERR_INVALID, "parameter 'x'");
    ASSERT_NULL(weir_graph_freeze(NULL, weir_op_empty(), NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_NULL(weir_graph_freeze(rt, weir_op_empty(), &(weir_graph_options){0}, &err), WEIR_ERR_INVALID,
                "has size 0");
    ASSERT_NULL(
        weir_graph_freeze(rt, weir_op_empty(), WEIR_GRAPH_OPTIONS(.instances = 3, .max_instances = 2), &err),
        WEIR_ERR_INVALID, "instances");
    ASSERT_NULL(weir_graph_freeze(rt, weir_op_empty(), WEIR_GRAPH_OPTIONS(.instances = 257), &err),
                WEIR_ERR_LIMIT, "257 instances are past the limit of 256");
    ASSERT_NULL(weir_graph_freeze(rt, weir_op_empty(), WEIR_GRAPH_OPTIONS(.max_instances = 257), &err),
                WEIR_ERR_LIMIT, "257 instances are past the limit of 256");
    ASSERT_NULL(weir_graph_freeze(rt, weir_op_empty(), WEIR_GRAPH_OPTIONS(.skip_passes = 1 << 30), &err),
                WEIR_ERR_INVALID, "no weir_pass");
    ASSERT_REFUSED(weir_op_replay(NULL), WEIR_ERR_INVALID, "NULL");
    ck_assert_uint_eq(weir_graph_counter(NULL, WEIR_GRAPH_NODES), 0);
    WEIR_AUTO weir_graph *graph = freeze(request(N));
    ck_assert_uint_eq(weir_graph_counter(graph, (weir_graph_counter_id)99), 0);
}
END_TEST

START_TEST(a_replay_checks_its_bindings) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N), *x = new_u32(N, 0), *small = view(x, 0, 4),
                          *sealed = new_u32(N, 0);
    ASSERT_OK(weir_buffer_seal(sealed, &err));
    WEIR_AUTO weir_graph *graph = freeze(weir_op_scalar_slot(add(slot, 1), "n", "n"));
    uint32_t host[N];
    ASSERT_REFUSED(weir_op_replay(graph), WEIR_ERR_INVALID, "slot 'x' is not bound");
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", small)), WEIR_ERR_INVALID,
                   "slot 'x' is u32[8], but is bound to u32[4]");
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", sealed)), WEIR_ERR_INVALID,
                   "'x' is sealed");
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(graph), weir_bind_host("x", host, sizeof host)), WEIR_ERR_INVALID,
                   "only copies can reach");
    ASSERT_REFUSED(
        WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", x), weir_bind_scalar("n", weir_arg_u32(1))),
        WEIR_ERR_INVALID, "slot 'n' is a scalar u64");
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", x),
                             weir_bind_scalar("n", weir_arg_u64(N + 1))),
                   WEIR_ERR_INVALID, "needs 9 elements, but the buffer has 8");
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REPLAYS), 0);
    ASSERT_ALL(x, 0);
}
END_TEST

START_TEST(a_buffer_sealed_after_the_freeze_is_not_written) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1);
    WEIR_AUTO weir_graph *graph = freeze(add(x, 1));
    ASSERT_OK(weir_buffer_seal(x, &err));
    ASSERT_REFUSED(weir_op_replay(graph), WEIR_ERR_INVALID, "sealed");
    ASSERT_ALL(x, 1);
}
END_TEST

START_TEST(a_graph_replays_on_its_own_runtime_alone) {
    WEIR_AUTO weir_graph *graph = freeze(weir_op_empty());
    WEIR_AUTO weir_runtime *other = weir_runtime_new(loop, ctx, NULL, &err);
    ASSERT_STATUS(weir_sync(other, weir_op_replay(graph), &err), WEIR_ERR_INVALID, "runtime");
}
END_TEST

START_TEST(a_graph_cannot_read_the_unwritten_part_of_its_temp) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *low = view(temp, 0, N - 1),
                          *out = weir_slot("out", WEIR_U32, N);
    const char *why = "read before anything writes it";
    ASSERT_NOT_FROZEN(WEIR_ALL(fill(low, 1), weir_op_copy(out, temp)), WEIR_ERR_INVALID, why);
    ASSERT_NOT_FROZEN(add(temp, 1), WEIR_ERR_INVALID, why);
    ASSERT_NOT_FROZEN(
        WEIR_ALL(test_kernels_iota(mod, weir_launch_1d(0), 0, 1, temp), weir_op_copy(out, temp)),
        WEIR_ERR_INVALID, why);
}
END_TEST

static weir_device_op *replay_on(weir_graph *graph, weir_buffer *x) {
    return WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", x));
}

START_TEST(a_temp_bound_to_a_slot_is_read_only_where_it_was_written) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N), *low = view(slot, 0, N - 1);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *last = view(temp, N - 1, 1);
    WEIR_AUTO weir_graph *updates = freeze(add(slot, 1)), *writes_low = freeze(fill(low, 5));
    const char *why = "read before anything writes it";
    uint32_t values[N];
    ASSERT_REFUSED(replay_on(updates, temp), WEIR_ERR_INVALID, why);
    ASSERT_REFUSED(WEIR_ALL(replay_on(writes_low, temp), download(values, temp)), WEIR_ERR_INVALID, why);
    ASSERT_RUNS(WEIR_ALL(replay_on(writes_low, temp), fill(last, 5), replay_on(updates, temp),
                         download(values, temp)));
    ASSERT_HOST_ALL(values, N, 6);
}
END_TEST

START_TEST(a_misspelt_binding_is_named) {
    WEIR_AUTO weir_graph *graph = freeze(request(N));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("inn", x), weir_bind_buffer("out", x)),
                   WEIR_ERR_INVALID, "slot 'in' is not bound; there are bindings for 'inn'");
    ASSERT_REFUSED(WEIR_BIND(request(N), weir_bind_buffer("in", x), weir_bind_buffer("oot", x)),
                   WEIR_ERR_INVALID, "slot 'out' is not bound; there are bindings for 'oot'");
    ASSERT_REFUSED(WEIR_BIND(request(N), weir_bind_buffer("a", x), weir_bind_buffer("b", x),
                             weir_bind_buffer("c", x), weir_bind_buffer("d", x), weir_bind_buffer("e", x)),
                   WEIR_ERR_INVALID, "'a', 'b', 'c', 'd', ...");
}
END_TEST

static weir_device_op *replay_in_place(weir_device_op *op, weir_buffer *x) {
    WEIR_AUTO weir_graph *graph = freeze(op);
    return WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("in", x), weir_bind_buffer("out", x));
}

START_TEST(control_flow_runs_in_place_where_its_order_allows) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N), *out = weir_slot("out", WEIR_U32, N);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *x = new_u32(N, 1), *two = new_u32(1, 2);
    ASSERT_RUNS(replay_in_place(
        WEIR_ALL(weir_op_copy(temp, in), add(temp, 1), weir_op_if(two, weir_op_copy(out, temp))), x));
    ASSERT_ALL(x, 2);
    ASSERT_RUNS(replay_in_place(weir_op_repeat(two, weir_op_if(two, request(N))), x));
    ASSERT_ALL(x, 38);

    weir_device_op *unordered[] = {
        weir_op_repeat(two, WEIR_ALL(weir_op_copy(temp, in), fill(out, 0))),
        WEIR_ALL(weir_op_copy(temp, in), weir_op_if(two, fill(out, 0))),
        WEIR_ALL(weir_op_if(two, weir_op_copy(temp, in)), weir_op_if(two, fill(out, 0))),
        weir_op_if(two, weir_op_copy(out, in))};
    for (size_t i = 0; i < LENGTH(unordered); i++)
        ASSERT_REFUSED(replay_in_place(unordered[i], x), WEIR_ERR_INVALID, "overlapping memory");
}
END_TEST

/* Even slots are read and odd ones written, by steps with no order among them. Each in turn is moved half
 * over each other one. */
START_TEST(overlaps_are_found_among_many_slots) {
    enum { SLOTS = 12, APART = 4 };
    WEIR_AUTO weir_buffer *all = new_u32((size_t)SLOTS * APART, 0);
    char names[SLOTS][16];
    weir_device_op *steps[SLOTS];
    for (int i = 0; i < SLOTS; i++) {
        snprintf(names[i], sizeof names[i], "s%d", i);
        WEIR_AUTO weir_buffer *slot = weir_slot(names[i], WEIR_U32, 2), *temp = weir_temp(WEIR_U32, 2);
        steps[i] = i % 2 ? fill(slot, 1) : weir_op_copy(temp, slot);
    }
    WEIR_AUTO weir_graph *graph = freeze(weir_op_all(steps, SLOTS));
    for (size_t pair = 0; pair < (size_t)SLOTS * SLOTS; pair++) {
        size_t moved = pair / SLOTS, under = pair % SLOTS;
        weir_binding bindings[SLOTS];
        for (size_t i = 0; i < SLOTS; i++)
            bindings[i] =
                weir_bind_buffer(names[i], view(all, i == moved ? under * APART + 1 : i * APART, 2));
        weir_device_op *op = weir_op_bind(weir_op_replay(graph), bindings, SLOTS);
        for (size_t i = 0; i < SLOTS; i++) weir_unref(bindings[i].arg.as.buffer);
        if (moved != under && (moved % 2 || under % 2))
            ASSERT_REFUSED(op, WEIR_ERR_INVALID, "overlapping memory");
        else
            ASSERT_RUNS(op);
    }
}
END_TEST

void add_refusal_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "refusal");
    tcase_add_test(tests, ops_that_need_the_host_cannot_be_frozen);
    tcase_add_test(tests, host_memory_enters_only_through_a_slot);
    tcase_add_test(tests, slots_of_one_name_must_agree);
    tcase_add_test(tests, wrong_arguments_are_errors);
    tcase_add_test(tests, a_replay_checks_its_bindings);
    tcase_add_test(tests, a_misspelt_binding_is_named);
    tcase_add_test(tests, control_flow_runs_in_place_where_its_order_allows);
    tcase_add_test(tests, overlaps_are_found_among_many_slots);
    tcase_add_test(tests, a_buffer_sealed_after_the_freeze_is_not_written);
    tcase_add_test(tests, a_graph_replays_on_its_own_runtime_alone);
    tcase_add_test(tests, a_graph_cannot_read_the_unwritten_part_of_its_temp);
    tcase_add_test(tests, a_temp_bound_to_a_slot_is_read_only_where_it_was_written);
}
