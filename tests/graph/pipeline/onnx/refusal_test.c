/* Models that weir lacks something for, that are wrong, or that are past a limit. */
#include "builder.h"
#include "suite.h"

/* At the load, or else when it is first compiled. */
static void assert_model_refused(const char *output, weir_status status, const char *message) {
    add_output(output, FLOAT);
    weir_pipeline *pipeline = try_model(0);
    if (pipeline) weir_pipeline_measure_at(pipeline, SIZES(3), NULL, NULL, &err);
    ASSERT_ERROR(err, status, message);
    weir_pipeline_free(pipeline);
    start_model(20);
}

static char *add_x(void) {
    return add_input("x", FLOAT, LIST(-1, 4));
}

START_TEST(one_message_lists_all_that_is_lacking) {
    NODE("Resize", NODE("Unique", NODE("Unique", NODE("Loop", add_x()))));
    NODE("Relu", with_text("mode", "lanczos"));
    NODE("Gelu", with_integer("leak", 1));
    model.graph->nodes[5]->domain = (char *)"com.microsoft";
    add_output(NODE("Reshape", "Gelu_5", add_input("shape", INT64, LIST(2))), STRING);
    ASSERT_NULL(try_model(0), WEIR_ERR_UNSUPPORTED,
                "m.onnx: weir does not support Loop (node 'Loop_0'), Unique (node 'Unique_1'), Resize with "
                "mode=lanczos "
                "(node 'Resize_3'), Relu with leak (node 'Relu_4'), com.microsoft.Gelu (node 'Gelu_5'), "
                "Reshape whose "
                "input 1 depends on data (node 'Reshape_6'), the type of the output 'Reshape_6'");
}
END_TEST

START_TEST(a_node_that_no_output_needs_may_be_anything) {
    NODE("Loop", add_x());
    add_output(NODE("Relu", "x"), FLOAT);
    weir_pipeline_free(load_model(0));
}
END_TEST

START_TEST(an_opset_out_of_range_is_named) {
    start_model(10);
    assert_model_refused(NODE("Relu", add_x()), WEIR_ERR_UNSUPPORTED,
                         "it has opset 10, and weir reads 11 to 29");
    start_model(30);
    assert_model_refused(NODE("Relu", add_x()), WEIR_ERR_UNSUPPORTED, "it has opset 30");
}
END_TEST

START_TEST(a_mistake_names_its_node) {
    assert_model_refused(NODE("Add", add_x(), "z"), WEIR_ERR_INVALID,
                         "Add 'Add_0' reads 'z', which no earlier node gives");
    assert_model_refused(NODE("Add", add_x()), WEIR_ERR_INVALID,
                         "Add 'Add_0': expected 2 to 2 inputs, found 1");
    assert_model_refused(NODE("Add", add_x(), integer(1)), WEIR_ERR_INVALID,
                         "Add 'Add_0': expected inputs of one type");
    assert_model_refused(NODE("MatMul", add_x(), "x"), WEIR_ERR_INVALID,
                         "MatMul 'MatMul_0': cannot multiply [3, 4] by [3, 4]");
    assert_model_refused(NODE("Reshape", add_x(), integers(LIST(5, -1))), WEIR_ERR_INVALID,
                         "cannot reshape [3, 4] to [5, -1]");
    assert_model_refused(NODE("Gather", add_x(), integer(3)), WEIR_ERR_INVALID,
                         "the index 3 is out of range for a size of 3");
    assert_model_refused("y", WEIR_ERR_INVALID, "no node gives the output 'y'");
}
END_TEST

START_TEST(control_characters_stay_out_of_messages) {
    assert_model_refused(NODE("Relu", NODE("\x1b[2J", add_x())), WEIR_ERR_UNSUPPORTED,
                         "does not support ?[2J (node '?[2J_0')");
}
END_TEST

START_TEST(sizes_that_overflow_are_named) {
    const int64_t huge = (int64_t)1 << 40;
    assert_model_refused(NODE("Expand", add_x(), integers(LIST(huge, huge, 1, 1))), WEIR_ERR_LIMIT,
                         "overflow the limit of 2^48");
    assert_model_refused(NODE("Tile", add_x(), integers(LIST(INT64_MAX, 1))), WEIR_ERR_LIMIT, "overflows");
    assert_model_refused(NODE("Pad", add_x(), integers(LIST(INT64_MAX, 0, INT64_MAX, 0))), WEIR_ERR_LIMIT,
                         "overflows");
    assert_model_refused(NODE("Expand", add_x(), integers(LIST(1 << 30, 1, 1))), WEIR_ERR_LIMIT,
                         "elements is past the limit");
    assert_model_refused(NODE("Unsqueeze", add_x(), integers(LIST(0, 1, 2, 3, 4, 5, 6))), WEIR_ERR_LIMIT,
                         "limit of 8 axes");
}
END_TEST

START_TEST(folding_has_a_limit) {
    const char *steps = NODE("Range", number(0), number(1e9f), number(1));
    assert_model_refused(
        steps, WEIR_ERR_LIMIT,
        "Range 'Range_0': a constant of 1000000000 elements takes the model past the limit on folded bytes");
}
END_TEST

START_TEST(nodes_have_a_limit) {
    enum { NODES = (1 << 18) + 1 };
    const char *y = NODE("Relu", add_x());
    WeirOnnx__Node **nodes = (WeirOnnx__Node **)malloc(NODES * sizeof *nodes), empty = WEIR_ONNX__NODE__INIT;
    ck_assert_ptr_nonnull(nodes);
    for (size_t i = 0; i < NODES; i++) nodes[i] = &empty;
    model.graph->nodes = nodes;
    model.graph->n_nodes = NODES;
    assert_model_refused(y, WEIR_ERR_LIMIT, "262145 nodes are past the limit of 262144");
    free((void *)nodes);
}
END_TEST

void add_refusal_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "refusals");
    tcase_add_test(tests, one_message_lists_all_that_is_lacking);
    tcase_add_test(tests, a_node_that_no_output_needs_may_be_anything);
    tcase_add_test(tests, an_opset_out_of_range_is_named);
    tcase_add_test(tests, a_mistake_names_its_node);
    tcase_add_test(tests, control_characters_stay_out_of_messages);
    tcase_add_test(tests, sizes_that_overflow_are_named);
    tcase_add_test(tests, folding_has_a_limit);
    tcase_add_test(tests, nodes_have_a_limit);
}
