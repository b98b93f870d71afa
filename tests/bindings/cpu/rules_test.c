/* What the CPU device refuses because a driver forbids it, or because an older one would mishandle it. */
#include "../driver/fixture.h"

#include "bindings/cpu/api/profile.h"

static void claim(const char *names) {
    char why[200];
    ck_assert_msg(weir__cpu_set_profile(names, why, sizeof why), "%s", why);
}

/* Returns the body. The node follows `*last`, unless that is NULL, and then takes its place. */
static cu_graph add_conditional(cu_graph graph, unsigned type, cu_node *last) {
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_CONDITIONAL,
                             .conditional = {.type = type, .size = 1, .ctx = context}};
    OK(cu->GraphConditionalHandleCreate(&params.conditional.handle, graph, context, 0, 0));
    cu_node before = *last;
    OK(cu->GraphAddNode(last, graph, before ? &before : NULL, NULL, before ? 1 : 0, &params));
    return params.conditional.phGraph_out[0];
}

static cu_graph add_if(cu_graph graph) {
    return add_conditional(graph, CU__GRAPH_COND_TYPE_IF, &(cu_node){NULL});
}

static cu_graph add_loop(cu_graph graph, cu_node *last) {
    return add_conditional(graph, CU__GRAPH_COND_TYPE_WHILE, last);
}

static cu_result try_node(cu_graph graph, cu_node_params params) {
    cu_node node;
    return cu->GraphAddNode(&node, graph, NULL, NULL, 0, &params);
}

START_TEST(a_body_takes_no_copy_or_fill_of_managed_memory) {
    cu_address managed, memory = device_words(2);
    OK(cu->MemAllocManaged(&managed, WORD, CU__MEM_ATTACH_GLOBAL));
    cu_graph graph = new_graph(), body = add_if(graph), child = new_graph();
    add_node(child, NULL, copy_node(memory, managed, WORD));
    EXPECT(INVALID_VALUE, try_node(body, copy_node(managed, memory, WORD)));
    EXPECT(INVALID_VALUE, try_node(body, copy_node(memory, managed, WORD)));
    EXPECT(INVALID_VALUE, try_node(body, fill_node(managed, 1, 1)));
    EXPECT(INVALID_VALUE, try_node(body, child_node(child)));

    cu_node copy = add_node(body, NULL, copy_node(memory, memory + WORD, WORD));
    cu_node_params patched = copy_node(memory, managed, WORD);
    EXPECT(INVALID_VALUE, cu->GraphExecNodeSetParams(instantiate(graph), copy, &patched));
    OK(cu->MemFree(managed));
}
END_TEST

START_TEST(the_loops_within_a_loop_must_follow_each_other) {
    bool ordered = _i;
    cu_graph graph = new_graph(), body = add_loop(graph, &(cu_node){NULL});
    add_loop(graph, &(cu_node){NULL}); /* outside a loop, they may be side by side */
    cu_node first = NULL;
    add_loop(body, &first);
    cu_node between = add_node(body, first, empty_node()), second = between;
    add_loop(body, &second);
    add_node(body, NULL, empty_node());
    cu_node third = ordered ? second : between;
    add_loop(body, &third);
    if (ordered)
        instantiate(graph);
    else
        EXPECT(NOT_SUPPORTED, cu->GraphInstantiateWithFlags(&(cu_exec){NULL}, graph, 0));
}
END_TEST

START_TEST(an_old_driver_takes_no_empty_child_graph_or_body) {
    OK(try_node(new_graph(), child_node(new_graph())));
    claim("driver-12.4");
    EXPECT(NOT_SUPPORTED, try_node(new_graph(), child_node(new_graph())));
    cu_graph graph = new_graph();
    add_node(add_if(graph), NULL, empty_node());
    cu_exec exec;
    EXPECT(NOT_SUPPORTED, cu->GraphInstantiateWithFlags(&exec, graph, 0));
}
END_TEST

START_TEST(a_lesser_device_has_no_stream_writes_and_takes_no_hints) {
    claim("no-stream-writes,no-concurrent-managed");
    EXPECT(NOT_SUPPORTED, cu->StreamWriteValue32(stream, address_of(pinned_words(1)), 1, 0));
    cu_address managed;
    OK(cu->MemAllocManaged(&managed, WORD, CU__MEM_ATTACH_GLOBAL));
    EXPECT(INVALID_DEVICE, cu->MemPrefetchAsync(managed, WORD, 0, stream));
    EXPECT(INVALID_DEVICE, cu->MemAdvise(managed, WORD, CU__MEM_ADVISE_SET_ACCESSED_BY, 0));
    OK(cu->MemFree(managed));
}
END_TEST

START_TEST(a_launch_may_not_overtake_an_upload) {
    cu_graph graph = new_graph();
    add_node(graph, NULL, empty_node());
    cu_exec exec = instantiate(graph);
    OK(cu->GraphUpload(exec, other_stream));
    EXPECT(ILLEGAL_STATE, cu->GraphLaunch(exec, stream));
    OK(cu->GraphLaunch(exec, other_stream));
    OK(cu->StreamSynchronize(other_stream));
    launch_and_wait(exec);
}
END_TEST

void add_rules_tests(Suite *suite) {
    TCase *tests = add_case(suite, "rules");
    tcase_add_loop_test(tests, the_loops_within_a_loop_must_follow_each_other, 0, 2);
    tcase_add_test(tests, a_body_takes_no_copy_or_fill_of_managed_memory);
    tcase_add_test(tests, an_old_driver_takes_no_empty_child_graph_or_body);
    tcase_add_test(tests, a_launch_may_not_overtake_an_upload);
    tcase_add_test(tests, a_lesser_device_has_no_stream_writes_and_takes_no_hints);
}
