/* An imported graph among other work: order, cancelling, lifetimes and drawings. */
#include "foreign_graphs.h"

#include <stdatomic.h>

/* y = 3 * x + 2, of which x is declared as read and y as written. */
static weir_graph *import_formula(weir_buffer *y, weir_buffer *x) {
    cu_stream stream = begin_capture();
    CU(MemsetD32Async(address_of(y), 2, N, stream));
    launch_mix(stream, address_of(y), address_of(x));
    return IMPORT(end_capture(stream), weir_reads(x), weir_writes(y));
}

static const uint64_t skipped_passes[] = {0, WEIR_PASS_ALL, WEIR_PASS_COPY_BY_KERNEL,
                                          WEIR_PASS_SIGNAL_IN_GRAPH};

START_TEST(a_captured_request_replays) {
    WEIR_AUTO weir_buffer *in = new_pinned_u32(N, 0), *out = new_pinned_u32(N, 0);
    cu_address x = foreign_memory(BYTES);
    cu_stream stream = begin_capture();
    CU(MemcpyAsync(x, address_of(in), BYTES, stream));
    launch_add(stream, x, 1);
    launch_add(stream, x, 10);
    CU(MemcpyAsync(address_of(out), x, BYTES, stream));
    weir_graph *graph = import_with(end_capture(stream),
                                    WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_reads(in), weir_writes(out)),
                                                        .skip_passes = skipped_passes[_i]));
    for (uint32_t first = 0; first < 300; first += 100) {
        count_from(first, weir_buffer_data(in), N);
        ASSERT_RUNS(weir_op_replay(graph));
        ASSERT_IOTA(out, first + 11);
    }
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REPLAYS), 3);
    /* The last copy signals, unless it is not a kernel. */
    bool has_signal_node = skipped_passes[_i] == WEIR_PASS_COPY_BY_KERNEL;
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_NODES), 4 + has_signal_node);
    weir_unref(graph);
    free_foreign_memory(weir__pointer(x));
}

START_TEST(a_replay_follows_an_earlier_write) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = import_formula(y, x);
    gate closed = gate_new();
    outcome replayed = {0};
    start(gated(closed, fill(x, 5)), NULL);
    start(weir_op_replay(graph), &replayed);
    run_for(20);
    ck_assert_int_eq(replayed.calls, 0);
    gate_open(closed);
    drain();
    gate_free(closed);
    ASSERT_SUCCEEDED(replayed);
    ASSERT_ALL(y, 17);
}

START_TEST(later_work_follows_a_replay) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 5), *y = new_u32(N, 0), *seen = new_u32(N, 0);
    WEIR_AUTO weir_buffer *copy_of_x = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = import_formula(y, x);
    gate closed = gate_new();
    outcome read_x = {0}, read_y = {0}, wrote_x = {0};
    start(gated(closed, weir_op_replay(graph)), NULL);
    start(weir_op_copy(copy_of_x, x), &read_x);
    RUN_UNTIL(read_x.calls); /* two readers need no order */
    start(weir_op_copy(seen, y), &read_y);
    start(fill(x, 100), &wrote_x);
    run_for(20);
    ck_assert_int_eq(read_y.calls + wrote_x.calls, 0);
    gate_open(closed);
    drain();
    gate_free(closed);
    ASSERT_ALL(seen, 17);
    ASSERT_ALL(x, 100);
}

START_TEST(queued_replays_share_one_instance) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = import_add(x, 2);
    for (int i = 0; i < 50; i++) {
        start(weir_op_replay(graph), NULL);
        start(add(x, 1), NULL);
    }
    drain();
    ASSERT_ALL(x, 150);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_INSTANCES), 1);
}

START_TEST(a_cancelled_replay_leaves_its_outputs_invalid) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 5), *y = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = import_formula(y, x);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    outcome cancelled = {0};
    WEIR_AUTO weir_future *future = submit(after(never, weir_op_replay(graph)), &cancelled);
    weir_future_cancel(future);
    drain();
    ASSERT_ENDED(cancelled, WEIR_ERR_CANCELLED, "");
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REPLAYS), 0);
    ASSERT_FAILS(add(y, 1), WEIR_ERR_DEPENDENCY, "");
    ASSERT_ALL(x, 5);

    /* Neither an output nor the graph's private memory has to be valid beforehand. */
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(y, 17);
}

START_TEST(an_invalid_input_fails_the_replay) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 5), *y = new_u32(N, 0), *part = view(x, 3, 1);
    WEIR_AUTO weir_graph *graph = import_formula(y, x);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *future = submit(after(never, fill(part, 9)), NULL);
    weir_future_cancel(future);
    drain();
    ASSERT_FAILS(weir_op_replay(graph), WEIR_ERR_DEPENDENCY, "");
    ASSERT_RUNS(WEIR_ALL(fill(part, 5), weir_op_replay(graph)));
    ASSERT_ALL(y, 17);
}

START_TEST(the_original_can_change_after_the_import) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cu_graph raw = new_graph();
    cu_node first = add_adding(raw, NULL, address_of(x), 1);
    WEIR_AUTO weir_graph *before =
        weir_graph_import(rt, raw, WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_updates(x))), &err);
    add_adding(raw, AFTER(first), address_of(x), 10);
    WEIR_AUTO weir_graph *since = IMPORT(raw, weir_updates(x));
    WEIR_AUTO weir_graph *nested = freeze(weir_op_replay(before));
    ASSERT_RUNS(WEIR_ALL(weir_op_replay(before), weir_op_replay(nested), weir_op_replay(since)));
    ASSERT_ALL(x, 13);
}

static void count_release(void *count) {
    atomic_fetch_add((atomic_int *)count, 1);
}

static int releases_so_far(atomic_int *count) {
    ASSERT_OK(weir_context_trim(ctx, &err));
    return atomic_load(count);
}

START_TEST(data_lasts_until_the_last_holder_has_gone) {
    static atomic_int releases;
    atomic_store(&releases, 0);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cu_graph raw = new_graph();
    add_adding(raw, NULL, address_of(x), 1);
    weir_graph *graph =
        import_with(raw, WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_updates(x)), .data = &releases,
                                             .destroy_data = count_release));
    weir_graph *outer = freeze(weir_op_replay(graph));
    weir_unref(graph);
    ck_assert_int_eq(releases_so_far(&releases), 0);

    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    start(after(go, weir_op_replay(outer)), NULL);
    weir_unref(outer);
    ck_assert_int_eq(releases_so_far(&releases), 0);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ck_assert_int_eq(releases_so_far(&releases), 1);
    ASSERT_ALL(x, 1);
}

START_TEST(a_graph_keeps_its_declared_buffers) {
    WEIR_AUTO weir_buffer *y = new_u32(N, 0);
    weir_buffer *weights = new_u32(N, 4);
    ASSERT_OK(weir_buffer_seal(weights, &err));
    WEIR_AUTO weir_graph *graph = import_formula(y, weights);
    weir_unref(weights);
    WEIR_AUTO weir_buffer *would_take_its_place = new_u32(N, 1000);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(y, 14);
}

START_TEST(it_belongs_to_the_context_of_its_buffers) {
    WEIR_AUTO weir_context *first = open_context((weir_context_options){.own = true});
    WEIR_AUTO weir_runtime *both = weir_runtime_new(NULL, first, NULL, &err);
    ASSERT_OK(weir_runtime_add_context(both, ctx, &err));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cu_graph raw = new_graph();
    add_adding(raw, NULL, address_of(x), 1);
    WEIR_AUTO weir_graph *declared =
        weir_graph_import(both, raw, WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_updates(x))), &err);
    WEIR_AUTO weir_graph *named = weir_graph_import(both, raw, WEIR_IMPORT_OPTIONS(.context = ctx), &err);
    CU(GraphDestroy(raw));
    ASSERT_OK(weir_sync(both, WEIR_THEN(weir_op_replay(declared), weir_op_replay(named)), &err));
    ASSERT_ALL(x, 2);
}

static void assert_shows(const char *drawing, const char *part) {
    ck_assert_msg(drawing && strstr(drawing, part), "no '%s' in %.2000s", part,
                  drawing ? drawing : err.message);
}

START_TEST(it_is_drawn) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = import_formula(y, x);
    char *drawing = weir_graph_dot(graph, &err);
    const char *parts[] = {"nodes: 3, edges: 2", "<b>memset</b>", "by kernel", "<b>mix</b>",
                           "<b>signal</b>",      "buffer 1",      "buffer 2",  "private memory"};
    for (size_t i = 0; i < LENGTH(parts); i++) assert_shows(drawing, parts[i]);
    ck_assert_ptr_null(strstr(drawing, "buffer 3"));
    ck_assert_ptr_null(strstr(drawing, "after write"));
    free(drawing);

    weir_device_op *op = WEIR_ALL(fill(x, 1), weir_op_replay(graph));
    ASSERT_OK(weir_op_check(ctx, op, &err));
    drawing = weir_op_dot(ctx, op, &err);
    assert_shows(drawing, "<b>imported graph</b>");
    assert_shows(drawing, "read after write: buffer 1");
    free(drawing);
    weir_unref(op);
}

void add_replay_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "replay");
    tcase_add_loop_test(tests, a_captured_request_replays, 0, LENGTH(skipped_passes));
    tcase_add_test(tests, a_replay_follows_an_earlier_write);
    tcase_add_test(tests, later_work_follows_a_replay);
    tcase_add_test(tests, queued_replays_share_one_instance);
    tcase_add_test(tests, a_cancelled_replay_leaves_its_outputs_invalid);
    tcase_add_test(tests, an_invalid_input_fails_the_replay);
    tcase_add_test(tests, the_original_can_change_after_the_import);
    tcase_add_test(tests, data_lasts_until_the_last_holder_has_gone);
    tcase_add_test(tests, a_graph_keeps_its_declared_buffers);
    tcase_add_test(tests, it_belongs_to_the_context_of_its_buffers);
    tcase_add_test(tests, it_is_drawn);
}
