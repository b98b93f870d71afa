/* Graphs of copies and fills, patching and capture, on either provider. */
#include "fixture.h"

START_TEST(branches_join) {
    cu_address memory = device_words(2);
    uint32_t *seen = pinned_words(2);
    cu_graph graph = new_graph();
    cu_node first = add_node(graph, NULL, fill_node(memory, 9, 2));
    cu_node branches[] = {add_node(graph, first, fill_node(memory, 1, 1)),
                          add_node(graph, first, fill_node(memory + WORD, 2, 1))};
    cu_node join;
    cu_node_params empty = empty_node();
    OK(cu->GraphAddNode(&join, graph, branches, NULL, 2, &empty));
    add_node(graph, join, copy_node(address_of(seen), memory, sizeof(uint32_t[2])));

    cu_exec exec = instantiate(graph);
    OK(cu->GraphUpload(exec, stream));
    launch_and_wait(exec);
    ck_assert_uint_eq(seen[0], 1);
    ck_assert_uint_eq(seen[1], 2);
}
END_TEST

START_TEST(an_empty_graph_runs) {
    launch_and_wait(instantiate(new_graph()));
}
END_TEST

START_TEST(bad_nodes_are_refused) {
    cu_address memory = device_words(2);
    cu_graph graph = new_graph();
    cu_node node, first = add_node(graph, NULL, fill_node(memory, 1, 1));
    cu_node twice[] = {first, first};
    cu_node_params fill = fill_node(memory, 2, 1);
    EXPECT(INVALID_VALUE, cu->GraphAddNode(&node, graph, twice, NULL, 2, &fill));
    EXPECT(INVALID_VALUE, cu->GraphAddNode(&node, new_graph(), &first, NULL, 1, &fill));

    cu_edge_data edge = {.from_port = CU__GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                         .type = CU__GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    ck_assert_uint_ne(cu->GraphAddNode(&node, graph, &first, &edge, 1, &fill), CU__SUCCESS);
}
END_TEST

START_TEST(children_and_instances_are_snapshots) {
    cu_address memory = device_words(1);
    uint32_t *seen = pinned_words(1);
    cu_graph child, graph;
    OK(cu->GraphCreate(&child, 0));
    OK(cu->GraphCreate(&graph, 0));
    cu_node fill = add_node(child, NULL, fill_node(memory, 1, 1));
    cu_node nested = add_node(graph, NULL, child_node(child));
    add_node(child, fill, fill_node(memory, 2, 1));
    OK(cu->GraphDestroy(child));

    cu_node copy = add_node(graph, nested, copy_node(address_of(seen), memory, WORD));
    cu_exec exec = instantiate(graph);
    add_node(graph, copy, fill_node(address_of(seen), 3, 1));
    OK(cu->GraphDestroy(graph));
    launch_and_wait(exec);
    ck_assert_uint_eq(*seen, 1);
}
END_TEST

/* The launches alternate between streams, so only the executable graph keeps them apart. */
START_TEST(a_patch_affects_only_later_launches) {
    const uint32_t launches = 100;
    cu_address memory = device_words(1);
    uint32_t *seen = pinned_words(launches);
    cu_graph graph = new_graph();
    cu_node fill = add_node(graph, NULL, fill_node(memory, 0, 1));
    cu_node copy = add_node(graph, fill, copy_node(address_of(seen), memory, WORD));
    cu_exec exec;
    OK(cu->GraphInstantiateWithFlags(&exec, graph, 0));
    for (uint32_t i = 0; i < launches; i++) {
        cu_node_params new_fill = fill_node(memory, i + 1, 1);
        cu_node_params new_copy = copy_node(address_of(&seen[i]), memory, WORD);
        OK(cu->GraphExecNodeSetParams(exec, fill, &new_fill));
        OK(cu->GraphExecNodeSetParams(exec, copy, &new_copy));
        OK(cu->GraphLaunch(exec, i % 2 ? stream : other_stream));
    }
    OK(cu->GraphExecDestroy(exec));
    OK(cu->StreamSynchronize(stream));
    OK(cu->StreamSynchronize(other_stream));
    for (uint32_t i = 0; i < launches; i++) ck_assert_uint_eq(seen[i], i + 1);
}
END_TEST

START_TEST(some_patches_are_refused) {
    cu_address to = device_words(1), from = device_words(1);
    cu_graph graph = new_graph();
    cu_node copy = add_node(graph, NULL, copy_node(to, from, WORD));
    cu_exec exec = instantiate(graph);
    cu_node_params refused[] = {copy_node(to, from, 0), fill_node(to, 0, 1)};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        EXPECT(INVALID_VALUE, cu->GraphExecNodeSetParams(exec, copy, &refused[i]));

    cu_node_params reversed = copy_node(from, to, WORD);
    cu_node too_late = add_node(graph, copy, reversed);
    EXPECT(INVALID_VALUE, cu->GraphExecNodeSetParams(exec, too_late, &reversed));
    OK(cu->GraphExecNodeSetParams(exec, copy, &reversed));
}
END_TEST

START_TEST(capture_records_and_does_not_run) {
    cu_address memory = device_words(1);
    uint32_t *seen = pinned_words(1);
    cu_graph graph;
    OK(cu->StreamBeginCapture(stream, CU__STREAM_CAPTURE_MODE_THREAD_LOCAL));
    OK(cu->MemsetD32Async(memory, 5, 1, stream));
    OK(cu->MemcpyAsync(address_of(seen), memory, WORD, stream));
    OK(cu->StreamEndCapture(stream, &graph));
    OK(cu->StreamSynchronize(stream));
    ck_assert_uint_eq(*seen, 0);

    launch_and_wait(instantiate(graph));
    ck_assert_uint_eq(*seen, 5);
    OK(cu->GraphDestroy(graph));
    EXPECT(ILLEGAL_STATE, cu->StreamEndCapture(stream, &graph));
}
END_TEST

START_TEST(waiting_invalidates_a_capture) {
    cu_address memory = device_words(1);
    cu_graph graph;
    OK(cu->StreamBeginCapture(stream, CU__STREAM_CAPTURE_MODE_THREAD_LOCAL));
    OK(cu->MemsetD32Async(memory, 1, 1, stream));
    EXPECT(STREAM_CAPTURE_UNSUPPORTED, cu->StreamSynchronize(stream));
    EXPECT(STREAM_CAPTURE_INVALIDATED, cu->MemsetD32Async(memory, 2, 1, stream));
    EXPECT(STREAM_CAPTURE_INVALIDATED, cu->StreamEndCapture(stream, &graph));
    ck_assert_ptr_null(graph);
    OK(cu->MemsetD32Async(memory, 3, 1, stream));
    OK(cu->StreamSynchronize(stream));
}
END_TEST

void add_graph_tests(Suite *suite) {
    TCase *tests = add_case(suite, "graphs");
    tcase_add_test(tests, branches_join);
    tcase_add_test(tests, an_empty_graph_runs);
    tcase_add_test(tests, bad_nodes_are_refused);
    tcase_add_test(tests, children_and_instances_are_snapshots);
    tcase_add_test(tests, a_patch_affects_only_later_launches);
    tcase_add_test(tests, some_patches_are_refused);
    tcase_add_test(tests, capture_records_and_does_not_run);
    tcase_add_test(tests, waiting_invalidates_a_capture);
}
