/* The passes: what each does to a graph, and that none changes a result. */
#include "freezing.h"

enum { N = 1024 };

static const uint64_t skipped[] = {0,
                                   WEIR_PASS_PRUNE_EDGES,
                                   WEIR_PASS_SHARE_TEMPS,
                                   WEIR_PASS_COPY_BY_KERNEL,
                                   WEIR_PASS_PROGRAMMATIC,
                                   WEIR_PASS_SIGNAL_IN_GRAPH,
                                   WEIR_PASS_LIMIT_WIDTH,
                                   WEIR_PASS_ALL};

static weir_graph *freeze_with_only(uint64_t passes, weir_device_op *op) {
    return freeze_with(op, WEIR_GRAPH_OPTIONS(.skip_passes = WEIR_PASS_ALL & ~passes));
}

START_TEST(no_pass_changes_a_result) {
    WEIR_AUTO weir_buffer *total = new_u32(N, 0), *a = weir_temp(WEIR_U32, N), *b = weir_temp(WEIR_U32, N),
                          *c = weir_temp(WEIR_U32, N);
    weir_device_op *diamond = WEIR_ALL(fill(a, 1), weir_op_copy(b, a), add(a, 1), add(b, 2), mix(b, a),
                                       weir_op_copy(c, b), mix(total, c));
    WEIR_AUTO weir_graph *graph = freeze_with(WEIR_ALL(diamond, request(N)),
                                              WEIR_GRAPH_OPTIONS(.instances = 2, .skip_passes = skipped[_i]));
    uint32_t in[6][N], out[6][N];
    for (uint32_t i = 0; i < 6; i++) {
        count_from(i, in[i], N);
        start(replay_on_host(graph, in[i], out[i], N), NULL);
    }
    drain();
    for (uint32_t i = 0; i < 6; i++) ASSERT_ANSWERS(out[i], N, i);
    ASSERT_ALL(total, 6 * 27);
}
END_TEST

START_TEST(fills_and_copies_of_odd_sizes_keep_to_their_bytes) {
    enum { BYTES = 128 };
    WEIR_AUTO weir_buffer *x = weir_buffer_new_pinned(ctx, WEIR_U8, BYTES, &err), *filled = view(x, 3, 37),
                          *copied = view(x, 65, 39), *source = view(x, 2, 39);
    WEIR_AUTO weir_graph *graph = freeze_with_only(
        _i ? WEIR_PASS_ALL : 0, WEIR_ALL(weir_op_fill(filled, weir_arg_u8(5)), weir_op_copy(copied, source)));
    uint8_t expected[BYTES];
    memset(weir_buffer_data(x), 1, BYTES);
    memset(expected, 1, BYTES);
    memset(expected + 3, 5, 37);
    memset(expected + 66, 5, 37);
    ASSERT_RUNS(weir_op_replay(graph));
    ck_assert_mem_eq(weir_buffer_data(x), expected, BYTES);
}
END_TEST

START_TEST(pruning_drops_an_implied_edge) {
    bool prunes = _i;
    WEIR_AUTO weir_buffer *a = new_u32(N, 0), *b = new_u32(N, 0), *c = new_u32(N, 0);
    /* The last follows the first directly, through c, and by way of the two between. */
    WEIR_AUTO weir_graph *graph = freeze_with_only(prunes ? WEIR_PASS_PRUNE_EDGES : 0,
                                                   WEIR_ALL(mix(a, c), mix(b, a), add(b, 1), mix(c, b)));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_NODES), 4);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_EDGES), prunes ? 3 : 4);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(c, 3);
}
END_TEST

START_TEST(temps_share_memory_only_when_they_are_ordered) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *a = weir_temp(WEIR_U32, N),
                          *b = weir_temp(WEIR_U32, N);
    weir_device_op *first = WEIR_ALL(fill(a, 1), mix(x, a)), *second = WEIR_ALL(fill(b, 2), mix(y, b));
    WEIR_AUTO weir_graph *ordered = freeze(WEIR_THEN(weir_ref(first), weir_ref(second)));
    WEIR_AUTO weir_graph *unshared = freeze_with_only(0, WEIR_THEN(weir_ref(first), weir_ref(second)));
    WEIR_AUTO weir_graph *parallel = freeze(WEIR_ALL(first, second));
    ck_assert_uint_eq(weir_graph_counter(ordered, WEIR_GRAPH_ARENA_BYTES), weir_buffer_bytes(a));
    ck_assert_uint_eq(weir_graph_counter(unshared, WEIR_GRAPH_ARENA_BYTES), 2 * weir_buffer_bytes(a));
    ck_assert_uint_eq(weir_graph_counter(parallel, WEIR_GRAPH_ARENA_BYTES), 2 * weir_buffer_bytes(a));
    ASSERT_RUNS(WEIR_ALL(weir_op_replay(ordered), weir_op_replay(unshared), weir_op_replay(parallel)));
    ASSERT_ALL(x, 9);
    ASSERT_ALL(y, 18);
}
END_TEST

START_TEST(a_chain_of_kernels_gets_programmatic_edges) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *without = freeze_with_only(0, WEIR_ALL(add(x, 1), add(x, 2), add(x, 3)));
    WEIR_AUTO weir_graph *with =
        freeze_with_only(WEIR_PASS_PROGRAMMATIC, WEIR_ALL(add(x, 1), add(x, 2), add(x, 3)));
    ASSERT_RUNS(weir_op_replay(with));
    ASSERT_ALL(x, 6);
    ck_assert_uint_eq(weir_graph_counter(without, WEIR_GRAPH_PROGRAMMATIC_EDGES), 0);
    uint64_t edges = weir_graph_counter(with, WEIR_GRAPH_PROGRAMMATIC_EDGES);
    if (!edges && on_gpu() && !strstr(weir_context_name(ctx), " H") &&
        skip("this GPU may be older than sm_90"))
        return;
    ck_assert_uint_eq(edges, 2);
}
END_TEST

START_TEST(a_replay_completes_only_with_its_last_branch) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    gate left = gate_new(), right = gate_new();
    WEIR_AUTO weir_graph *graph =
        freeze_with_only(_i ? WEIR_PASS_ALL : 0, WEIR_ALL(gate_op(left), gate_op(right), add(x, 1)));
    outcome seen = {0};
    start(weir_op_replay(graph), &seen);
    RUN_UNTIL(gate_entered(left) && gate_entered(right));
    gate_free(right);
    run_for(10);
    ck_assert_int_eq(seen.calls, 0);
    gate_free(left);
    drain();
    ASSERT_SUCCEEDED(seen);
}
END_TEST

START_TEST(a_size_of_zero_freezes_to_nothing_and_keeps_the_order) {
    WEIR_AUTO weir_buffer *none = new_u32(0, 0), *slot = weir_slot("none", WEIR_U32, 0),
                          *temp = weir_temp(WEIR_U32, 0);
    gate first = gate_new(), last = gate_new();
    uint64_t passes = _i ? WEIR_PASS_ALL : 0;
    WEIR_AUTO weir_graph *empty = freeze_with_only(passes, weir_op_empty());
    WEIR_AUTO weir_graph *graph =
        freeze_with_only(passes, WEIR_THEN(gate_op(first), add(none, 1), fill(temp, 1),
                                           weir_op_copy(slot, temp), weir_op_empty(), gate_op(last)));
    ASSERT_RUNS(weir_op_replay(empty));
    start(WEIR_BIND(weir_op_replay(graph), weir_bind_host("none", NULL, 0)), NULL);
    RUN_UNTIL(gate_entered(first));
    run_for(10);
    ck_assert(!gate_entered(last));
    gate_free(first);
    RUN_UNTIL(gate_entered(last));
    gate_free(last);
}
END_TEST

START_TEST(a_shared_op_is_frozen_once) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    weir_device_op *once = weir_op_shared(add(x, 1));
    WEIR_AUTO weir_graph *graph = freeze(WEIR_ALL(weir_ref(once), once));
    WEIR_AUTO weir_graph *twice = freeze(WEIR_ALL(weir_op_replay(graph), weir_op_replay(graph)));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(x, 1);
    ASSERT_RUNS(weir_op_replay(twice));
    ASSERT_ALL(x, 3);
}
END_TEST

START_TEST(a_small_last_copy_is_the_signal_too) {
    size_t count = _i ? N : N + 1;
    WEIR_AUTO weir_buffer *x = new_u32(count, 0), *out = new_pinned_u32(count, 0);
    WEIR_AUTO weir_graph *graph = freeze(WEIR_ALL(add(x, 1), weir_op_copy(out, x)));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_NODES), _i ? 2 : 3);
    for (uint32_t replays = 1; replays <= 50; replays++) {
        ASSERT_RUNS(weir_op_replay(graph));
        ASSERT_HOST_ALL(weir_buffer_data(out), count, replays);
    }
}
END_TEST

START_TEST(only_a_very_wide_fan_out_is_lined_up) {
    enum { LINES = 16 };
    size_t width = _i ? 129 : 128;
    WEIR_AUTO weir_buffer *x = new_u32(width, 0);
    weir_device_op *branches[129];
    for (size_t i = 0; i < width; i++) {
        WEIR_AUTO weir_buffer *part = view(x, i, 1);
        branches[i] = add(part, (uint32_t)i);
    }
    WEIR_AUTO weir_graph *graph = freeze_with_only(WEIR_PASS_LIMIT_WIDTH, weir_op_all(branches, width));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_EDGES), _i ? width - LINES : 0);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_IOTA(x, 0);
}
END_TEST

void add_compile_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "compile");
    tcase_add_loop_test(tests, no_pass_changes_a_result, 0, LENGTH(skipped));
    tcase_add_loop_test(tests, fills_and_copies_of_odd_sizes_keep_to_their_bytes, 0, 2);
    tcase_add_loop_test(tests, pruning_drops_an_implied_edge, 0, 2);
    tcase_add_test(tests, temps_share_memory_only_when_they_are_ordered);
    tcase_add_test(tests, a_chain_of_kernels_gets_programmatic_edges);
    tcase_add_loop_test(tests, a_replay_completes_only_with_its_last_branch, 0, 2);
    tcase_add_loop_test(tests, a_size_of_zero_freezes_to_nothing_and_keeps_the_order, 0, 2);
    tcase_add_test(tests, a_shared_op_is_frozen_once);
    tcase_add_loop_test(tests, a_small_last_copy_is_the_signal_too, 0, 2);
    tcase_add_loop_test(tests, only_a_very_wide_fan_out_is_lined_up, 0, 2);
}
