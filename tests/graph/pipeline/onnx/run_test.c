/* What ONNX's own cases do not cover: indices out of range, precision, and long chains. */
#include "builder.h"
#include "suite.h"

static const float table[] = {1, 2, 3, 4, 5, 6};

/* x has two indices into the three rows of the table. */
static void add_lookup(const char *kind) {
    const char *data = add_weight(FLOAT, LIST(3, 2), table, sizeof table);
    const char *x = add_input("x", INT64, strcmp(kind, "Gather") == 0 ? LIST(2) : LIST(2, 1));
    if (strcmp(kind, "ScatterND") == 0)
        end_with(NODE(kind, data, x, add_weight(FLOAT, LIST(2, 2), table, 4 * sizeof(float))), FLOAT);
    else
        end_with(NODE(kind, data, x), FLOAT);
}

START_TEST(an_index_out_of_range_fails_only_its_run) {
    static const struct {
        const char *kind;
        float y[6];
        size_t count;
    } cases[] = {{"Gather", {5, 6, 1, 2}, 4},
                 {"GatherND", {5, 6, 1, 2}, 4},
                 {"GatherElements", {5, 1}, 2},
                 {"ScatterND", {3, 4, 3, 4, 1, 2}, 6}};
    static const int64_t good[] = {2, -3}, bad[] = {3, -4, INT64_MAX, INT64_MIN, ((int64_t)1 << 32) + 1};
    add_lookup(cases[_i].kind);
    weir_pipeline *pipeline = load_model(0);
    WEIR_AUTO weir_op_node *op = weir_pipeline_op(pipeline, 1);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, weir_ref(op), NULL, &err);
    size_t bytes = cases[_i].count * sizeof(float);
    for (size_t i = 0; i < 2 * LENGTH(bad); i++) {
        const int64_t x[] = {0, bad[i / 2]};
        float y[6];
        ASSERT_FAILS(on_host(i % 2 ? weir_op_replay(graph) : weir_ref(op), x, sizeof x, y, bytes),
                     WEIR_ERR_INVALID, "_0': an index is out of range for a size of 3");
    }
    assert_gives(weir_op_replay(graph), good, sizeof good, cases[_i].y, bytes);
    weir_pipeline_free(pipeline);
}
END_TEST

/* In f16 the sum would be infinite, and in bf16 it would stop growing. */
START_TEST(a_sum_stays_in_f32) {
    enum { COUNT = 4096 };
    static float x[COUNT];
    static const float identity[] = {1}, y[] = {COUNT * 100};
    for (size_t i = 0; i < COUNT; i++) x[i] = 100;
    const char *column = add_input("x", FLOAT, LIST(COUNT, 1));
    end_with(
        NODE("ReduceSum", NODE("MatMul", column, add_weight(FLOAT, LIST(1, 1), identity, sizeof identity))),
        FLOAT);
    weir_pipeline *pipeline = load_model(_i ? WEIR_BF16 : WEIR_F16);
    ASSERT_GIVES(weir_pipeline_op(pipeline, 1), x, y);
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(the_precision_is_that_of_the_layers) {
    static const struct {
        weir_type precision;
        float y[1];
    } cases[] = {{0, {1 + 0x1p-9f + 0x1p-20f}}, {WEIR_F16, {1 + 0x1p-9f}}, {WEIR_BF16, {1}}};
    static const float x[] = {1 + 0x1p-9f + 0x1p-20f, 0}, ones[] = {1, 1};
    const char *row = add_input("x", FLOAT, LIST(1, 2));
    end_with(NODE("MatMul", row, add_weight(FLOAT, LIST(2, 1), ones, sizeof ones)), FLOAT);
    weir_pipeline *pipeline = load_model(cases[_i].precision);
    ASSERT_GIVES(weir_pipeline_op(pipeline, 1), x, cases[_i].y);
    weir_pipeline_free(pipeline);
}
END_TEST

/* 60000 + 60000 - 60000 needs f32 in between. */
START_TEST(a_file_of_f16_can_compute_in_f32) {
    static const uint16_t x[] = {0x7b53, 0x7b53}, ones[] = {0x3c00, 0x3c00, 0x3c00, 0x3c00};
    const char *row = add_input("x", FLOAT16, LIST(1, 2));
    const char *sums = NODE("MatMul", row, add_weight(FLOAT16, LIST(2, 2), ones, sizeof ones));
    end_with(NODE("Sub", sums, row), FLOAT16);
    weir_pipeline *pipeline = load_model(WEIR_F32);
    ASSERT_GIVES(weir_pipeline_op(pipeline, 1), x, x);
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(long_chains_do_not_overflow_the_stack) {
    enum { LINKS = 20000 };
    static const float x[] = {1, 2}, y[] = {1 + LINKS, 2 + LINKS};
    const char *data = add_input("x", FLOAT, LIST(2)), *one = number(1), *constant = number(0);
    for (int i = 0; i < LINKS; i++) {
        constant = NODE("Add", constant, one);
        data = NODE(i % 8 ? "Identity" : "Neg", data);
    }
    end_with(NODE("Add", data, constant), FLOAT);
    weir_pipeline *pipeline = load_model(0);
    ASSERT_GIVES(weir_pipeline_op(pipeline, 1), x, y);
    weir_pipeline_free(pipeline);
}
END_TEST

void add_run_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "runs");
    tcase_add_loop_test(tests, an_index_out_of_range_fails_only_its_run, 0, 4);
    tcase_add_loop_test(tests, a_sum_stays_in_f32, 0, 2);
    tcase_add_loop_test(tests, the_precision_is_that_of_the_layers, 0, 3);
    tcase_add_test(tests, a_file_of_f16_can_compute_in_f32);
    tcase_add_test(tests, long_chains_do_not_overflow_the_stack);
}
