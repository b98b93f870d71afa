/* Modules, launches, concurrency and control flow on the CPU device. */
#include "kernels.h"

#include "bindings/cpu/api/control.h"

START_TEST(only_cpu_modules_load) {
    cu_module refused;
    cu_function function;
    EXPECT(NO_BINARY_FOR_GPU, cu->ModuleLoadDataEx(&refused, ".version 8.0", 0, NULL, NULL));
    EXPECT(NO_BINARY_FOR_GPU, cu->ModuleLoadDataEx(&refused, "", 0, NULL, NULL));
    EXPECT(NOT_FOUND, cu->ModuleGetFunction(&function, module, "absent"));
}
END_TEST

START_TEST(parameters_are_naturally_aligned) {
    const size_t offsets[] = {0, 8, 16, 20, 32}, sizes[] = {1, 8, 2, 12, 4};
    size_t offset, size;
    for (size_t i = 0; i < 5; i++) {
        OK(cu->FuncGetParamInfo(functions[KERNEL_WIDE], i, &offset, &size));
        ck_assert_uint_eq(offset, offsets[i]);
        ck_assert_uint_eq(size, sizes[i]);
    }
    EXPECT(INVALID_VALUE, cu->FuncGetParamInfo(functions[KERNEL_WIDE], 5, &offset, &size));
}
END_TEST

static cu_result launch_wide(unsigned grid_y, unsigned block_x, unsigned block_z, unsigned shared_bytes) {
    char zeros[12] = {0};
    void *params[] = {zeros, zeros, zeros, zeros, zeros};
    return cu->LaunchKernel(functions[KERNEL_WIDE], 1, grid_y, 1, block_x, 1, block_z, shared_bytes, stream,
                            params, NULL);
}

START_TEST(launches_have_limits) {
    OK(launch_wide(2, 16, 64, 47 * 1024));
    EXPECT(INVALID_VALUE, launch_wide(0, 1, 1, 0));
    EXPECT(INVALID_VALUE, launch_wide(65536, 1, 1, 0));
    EXPECT(INVALID_VALUE, launch_wide(1, 1, 65, 0));
    EXPECT(INVALID_VALUE, launch_wide(1, 17, 64, 0));
    EXPECT(INVALID_VALUE, launch_wide(1, 1, 1, 47 * 1024 + 1));

    unsigned attribute = CU__FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    EXPECT(INVALID_VALUE, cu->FuncSetAttribute(functions[KERNEL_WIDE], attribute, 226 * 1024 + 1));
    OK(cu->FuncSetAttribute(functions[KERNEL_WIDE], attribute, 226 * 1024));
    OK(launch_wide(1, 1, 1, 226 * 1024));
}
END_TEST

START_TEST(a_long_stream_runs_every_launch) {
    const uint32_t launches = 200000;
    uint32_t *count = pinned_words(1);
    for (uint32_t i = 0; i < launches; i++) launch(stream, KERNEL_COUNT, (arguments){.word = count});
    OK(cu->StreamSynchronize(stream));
    ck_assert_uint_eq(*count, launches);
}
END_TEST

/* Runs with no seed and with one. */
START_TEST(sleeping_kernels_block_nothing_else) {
    enum { GATES = 40 };
    weir__cpu_set_seed((uint64_t)_i);
    uint32_t *gates[GATES], *word = pinned_words(1);
    for (int i = 0; i < GATES; i++) gates[i] = close_gate(new_stream(0));
    for (int i = 0; i < GATES; i++) await_flag(&gates[i][1], 1);
    launch(stream, KERNEL_APPEND, (arguments){.word = word, .value = 1});
    OK(cu->StreamSynchronize(stream));
    ck_assert_uint_eq(*word, 1);
    for (int i = 0; i < GATES; i++) open_gate(gates[i]);
}
END_TEST

START_TEST(a_wait_keeps_the_record_that_it_saw) {
    cu_event event = new_event(0);
    uint32_t *first = close_gate(stream);
    OK(cu->EventRecord(event, stream));
    OK(cu->StreamWaitEvent(other_stream, event, 0));
    uint32_t *second = close_gate(stream);
    OK(cu->EventRecord(event, stream));
    EXPECT(NOT_READY, cu->StreamQuery(other_stream));

    open_gate(first);
    OK(cu->StreamSynchronize(other_stream));
    EXPECT(NOT_READY, cu->EventQuery(event));
    open_gate(second);
}
END_TEST

START_TEST(urgent_streams_go_first) {
    /* Three of the four places are taken, so the two kernels run one after the other. */
    uint32_t *spins = pinned_words(6), *order = pinned_words(1);
    for (size_t i = 0; i < 6; i += 2) {
        launch(new_stream(0), KERNEL_SPIN, (arguments){.word = &spins[i]});
        await_flag(&spins[i + 1], 1);
    }
    cu_stream urgent = new_stream(-5);
    ck_assert(weir__cpu_hold("both"));
    launch_labelled("both", stream, KERNEL_APPEND, (arguments){.word = order, .value = 2});
    launch_labelled("both", urgent, KERNEL_APPEND, (arguments){.word = order, .value = 1});
    weir__cpu_let_go("both");
    OK(cu->StreamSynchronize(stream));
    OK(cu->StreamSynchronize(urgent));
    ck_assert_uint_eq(*order, 12);
    for (size_t i = 0; i < 6; i += 2) open_gate(&spins[i]);
}
END_TEST

START_TEST(graph_branches_overlap) {
    uint32_t *gate = pinned_words(2);
    cu_graph graph = new_graph();
    add_node(graph, NULL, kernel_node(KERNEL_GATE, (arguments){.word = gate}));
    add_node(graph, NULL, kernel_node(KERNEL_SIGNAL, (arguments){.word = gate, .value = 1}));
    add_node(graph, NULL, kernel_node(KERNEL_GATE, (arguments){.word = gate}));
    launch_and_wait(instantiate(graph));
}
END_TEST

START_TEST(a_programmatic_edge_orders_kernels) {
    uint32_t *order = pinned_words(1);
    cu_graph graph = new_graph();
    cu_node second, first = add_node(graph, NULL, kernel_node(KERNEL_APPEND, (arguments){order, 1, 0}));
    cu_edge_data edge = {.from_port = CU__GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                         .type = CU__GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    cu_node_params params = kernel_node(KERNEL_APPEND, (arguments){order, 2, 0});
    OK(cu->GraphAddNode(&second, graph, &first, &edge, 1, &params));
    launch_and_wait(instantiate(graph));
    ck_assert_uint_eq(*order, 12);
}
END_TEST

START_TEST(deep_and_long_graphs_need_no_stack) {
    const uint32_t size = 100000;
    uint32_t *count = pinned_words(1);
    cu_graph graph;
    cu_node last = NULL;
    cu_result error = cu->GraphCreate(&graph, 0);
    cu_node_params params = kernel_node(KERNEL_COUNT, (arguments){.word = count});
    for (uint32_t i = 0; i < size && !error; i++)
        error = cu->GraphAddNode(&last, graph, &last, NULL, i ? 1 : 0, &params);
    for (uint32_t i = 0; i < size && !error; i++) {
        params = child_node(graph);
        error = cu->GraphCreate(&graph, 0);
        if (!error) error = cu->GraphAddNode(&last, graph, NULL, NULL, 0, &params);
        if (!error) error = cu->GraphDestroy(params.graph.graph);
    }
    OK(error);
    launch_and_wait(instantiate(graph));
    OK(cu->GraphDestroy(graph));
    ck_assert_uint_eq(*count, size);
}
END_TEST

static cu_condition new_condition(cu_graph graph, unsigned default_value) {
    cu_condition handle;
    OK(cu->GraphConditionalHandleCreate(&handle, graph, context, default_value,
                                        CU__GRAPH_COND_ASSIGN_DEFAULT));
    return handle;
}

/* Returns the body. */
static cu_graph add_conditional(cu_graph graph, cu_node after, unsigned type, cu_condition handle) {
    cu_node node;
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_CONDITIONAL};
    params.conditional = (cu_conditional_params){.handle = handle, .type = type, .size = 1, .ctx = context};
    OK(cu->GraphAddNode(&node, graph, &after, NULL, after ? 1 : 0, &params));
    return params.conditional.phGraph_out[0];
}

START_TEST(an_if_inside_a_while) {
    uint32_t *rounds = pinned_words(1), *tests = pinned_words(1), *digits = pinned_words(1);
    cu_graph graph = new_graph();
    cu_condition again = new_condition(graph, 1);
    cu_graph loop = add_conditional(graph, NULL, CU__GRAPH_COND_TYPE_WHILE, again);
    add_node(loop, NULL, kernel_node(KERNEL_COUNT, (arguments){rounds, 5, again}));
    cu_condition early = new_condition(loop, 0);
    cu_node test = add_node(loop, NULL, kernel_node(KERNEL_COUNT, (arguments){tests, 3, early}));
    cu_graph branch = add_conditional(loop, test, CU__GRAPH_COND_TYPE_IF, early);
    cu_node append = add_node(branch, NULL, kernel_node(KERNEL_APPEND, (arguments){digits, 1, 0}));

    cu_exec exec = instantiate(graph);
    launch_and_wait(exec);
    ck_assert_uint_eq(*rounds, 5);
    ck_assert_uint_eq(*digits, 11);

    *rounds = *tests = 0;
    cu_node_params patch = kernel_node(KERNEL_APPEND, (arguments){digits, 2, 0});
    OK(cu->GraphExecNodeSetParams(exec, append, &patch));
    launch_and_wait(exec);
    ck_assert_uint_eq(*digits, 1122);
}
END_TEST

START_TEST(a_conditional_graph_is_one_of_a_kind) {
    cu_graph graph = new_graph();
    cu_exec exec;
    cu_condition handle = new_condition(graph, 1);
    EXPECT(INVALID_VALUE, cu->GraphInstantiateWithFlags(&exec, graph, 0));
    cu_graph body = add_conditional(graph, NULL, CU__GRAPH_COND_TYPE_IF, handle);
    EXPECT(INVALID_VALUE, cu->GraphDestroy(body));
    launch_and_wait(instantiate(graph));
    EXPECT(NOT_SUPPORTED, cu->GraphInstantiateWithFlags(&exec, graph, 0));

    cu_node node;
    cu_node_params nested = child_node(graph);
    EXPECT(NOT_SUPPORTED, cu->GraphAddNode(&node, new_graph(), NULL, NULL, 0, &nested));
}
END_TEST

void add_kernel_tests(Suite *suite) {
    TCase *tests = add_kernel_case(suite, "kernels");
    tcase_add_test(tests, only_cpu_modules_load);
    tcase_add_test(tests, parameters_are_naturally_aligned);
    tcase_add_test(tests, launches_have_limits);
    tcase_add_test(tests, a_long_stream_runs_every_launch);
    tcase_add_loop_test(tests, sleeping_kernels_block_nothing_else, 0, 2);
    tcase_add_test(tests, a_wait_keeps_the_record_that_it_saw);
    tcase_add_test(tests, urgent_streams_go_first);
    tcase_add_test(tests, graph_branches_overlap);
    tcase_add_test(tests, a_programmatic_edge_orders_kernels);
    tcase_add_test(tests, deep_and_long_graphs_need_no_stack);
    tcase_add_test(tests, an_if_inside_a_while);
    tcase_add_test(tests, a_conditional_graph_is_one_of_a_kind);
}
