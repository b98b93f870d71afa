/* Binding a graph's slots, and composing its replays. */
#include "freezing.h"

enum { N = 8 };

static const size_t request_sizes[] = {1, 7, 4096, 100001, 3 * MIB / 4 + 1};

START_TEST(host_slots_carry_each_request) {
    size_t count = request_sizes[_i];
    WEIR_AUTO weir_graph *graph = freeze(request(count));
    uint32_t *in = malloc(count * sizeof *in), *out = malloc(count * sizeof *out);
    for (uint32_t first = 0; first < 3; first++) {
        count_from(first, in, count);
        ASSERT_RUNS(replay_on_host(graph, in, out, count));
        ASSERT_ANSWERS(out, count, first);
    }
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REPLAYS), 3);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REBUILDS), 0);
    free(in);
    free(out);
}
END_TEST

START_TEST(a_slot_changes_its_kind_of_memory_between_replays) {
    WEIR_AUTO weir_graph *graph = freeze_with(
        request(N), WEIR_GRAPH_OPTIONS(.max_instances = 1, .skip_passes = _i ? WEIR_PASS_ALL : 0));
    uint32_t host_in[N], host_out[N], result[N];
    /* Views, so that the addresses are not aligned as the freeze's were. */
    WEIR_AUTO weir_buffer *device = new_u32(2 * N + 1, 0), *pinned = new_pinned_u32(2 * N + 1, 0);
    weir_buffer *ins[] = {weir_host(WEIR_U32, host_in, N), view(device, 1, N), view(pinned, 1, N),
                          weir_temp(WEIR_U32, N)};
    weir_buffer *outs[] = {weir_host(WEIR_U32, host_out, N), view(device, N + 1, N), view(pinned, N + 1, N),
                           weir_temp(WEIR_U32, N)};
    for (uint32_t i = 0; i < 16; i++) {
        uint32_t source[N];
        count_from(i, source, N);
        weir_buffer *in = ins[i / 4], *out = outs[i % 4];
        ASSERT_RUNS(WEIR_ALL(
            upload(in, source),
            WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("in", in), weir_bind_buffer("out", out)),
            download(result, out)));
        ASSERT_ANSWERS(result, N, i);
    }
    for (int i = 0; i < 4; i++) {
        weir_unref(ins[i]);
        weir_unref(outs[i]);
    }
}
END_TEST

START_TEST(a_replay_takes_the_instance_that_has_its_buffers) {
    WEIR_AUTO weir_buffer *a = new_u32(N, 0), *b = new_u32(N, 0), *slot = weir_slot_with_default("x", a);
    WEIR_AUTO weir_graph *graph = freeze_with(add(slot, 1), WEIR_GRAPH_OPTIONS(.instances = 2));
    for (int i = 0; i < 10; i++)
        ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", i % 2 ? b : a)));
    ck_assert_uint_le(weir_graph_counter(graph, WEIR_GRAPH_PATCHES), 2);
    ASSERT_ALL(a, 5);
    ASSERT_ALL(b, 5);
}
END_TEST

START_TEST(only_changed_nodes_are_patched) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N), *fixed = new_u32(N, 0), *a = new_u32(N, 0),
                          *b = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph =
        freeze_with(WEIR_ALL(add(fixed, 1), add(slot, 1)), WEIR_GRAPH_OPTIONS(.max_instances = 1));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", a)));
    uint64_t patches = weir_graph_counter(graph, WEIR_GRAPH_PATCHES);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", a)));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_PATCHES), patches);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", b)));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_PATCHES), patches + 1);
    ASSERT_ALL(a, 2);
    ASSERT_ALL(b, 1);
    ASSERT_ALL(fixed, 3);
}
END_TEST

START_TEST(views_of_slots_and_temps_keep_their_offsets) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, 4), *middle = view(slot, 1, 2);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 4), *end = view(temp, 2, 2), *x = new_u32(6, 9),
                          *value = view(x, 2, 4);
    WEIR_AUTO weir_graph *graph = freeze(WEIR_ALL(iota(temp, 1), weir_op_copy(middle, end)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", value)));
    ASSERT_ELEMENTS(x, 9, 9, 9, 3, 4, 9);
    uint32_t host[] = {7, 7, 7, 7};
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_host("x", host, sizeof host)));
    ck_assert_mem_eq(host, ((uint32_t[]){7, 3, 4, 7}), sizeof host);
}
END_TEST

START_TEST(a_2d_copy_to_a_host_slot_leaves_the_gaps_alone) {
    WEIR_AUTO weir_buffer *out = weir_slot("out", WEIR_U32, 6), *temp = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_graph *graph = freeze(WEIR_ALL(iota(temp, 1), weir_op_copy_2d(out, 3, temp, 4, 2, 2)));
    uint32_t host[] = {9, 9, 9, 9, 9, 9};
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_host("out", host, sizeof host)));
    ck_assert_mem_eq(host, ((uint32_t[]){1, 2, 9, 5, 6, 9}), sizeof host);
}
END_TEST

START_TEST(defaults_return_when_a_replay_does_not_bind) {
    WEIR_AUTO weir_buffer *usual = new_u32(N, 0), *other = new_u32(N, 0),
                          *slot = weir_slot_with_default("x", usual);
    WEIR_AUTO weir_graph *graph = freeze(weir_op_scalar_slot(add(slot, 1), "amount", "step"));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", other),
                          weir_bind_scalar("step", weir_arg_u32(50))));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(usual, 2);
    ASSERT_ALL(other, 50);
}
END_TEST

START_TEST(queued_replays_each_keep_their_own_scalar) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = freeze(weir_op_scalar_slot(add(x, 0), "amount", "step"));
    gate held = gate_new();
    start(gated(held, add(x, 0)), NULL);
    for (uint32_t bit = 0; bit < 20; bit++)
        start(WEIR_BIND(weir_op_replay(graph), weir_bind_scalar("step", weir_arg_u32(1U << bit))), NULL);
    run_for(5);
    gate_free(held);
    drain();
    ASSERT_ALL(x, (1U << 20) - 1);
}
END_TEST

START_TEST(a_slot_bound_before_the_freeze_is_not_a_parameter) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N), *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = freeze(WEIR_BIND(add(slot, 1), weir_bind_buffer("x", x)));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(x, 1);
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", x)), WEIR_ERR_INVALID,
                   "no open slot 'x'");
}
END_TEST

START_TEST(instances_replay_side_by_side) {
    bool made_on_demand = _i;
    WEIR_AUTO weir_buffer *flags = weir_slot("flags", WEIR_U32, 3);
    WEIR_AUTO weir_graph *graph = freeze_with(
        gate_op((gate){flags}), WEIR_GRAPH_OPTIONS(.instances = made_on_demand ? 1 : 2, .max_instances = 2));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_INSTANCES), made_on_demand ? 1 : 2);
    gate gates[] = {gate_new(), gate_new(), gate_new()};
    for (int i = 0; i < 3; i++)
        start(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("flags", gates[i].flags)), NULL);
    RUN_UNTIL(gate_entered(gates[0]) + gate_entered(gates[1]) + gate_entered(gates[2]) >= 2);
    run_for(10);
    ck_assert_int_eq(gate_entered(gates[0]) + gate_entered(gates[1]) + gate_entered(gates[2]), 2);
    for (int i = 0; i < 3; i++) gate_free(gates[i]);
    drain();
    ck_assert_uint_eq(counter(WEIR_RUNTIME_COMPLETED), 3);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_INSTANCES), 2);
}
END_TEST

START_TEST(a_replay_is_ordered_like_any_other_op) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = freeze(mix(y, x));
    gate held = gate_new();
    start(WEIR_ALL(gated(held, fill(x, 1)), weir_op_replay(graph), fill(x, 10), weir_op_replay(graph)), NULL);
    start(add(y, 100), NULL);
    run_for(10);
    gate_free(held);
    drain();
    ASSERT_ALL(y, 133);
}
END_TEST

START_TEST(a_replay_is_inlined_in_another_graph) {
    weir_graph *inner = freeze(request(N));
    WEIR_AUTO weir_buffer *between = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_graph *outer =
        freeze(WEIR_ALL(WEIR_BIND(weir_op_replay(inner), weir_bind_buffer("out", between)),
                        WEIR_BIND(weir_op_replay(inner), weir_bind_buffer("in", between))));
    uint32_t in[N], out[N];
    count_from(0, in, N);
    ASSERT_RUNS(replay_on_host(outer, in, out, N));
    ck_assert_uint_eq(weir_graph_counter(inner, WEIR_GRAPH_REPLAYS), 0);
    weir_unref(inner);
    ASSERT_RUNS(replay_on_host(outer, in, out, N));
    for (uint32_t i = 0; i < N; i++) ck_assert_uint_eq(out[i], 9 * i + 20);
}
END_TEST

START_TEST(a_cancelled_replay_leaves_host_memory_alone_and_its_instance_usable) {
    gate held = gate_new();
    WEIR_AUTO weir_graph *graph =
        freeze_with(gated(held, request(N)), WEIR_GRAPH_OPTIONS(.max_instances = 1));
    uint32_t in[N], abandoned[N] = {0}, out[N];
    count_from(4, in, N);
    outcome seen = {0};
    WEIR_AUTO weir_future *future = submit(replay_on_host(graph, in, abandoned, N), &seen);
    RUN_UNTIL(gate_entered(held));
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(seen.calls);
    start(replay_on_host(graph, in, out, N), NULL);
    gate_free(held);
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_HOST_ALL(abandoned, N, 0);
    ASSERT_ANSWERS(out, N, 4);
}
END_TEST

START_TEST(a_replay_takes_part_in_invalid_ranges) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    WEIR_AUTO weir_graph *writer = freeze(WEIR_ALL(fill(x, 1), add(x, 1))),
                         *reader = freeze(weir_op_copy(y, x));
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    ASSERT_OK(weir_promise_reject(promise, "no input", &err));
    ASSERT_FAILS(after(promise, weir_op_replay(writer)), WEIR_ERR_USER, "no input");
    ASSERT_FAILS(weir_op_replay(reader), WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_RUNS(WEIR_ALL(weir_op_replay(writer), weir_op_replay(reader)));
    ASSERT_ALL(y, 2);
}
END_TEST

enum { WIDTH = 2, PITCH = 5, MARGIN = 3 };
static const size_t row_counts[] = {16, 17, 18, 100};

/* Each element of the rows must be `in_rows` and each other one `elsewhere`, where 0 stands for invalid. */
static void assert_rows(weir_buffer *whole, size_t rows, uint32_t in_rows, uint32_t elsewhere) {
    for (size_t i = 0; i < weir_buffer_count(whole); i++) {
        bool in_row = i >= MARGIN && i < MARGIN + rows * PITCH && (i - MARGIN) % PITCH < WIDTH;
        uint32_t expected = in_row ? in_rows : elsewhere, found = 0;
        WEIR_AUTO weir_buffer *one = view(whole, i, 1);
        weir_status status = weir_buffer_read(one, &found, sizeof found, NULL);
        ck_assert_msg(status == (expected ? WEIR_OK : WEIR_ERR_DEPENDENCY) && found == expected,
                      "element %zu is %u (%s), expected %u", i, found, weir_status_name(status), expected);
    }
}

static void abandon(weir_device_op *op) {
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *future = submit(after(never, op), NULL);
    ck_assert(weir_future_cancel(future));
    drain();
}

static weir_device_op *frozen_if(bool frozen, weir_device_op *op) {
    if (!frozen) return op;
    WEIR_AUTO weir_graph *graph = freeze(op);
    return weir_op_replay(graph);
}

START_TEST(a_2d_copy_spoils_repairs_and_needs_exactly_its_rows) {
    bool frozen = _i % 2;
    size_t rows = row_counts[_i / 2];
    WEIR_AUTO weir_buffer *whole = new_u32(MARGIN + rows * PITCH + MARGIN, 1),
                          *grid = view(whole, MARGIN, rows * PITCH), *packed = new_u32(rows * WIDTH, 2),
                          *back = new_u32(rows * WIDTH, 0);
    weir_device_op *scatter = frozen_if(frozen, weir_op_copy_2d(grid, PITCH, packed, WIDTH, WIDTH, rows));
    weir_device_op *gather = frozen_if(frozen, weir_op_copy_2d(back, WIDTH, grid, PITCH, WIDTH, rows));
    abandon(weir_ref(scatter));
    assert_rows(whole, rows, 0, 1);
    ASSERT_RUNS(weir_ref(scatter));
    assert_rows(whole, rows, 2, 1);

    abandon(fill(whole, 3));
    ASSERT_RUNS(scatter);
    assert_rows(whole, rows, 2, 0);
    ASSERT_RUNS(weir_ref(gather));
    ASSERT_ALL(back, 2);

    WEIR_AUTO weir_buffer *last = view(grid, (rows - 1) * PITCH + WIDTH - 1, 1);
    abandon(fill(last, 3));
    ASSERT_FAILS(gather, WEIR_ERR_DEPENDENCY, "invalid");
}
END_TEST

void add_replay_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "replay");
    tcase_add_loop_test(tests, host_slots_carry_each_request, 0, LENGTH(request_sizes));
    tcase_add_loop_test(tests, a_slot_changes_its_kind_of_memory_between_replays, 0, 2);
    tcase_add_test(tests, only_changed_nodes_are_patched);
    tcase_add_test(tests, a_replay_takes_the_instance_that_has_its_buffers);
    tcase_add_test(tests, views_of_slots_and_temps_keep_their_offsets);
    tcase_add_test(tests, a_2d_copy_to_a_host_slot_leaves_the_gaps_alone);
    tcase_add_test(tests, defaults_return_when_a_replay_does_not_bind);
    tcase_add_test(tests, queued_replays_each_keep_their_own_scalar);
    tcase_add_test(tests, a_slot_bound_before_the_freeze_is_not_a_parameter);
    tcase_add_loop_test(tests, instances_replay_side_by_side, 0, 2);
    tcase_add_test(tests, a_replay_is_ordered_like_any_other_op);
    tcase_add_test(tests, a_replay_is_inlined_in_another_graph);
    tcase_add_test(tests, a_cancelled_replay_leaves_host_memory_alone_and_its_instance_usable);
    tcase_add_test(tests, a_replay_takes_part_in_invalid_ranges);
    tcase_add_loop_test(tests, a_2d_copy_spoils_repairs_and_needs_exactly_its_rows, 0,
                        2 * LENGTH(row_counts));
}
