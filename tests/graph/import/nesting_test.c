/* An imported graph inside another freeze. */
#include "foreign_graphs.h"

enum { SEEDS = 8 };

/* x += 1 and y += 2 side by side, and then y += 3 * x. */
static weir_graph *import_fork(weir_buffer *x, weir_buffer *y) {
    cu_graph raw = new_graph();
    cu_node left = add_adding(raw, NULL, address_of(x), 1), right = add_adding(raw, NULL, address_of(y), 2);
    add_mixing(raw, AFTER(left, right), address_of(y), address_of(x));
    return IMPORT(raw, weir_updates(x), weir_updates(y));
}

START_TEST(its_nodes_are_copied_in_between_slots) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N), *out = weir_slot("out", WEIR_U32, N);
    cu_stream stream = begin_capture();
    launch_add(stream, address_of(x), 1);
    launch_add(stream, address_of(x), 10);
    weir_graph *graph = IMPORT(end_capture(stream), weir_updates(x));
    WEIR_AUTO weir_graph *outer =
        freeze_with(WEIR_ALL(weir_op_copy(x, in), weir_op_replay(graph), weir_op_copy(out, x)),
                    WEIR_GRAPH_OPTIONS(.max_instances = _i ? 4 : 0));
    weir_unref(graph);
    ck_assert_uint_eq(weir_graph_counter(outer, WEIR_GRAPH_NODES), 4);
    ck_assert_uint_eq(weir_graph_counter(outer, WEIR_GRAPH_EDGES), 3);

    enum { REQUESTS = 16 };
    static uint32_t inputs[REQUESTS][N], outputs[REQUESTS][N];
    for (uint32_t i = 0; i < REQUESTS; i++) {
        count_from(100 * i, inputs[i], N);
        start(replay_on_host(outer, inputs[i], outputs[i], N), NULL);
    }
    drain();
    for (uint32_t i = 0; i < REQUESTS; i++) ASSERT_HOST_IOTA(outputs[i], N, 100 * i + 11);
    if (!_i) ck_assert_uint_eq(weir_graph_counter(outer, WEIR_GRAPH_INSTANCES), 1);
}

START_TEST(it_can_be_nested_twice_and_two_deep) {
    weir_testing_seed((uint64_t)_i);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = import_fork(x, y);
    WEIR_AUTO weir_graph *twice = freeze(WEIR_ALL(weir_op_replay(graph), weir_op_replay(graph)));
    WEIR_AUTO weir_graph *thrice = freeze(WEIR_ALL(weir_op_replay(twice), weir_op_replay(graph)));
    ASSERT_RUNS(weir_op_replay(thrice));
    ASSERT_ALL(x, 3);
    ASSERT_ALL(y, 3 * 2 + 3 * (1 + 2 + 3));
}

START_TEST(two_appearances_with_nothing_declared_are_still_ordered) {
    cu_address own = foreign_memory(BYTES);
    cu_graph raw = new_graph();
    add_adding(raw, NULL, own, 1);
    weir_graph *graph = import_with(
        raw, WEIR_IMPORT_OPTIONS(.data = weir__pointer(own), .destroy_data = free_foreign_memory));
    weir_graph *outer = freeze_with(WEIR_ALL(weir_op_replay(graph), weir_op_replay(graph)),
                                    WEIR_GRAPH_OPTIONS(.skip_passes = WEIR_PASS_SIGNAL_IN_GRAPH));
    ck_assert_uint_eq(weir_graph_counter(outer, WEIR_GRAPH_NODES), 2);
    ck_assert_uint_eq(weir_graph_counter(outer, WEIR_GRAPH_EDGES), 1);
    weir_unref(outer);
    weir_unref(graph);
    ASSERT_OK(weir_context_trim(ctx, &err)); /* the memory is freed while `ctx` is there */
}

/* While one graph that holds the import is on the device, no other instance or graph that holds it starts. */
START_TEST(replays_never_overlap_whichever_graph_holds_them) {
    WEIR_AUTO weir_buffer *runs = new_pinned_u32(N, 0);
    cu_graph raw = new_graph();
    add_adding(raw, NULL, address_of(runs), 1);
    WEIR_AUTO weir_graph *graph = import_with(raw, NULL); /* `runs` is as good as private memory */
    gate closed = gate_new();
    WEIR_AUTO weir_graph *held =
        freeze_with(WEIR_THEN(weir_op_replay(graph), gate_op(closed)), WEIR_GRAPH_OPTIONS(.instances = 4));
    WEIR_AUTO weir_graph *other = freeze(weir_op_replay(graph));
    start(weir_op_replay(held), NULL);
    RUN_UNTIL(gate_entered(closed));
    weir_graph *const rivals[] = {held, other, graph};
    start(weir_op_replay(rivals[_i]), NULL);
    run_for(30);
    ASSERT_HOST_ALL(weir_buffer_data(runs), N, 1);
    gate_open(closed);
    drain();
    gate_free(closed);
    ASSERT_ALL(runs, 2);
}

START_TEST(another_runtime_cannot_run_it_meanwhile) {
    WEIR_AUTO weir_graph *graph = import_with(new_graph(), NULL);
    WEIR_AUTO weir_runtime *second = weir_runtime_new(NULL, ctx, NULL, &err);
    WEIR_AUTO weir_graph *there = weir_graph_freeze(second, weir_op_replay(graph), NULL, &err);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    start(after(go, weir_op_replay(graph)), NULL);
    ASSERT_STATUS(weir_sync(second, weir_op_replay(there), &err), WEIR_ERR_BUSY, "replay");
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_OK(weir_sync(second, weir_op_replay(there), &err));
}

START_TEST(it_is_the_body_of_a_loop) {
    weir_testing_seed((uint64_t)_i / 2);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *count = new_u32(1, 3);
    WEIR_AUTO weir_graph *graph = import_fork(x, y);
    weir_device_op *program = WEIR_ALL(weir_op_repeat(count, weir_op_replay(graph)), add(y, 1000));
    WEIR_AUTO weir_graph *outer = _i % 2 ? freeze(weir_ref(program)) : NULL;
    ASSERT_RUNS(outer ? weir_op_replay(outer) : weir_ref(program));
    weir_unref(program);
    ASSERT_ALL(x, 3);
    ASSERT_ALL(y, 3 * 2 + 3 * (1 + 2 + 3) + 1000);
}

START_TEST(it_is_in_a_body_beside_control_flow) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    WEIR_AUTO weir_buffer *count = new_u32(1, 2), *condition = new_u32(1, (uint32_t)_i);
    WEIR_AUTO weir_graph *graph = import_fork(x, y), *nothing = import_with(new_graph(), NULL);
    weir_device_op *body = WEIR_ALL(weir_op_replay(graph), weir_op_if(condition, weir_op_replay(graph)),
                                    weir_op_if(condition, weir_op_replay(nothing)));
    WEIR_AUTO weir_graph *outer = freeze(weir_op_repeat(count, body));
    ASSERT_RUNS(weir_op_replay(outer));
    ASSERT_ALL(x, _i ? 4 : 2);
    ASSERT_ALL(y, _i ? 4 * 2 + 3 * 10 : 2 * 2 + 3 * 3);
}

START_TEST(a_body_moves_managed_memory_by_kernel) {
    if (lacks_managed_memory()) return;
    WEIR_AUTO weir_buffer *managed = weir_buffer_new_managed(ctx, WEIR_U32, N, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *condition = new_u32(1, 1);
    cu_graph raw = new_graph();
    cu_node filled = add_fill(raw, NULL, address_of(managed), 6, N);
    add_copy(raw, AFTER(filled), address_of(x), address_of(managed), BYTES);
    WEIR_AUTO weir_graph *graph = IMPORT(raw, weir_scratch(managed), weir_writes(x));
    WEIR_AUTO weir_graph *outer = freeze_with(weir_op_if(condition, weir_op_replay(graph)),
                                              WEIR_GRAPH_OPTIONS(.skip_passes = WEIR_PASS_ALL));
    ASSERT_RUNS(weir_op_replay(outer));
    ASSERT_ALL(x, 6);
}

START_TEST(a_slot_declared_around_it_needs_no_rebuild) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *a = new_u32(N, 0), *b = new_u32(N, 0);
    WEIR_AUTO weir_buffer *slot = weir_slot("extra", WEIR_U32, N);
    WEIR_AUTO weir_graph *graph = import_add(x, 1);
    WEIR_AUTO weir_graph *outer = freeze(weir_op_uses(weir_op_replay(graph), WEIR_USES(weir_reads(slot))));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(outer), weir_bind_buffer("extra", a)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(outer), weir_bind_buffer("extra", b)));
    ASSERT_ALL(x, 2);
    ck_assert_uint_eq(weir_graph_counter(outer, WEIR_GRAPH_PATCHES), 0);
    ck_assert_uint_eq(weir_graph_counter(outer, WEIR_GRAPH_REBUILDS), 0);
}

START_TEST(a_binding_may_overlap_its_buffers_only_in_order) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *slot = weir_slot("out", WEIR_U32, N);
    WEIR_AUTO weir_graph *graph = import_add(x, 1);
    WEIR_AUTO weir_graph *beside = freeze(WEIR_ALL(weir_op_replay(graph), add(slot, 10)));
    WEIR_AUTO weir_graph *in_order = freeze(WEIR_THEN(weir_op_replay(graph), add(slot, 10)));
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(beside), weir_bind_buffer("out", x)), WEIR_ERR_INVALID,
                   "holds too, for imported graph");
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(in_order), weir_bind_buffer("out", x)));
    ASSERT_ALL(x, 11);
}

void add_nesting_tests(Suite *suite) {
    TCase *tests = add_case(suite, "nesting");
    tcase_add_loop_test(tests, its_nodes_are_copied_in_between_slots, 0, 2);
    tcase_add_loop_test(tests, it_can_be_nested_twice_and_two_deep, 0, SEEDS);
    tcase_add_test(tests, two_appearances_with_nothing_declared_are_still_ordered);
    tcase_add_loop_test(tests, replays_never_overlap_whichever_graph_holds_them, 0, 3);
    tcase_add_test(tests, another_runtime_cannot_run_it_meanwhile);
    tcase_add_loop_test(tests, it_is_the_body_of_a_loop, 0, SEEDS);
    tcase_add_loop_test(tests, it_is_in_a_body_beside_control_flow, 0, 2);
    tcase_add_test(tests, a_body_moves_managed_memory_by_kernel);
    tcase_add_test(tests, a_slot_declared_around_it_needs_no_rebuild);
    tcase_add_test(tests, a_binding_may_overlap_its_buffers_only_in_order);
}
