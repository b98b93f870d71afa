/* Forks, joins, child graphs and each kind of node, and what the passes make of them. */
#include "graph/replay/graph.h"

#include "foreign_graphs.h"

enum { SEEDS = 8, LARGE = 1 << 18 }; /* that many elements are past what a kernel copies */

static uint64_t nodes_of(const weir_graph *graph) {
    return weir_graph_counter(graph, WEIR_GRAPH_NODES);
}

static uint64_t edges_of(const weir_graph *graph) {
    return weir_graph_counter(graph, WEIR_GRAPH_EDGES);
}

/* How many imported copies and memsets are done by weir's kernels. */
static size_t count_by_kernel(const weir_graph *graph) {
    size_t count = 0;
    for (uint32_t i = 0; i < graph->dag.count; i++)
        count += graph->dag.nodes[i].foreign && graph->dag.nodes[i].function;
    return count;
}

START_TEST(an_empty_graph_still_orders_its_buffers) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *bare = import_with(new_graph(), NULL);
    ASSERT_RUNS(weir_op_replay(bare));
    WEIR_AUTO weir_graph *graph = IMPORT(end_capture(begin_capture()), weir_updates(x));
    WEIR_AUTO weir_graph *outer = freeze(WEIR_ALL(add(x, 1), weir_op_replay(graph), add(x, 2)));
    gate closed = gate_new();
    outcome replayed = {0};
    start(gated(closed, weir_op_replay(outer)), NULL);
    start(weir_op_replay(graph), &replayed);
    run_for(20);
    ck_assert_int_eq(replayed.calls, 0);
    gate_open(closed);
    drain();
    gate_free(closed);
    ASSERT_SUCCEEDED(replayed);
    ASSERT_ALL(x, 3);
}

START_TEST(branches_fork_and_join) {
    weir_testing_seed((uint64_t)_i);
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *left = new_u32(N, 0), *right = new_u32(N, 0);
    cu_graph raw = new_graph();
    cu_node top = add_adding(raw, NULL, address_of(x), 1);
    cu_node a = add_copy(raw, AFTER(top), address_of(left), address_of(x), BYTES);
    cu_node b = add_mixing(raw, AFTER(top), address_of(right), address_of(x));
    cu_node passing_on = add_empty(raw, AFTER(b));
    add_mixing(raw, AFTER(a, passing_on, top), address_of(left), address_of(right));
    WEIR_AUTO weir_graph *graph = IMPORT(raw, weir_updates(x), weir_writes(left), weir_updates(right));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(left, 3 * 6 + 2);
    /* The empty node and the edge from the top are gone, and the signal has come. */
    ck_assert_uint_eq(nodes_of(graph), 5);
    ck_assert_uint_eq(edges_of(graph), 5);
}

START_TEST(every_branch_is_ordered_with_other_work) {
    weir_testing_seed((uint64_t)_i);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    cu_graph raw = new_graph();
    add_adding(raw, NULL, address_of(x), 1);
    add_adding(raw, AFTER(add_adding(raw, NULL, address_of(y), 1)), address_of(y), 1);
    WEIR_AUTO weir_graph *graph = IMPORT(raw, weir_updates(x), weir_updates(y));
    weir_device_op *program = WEIR_ALL(fill(x, 10), fill(y, 20), weir_op_replay(graph), mix(y, x));
    WEIR_AUTO weir_graph *outer = freeze(weir_ref(program));
    ASSERT_RUNS(program);
    ASSERT_ALL(y, 3 * 11 + 22);
    ASSERT_RUNS(weir_op_replay(outer));
    ASSERT_ALL(y, 3 * 11 + 22);
}

START_TEST(child_graphs_are_flattened) {
    weir_testing_seed((uint64_t)_i);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    cu_graph inner = new_graph(), middle = new_graph(), raw = new_graph();
    add_adding(inner, NULL, address_of(x), 1);
    add_adding(inner, NULL, address_of(y), 2);
    add_mixing(middle, AFTER(add_child(middle, NULL, inner)), address_of(y), address_of(x));
    cu_node filled = add_fill(raw, NULL, address_of(x), 4, N);
    add_mixing(raw, AFTER(add_child(raw, AFTER(filled), middle)), address_of(x), address_of(y));
    WEIR_AUTO weir_graph *graph = IMPORT(raw, weir_writes(x), weir_updates(y));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(y, 17);
    ASSERT_ALL(x, 3 * 17 + 5);
    ck_assert_uint_eq(nodes_of(graph), 7); /* with the join of the inner graph, and the signal */
}

START_TEST(an_empty_child_graph_passes_its_edges_on) {
    if (getenv("WEIR_CPU_PROFILE") && skip("an older driver refuses an empty child graph")) return;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cu_graph raw = new_graph();
    cu_node child = add_child(raw, AFTER(add_fill(raw, NULL, address_of(x), 4, N)), new_graph());
    add_adding(raw, AFTER(child), address_of(x), 1);
    WEIR_AUTO weir_graph *graph = IMPORT(raw, weir_writes(x));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(x, 5);
    ck_assert_uint_eq(nodes_of(graph), 3);
    ck_assert_uint_eq(edges_of(graph), 2);
}

START_TEST(a_long_chain_with_many_buffers_is_kept_as_it_is) {
    enum { LINKS = 3000, BUFFERS = 200 };
    WEIR_AUTO weir_buffer *all = new_u32((size_t)N * BUFFERS, 0);
    weir_use uses[BUFFERS + 1] = {0};
    for (size_t i = 0; i < BUFFERS; i++) uses[i] = weir_updates(view(all, i * N, N));
    cu_stream stream = begin_capture();
    for (size_t i = 0; i < LINKS; i++) launch_add(stream, address_of(uses[i % BUFFERS].buffer), 1);
    WEIR_AUTO weir_graph *graph = import_with(end_capture(stream), WEIR_IMPORT_OPTIONS(.uses = uses));
    for (size_t i = 0; i < BUFFERS; i++) weir_unref(uses[i].buffer);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(all, LINKS / BUFFERS);
    ck_assert_uint_eq(edges_of(graph), LINKS);
    ck_assert_uint_eq(graph->footprint.operands[0].user_count, 2); /* the first node and the last */
}

START_TEST(a_wide_graph_runs_every_branch) {
    enum { WIDTH = 300 };
    WEIR_AUTO weir_buffer *all = new_u32((size_t)N * WIDTH, 0);
    cu_graph raw = new_graph();
    for (size_t i = 0; i < WIDTH; i++) add_adding(raw, NULL, address_of(all) + i * BYTES, 1);
    WEIR_AUTO weir_graph *graph = IMPORT(raw, weir_updates(all));
    ASSERT_RUNS(WEIR_ALL(weir_op_replay(graph), add(all, 1)));
    ASSERT_ALL(all, 2);
    ck_assert_uint_lt(edges_of(graph), 2 * WIDTH); /* they are lined up */
}

START_TEST(memsets_keep_their_element_size) {
    WEIR_AUTO weir_buffer *x = new_u32(4, 0);
    cu_stream stream = begin_capture();
    CU(MemsetD8Async(address_of(x) + 1, 0xab, 2, stream));
    CU(MemsetD16Async(address_of(x) + 6, 0x1234, 2, stream));
    CU(MemsetD32Async(address_of(x) + 12, 0x89abcdef, 1, stream));
    WEIR_AUTO weir_graph *graph =
        import_with(end_capture(stream), WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_updates(x)),
                                                             .skip_passes = _i ? WEIR_PASS_ALL : 0));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ELEMENTS(x, 0x00abab00, 0x12340000, 0x00001234, 0x89abcdef);
    ck_assert_uint_eq(count_by_kernel(graph), _i ? 0 : 3);
}

START_TEST(large_transfers_stay_nodes_of_their_own) {
    WEIR_AUTO weir_buffer *x = new_u32(LARGE, 0), *out = new_pinned_u32(LARGE, 0);
    cu_stream stream = begin_capture();
    CU(MemsetD32Async(address_of(x), 7, LARGE, stream));
    CU(MemcpyAsync(address_of(out), address_of(x), weir_buffer_bytes(x), stream));
    WEIR_AUTO weir_graph *graph = IMPORT(end_capture(stream), weir_scratch(x), weir_writes(out));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_HOST_ALL(weir_buffer_data(out), LARGE, 7);
    ck_assert_uint_eq(count_by_kernel(graph), 0);
}

START_TEST(rows_are_copied_and_filled) {
    enum { WORD = sizeof(uint32_t) };
    WEIR_AUTO weir_buffer *from = new_u32(9, 0), *to = new_u32(6, 0);
    cu_node_params copy = {.type = CU__GRAPH_NODE_TYPE_MEMCPY}, column = {.type = CU__GRAPH_NODE_TYPE_MEMSET};
    copy.memcpy.copyCtx = ctx->raw;
    copy.memcpy.copyParams = (cu_copy_3d){.srcMemoryType = CU__MEMORYTYPE_UNIFIED,
                                          .srcDevice = address_of(from),
                                          .srcXInBytes = WORD,
                                          .srcY = 1,
                                          .srcPitch = 3 * WORD,
                                          .srcHeight = 3,
                                          .dstMemoryType = CU__MEMORYTYPE_UNIFIED,
                                          .dstDevice = address_of(to),
                                          .dstPitch = 3 * WORD,
                                          .dstHeight = 2,
                                          .WidthInBytes = 2 * WORD,
                                          .Height = 2,
                                          .Depth = 1};
    column.memset = (cu_memset_params){address_of(to) + 2 * WORD, 3 * WORD, 99, WORD, 1, 2, ctx->raw};
    cu_graph raw = new_graph();
    add_node(raw, AFTER(add_node(raw, NULL, copy)), column);
    WEIR_AUTO weir_graph *graph = IMPORT(raw, weir_reads(from), weir_writes(to));
    ASSERT_RUNS(WEIR_ALL(iota(from, 0), weir_op_replay(graph)));
    ASSERT_ELEMENTS(to, 4, 5, 99, 7, 8, 99);
    ck_assert_uint_eq(count_by_kernel(graph), 0);
}

START_TEST(a_kernel_starts_early_only_if_it_did_before) {
    if (on_gpu() && ctx->limits.compute_capability < 90 && skip("the GPU has no programmatic edges")) return;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cu_address address = address_of(x);
    void *arguments[] = {&(uint64_t){N}, &(uint32_t){10}, &address};
    cu_graph raw = new_graph();
    cu_node first = add_adding(raw, NULL, address, 1);
    cu_node second = add_programmatic(raw, first, kernel_params(function_named("add"), N, arguments));
    add_adding(raw, AFTER(second), address, 100);
    uint64_t skipped = WEIR_PASS_SIGNAL_IN_GRAPH | (_i ? WEIR_PASS_PROGRAMMATIC : 0);
    WEIR_AUTO weir_graph *graph =
        import_with(raw, WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_updates(x)), .skip_passes = skipped));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_PROGRAMMATIC_EDGES), _i ? 0 : 1);
    ck_assert(graph->dag.nodes[1].programmatic == !_i);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(x, 111);
}

START_TEST(a_kernel_keeps_its_attributes) {
    bool clusters = !on_gpu() || ctx->limits.compute_capability >= 90;
    if (_i && !clusters && skip("the GPU has no clusters")) return;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cu_address address = address_of(x);
    void *arguments[] = {&(uint64_t){N}, &(uint32_t){1}, &address};
    cu_launch_attribute attribute = {.id = _i ? CU__LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
                                              : CU__LAUNCH_ATTRIBUTE_COOPERATIVE};
    if (_i)
        attribute.value.clusterDim.x = attribute.value.clusterDim.y = attribute.value.clusterDim.z = 1;
    else
        attribute.value.cooperative = 1;
    cu_stream stream = begin_capture();
    const cu_launch_config config = {1, 1, 1, N, 1, 1, .hStream = stream, .attrs = &attribute, .numAttrs = 1};
    CU(LaunchKernelEx(&config, function_named("add"), arguments, NULL));
    WEIR_AUTO weir_graph *graph = IMPORT(end_capture(stream), weir_updates(x));
    WEIR_AUTO weir_graph *outer = freeze(weir_op_replay(graph));

    cu_attribute_value found = {0};
    CU(GraphKernelNodeGetAttribute(outer->instances[0].nodes[0].raw, attribute.id, &found));
    ck_assert_mem_eq(&found, &attribute.value, sizeof found);
    if (!_i) ck_assert_uint_eq(weir_graph_counter(outer, WEIR_GRAPH_PROGRAMMATIC_EDGES), 0);
    ASSERT_RUNS(WEIR_ALL(weir_op_replay(graph), weir_op_replay(outer)));
    ASSERT_ALL(x, 2);
}

START_TEST(output_is_flushed_only_on_request) {
    WEIR_AUTO weir_graph *graph = import_with(new_graph(), WEIR_IMPORT_OPTIONS(.may_print = _i));
    WEIR_AUTO weir_graph *outer = freeze(weir_op_replay(graph));
    ck_assert(graph->plan->may_print == _i && outer->plan->may_print == _i);
}

void add_shape_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "shapes");
    tcase_add_test(tests, an_empty_graph_still_orders_its_buffers);
    tcase_add_loop_test(tests, branches_fork_and_join, 0, SEEDS);
    tcase_add_loop_test(tests, every_branch_is_ordered_with_other_work, 0, SEEDS);
    tcase_add_loop_test(tests, child_graphs_are_flattened, 0, SEEDS);
    tcase_add_test(tests, an_empty_child_graph_passes_its_edges_on);
    tcase_add_test(tests, a_long_chain_with_many_buffers_is_kept_as_it_is);
    tcase_add_test(tests, a_wide_graph_runs_every_branch);
    tcase_add_loop_test(tests, memsets_keep_their_element_size, 0, 2);
    tcase_add_test(tests, large_transfers_stay_nodes_of_their_own);
    tcase_add_test(tests, rows_are_copied_and_filled);
    tcase_add_loop_test(tests, a_kernel_starts_early_only_if_it_did_before, 0, 2);
    tcase_add_loop_test(tests, a_kernel_keeps_its_attributes, 0, 2);
    tcase_add_loop_test(tests, output_is_flushed_only_on_request, 0, 2);
}
