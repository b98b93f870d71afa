/* Cloning graphs and reading them back, on either provider. */
#include "fixture.h"

static void assert_type(cu_node node, unsigned expected) {
    unsigned type;
    OK(cu->GraphNodeGetType(node, &type));
    ck_assert_uint_eq(type, expected);
}

START_TEST(nodes_and_edges_are_read_back) {
    cu_address memory = device_words(4);
    cu_graph graph = new_graph();
    cu_node fill = add_node(graph, NULL, fill_node(memory, 7, 2));
    cu_node copy = add_node(graph, fill, copy_node(memory + 2 * WORD, memory, WORD));
    assert_type(fill, CU__GRAPH_NODE_TYPE_MEMSET);
    assert_type(copy, CU__GRAPH_NODE_TYPE_MEMCPY);
    assert_type(add_node(graph, NULL, empty_node()), CU__GRAPH_NODE_TYPE_EMPTY);

    cu_memset_params_v1 filled;
    OK(cu->GraphMemsetNodeGetParams(fill, &filled));
    ck_assert(filled.dst == memory && filled.value == 7 && filled.elementSize == WORD && filled.width == 2);
    cu_copy_3d copied;
    OK(cu->GraphMemcpyNodeGetParams(copy, &copied));
    ck_assert(copied.srcDevice == memory && copied.dstDevice == memory + 2 * WORD);
    ck_assert(copied.WidthInBytes == WORD && copied.Height == 1 && copied.Depth == 1);
    EXPECT(INVALID_VALUE, cu->GraphMemcpyNodeGetParams(fill, &copied));

    size_t count = 0;
    OK(cu->GraphGetEdges(graph, NULL, NULL, NULL, &count));
    ck_assert_uint_eq(count, 1);
    cu_node from[2], to[2];
    cu_edge_data edges[2];
    count = 2;
    OK(cu->GraphGetEdges(graph, from, to, edges, &count));
    ck_assert(count == 1 && from[0] == fill && to[0] == copy && !edges[0].type && !from[1] && !to[1]);
}

START_TEST(a_clone_outlives_its_original) {
    cu_address memory = device_words(1);
    uint32_t *seen = pinned_words(1);
    cu_graph child = new_graph(), original, clone;
    add_node(child, NULL, fill_node(memory, 5, 1));
    OK(cu->GraphCreate(&original, 0));
    cu_node first = add_node(original, NULL, child_node(child));
    cu_node last = add_node(original, first, copy_node(address_of(seen), memory, WORD));
    OK(cu->GraphClone(&clone, original));
    add_node(original, last, fill_node(address_of(seen), 9, 1));
    OK(cu->GraphDestroy(original));
    launch_and_wait(instantiate(clone));
    ck_assert_uint_eq(*seen, 5);

    cu_node nodes[3];
    size_t count = 3;
    OK(cu->GraphGetNodes(clone, nodes, &count));
    ck_assert_uint_eq(count, 2);
    cu_graph embedded;
    OK(cu->GraphChildGraphNodeGetGraph(nodes[0], &embedded));
    OK(cu->GraphGetNodes(embedded, nodes, &count));
    ck_assert_uint_eq(count, 1);
    assert_type(nodes[0], CU__GRAPH_NODE_TYPE_MEMSET);
    OK(cu->GraphDestroy(clone));
}

void add_inspection_tests(Suite *suite) {
    TCase *tests = add_case(suite, "inspection");
    tcase_add_test(tests, nodes_and_edges_are_read_back);
    tcase_add_test(tests, a_clone_outlives_its_original);
}
