/* What ONNX's own cases do not cover: indices out of range, extreme values and large sizes. */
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

START_TEST(long_chains_do_not_overflow_the_stack) {
    enum { LINKS = 20000 };
    static const float x[] = {1, 2}, y[] = {1 + LINKS, 2 + LINKS};
    const char *data = add_input("x", FLOAT, LIST(2)), *one = number(1), *constant = number(0);
    for (int i = 0; i < LINKS; i++) {
        constant = NODE("Add", constant, one);
        data = NODE(i % 8 ? "Identity" : "Neg", data);
    }
    ASSERT_MODEL_GIVES(NODE("Add", data, constant), FLOAT, 0, x, y);
}
END_TEST

START_TEST(extreme_values_are_right) {
    static const uint8_t edge[] = {0, 0, 255, 255}, resized[] = {0, 0, 0, 58, 197, 255, 255, 255};
    NODE("Resize", add_input("x", UINT8, LIST(4)), "", "", integers(LIST(8)));
    ASSERT_MODEL_GIVES(with_text("mode", "cubic"), UINT8, 0, edge, resized);

    static const int64_t three[] = {3}, power[] = {129140163};
    ASSERT_MODEL_GIVES(NODE("Pow", add_input("x", INT64, LIST(1)), number(17)), INT64, 0, three, power);

    static const float square[] = {1, 2, 3, 4}, zeros[4], low[] = {-17};
    ASSERT_MODEL_GIVES(NODE("Trilu", add_input("x", FLOAT, LIST(2, 2)), integer(INT64_MAX)), FLOAT, 0, square,
                       zeros);

    static const float rounded[] = {41};
    const char *small = NODE("Softplus", add_input("x", FLOAT, LIST(1)));
    ASSERT_MODEL_GIVES(NODE("Round", NODE("Mul", small, number(1e9f))), FLOAT, 0, low, rounded);
}
END_TEST

START_TEST(inputs_and_outputs_need_no_alignment) {
    static const float x[] = {0, 1, 2, 3, 4, 5, 6, 7, 8}, expected[] = {2, 4, 6, 8, 10, 12, 14, 16};
    end_with(NODE("Mul", add_input("x", FLOAT, LIST(8)), number(2)), FLOAT);
    weir_pipeline *pipeline = load_model(0);
    WEIR_AUTO weir_buffer *from = weir_buffer_from_host(ctx, WEIR_F32, x, 9, &err), *in = view(from, 1, 8);
    WEIR_AUTO weir_buffer *to = weir_buffer_new(ctx, WEIR_F32, 9, &err), *out = view(to, 1, 8);
    ASSERT_RUNS(
        WEIR_BIND(weir_pipeline_op(pipeline, 1), weir_bind_buffer("x", in), weir_bind_buffer("y", out)));
    float y[8];
    ASSERT_OK(weir_buffer_read(out, y, sizeof y, &err));
    ck_assert_mem_eq(y, expected, sizeof y);
    weir_pipeline_free(pipeline);
}
END_TEST

static void assert_small_plan(const char *output, size_t size, size_t max_kernels) {
    end_with(output, FLOAT);
    weir_pipeline *pipeline = load_model(WEIR_F16);
    size_t kernels, weight_bytes;
    ASSERT_OK(weir_pipeline_measure_at(pipeline, SIZES(size), &kernels, &weight_bytes, &err));
    ck_assert_uint_le(kernels, max_kernels);
    ck_assert_uint_le(weight_bytes, 256);
    weir_pipeline_free(pipeline);
    start_model(23);
}

START_TEST(padding_and_causal_masks_are_never_spelled_out) {
    static const float weights[2 * 3 * 2 * 2] = {1};
    assert_small_plan(NODE("Pad", add_input("x", FLOAT, LIST(-1, 100)), integers(LIST(0, 50, 0, 50))),
                      1 << 22, 1);
    NODE("ConvTranspose", add_input("x", FLOAT, LIST(-1, 2, 256, 256)),
         add_weight(FLOAT, LIST(2, 3, 2, 2), weights, sizeof weights));
    assert_small_plan(with_integers("strides", LIST(2, 2)), 64, 3);
    NODE("Attention", add_input("x", FLOAT, LIST(1, 2, -1, 8)), "x", "x");
    assert_small_plan(with_integer("is_causal", 1), 1 << 17, 4);
}
END_TEST

START_TEST(windows_that_do_not_overlap_paint_their_own_pixels) {
    static const float x[] = {1, 2, 10, 20}, weights[] = {1, 2, 3, 4, 5, 6, 7, 8};
    static const float y[] = {51, 62, 102, 124, 73, 84, 146, 168};
    NODE("ConvTranspose", add_input("x", FLOAT, LIST(1, 2, 1, 2)),
         add_weight(FLOAT, LIST(2, 1, 2, 2), weights, sizeof weights));
    ASSERT_MODEL_GIVES(with_integers("strides", LIST(2, 2)), FLOAT, 0, x, y);
}
END_TEST

void add_run_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "runs");
    tcase_add_loop_test(tests, an_index_out_of_range_fails_only_its_run, 0, 4);
    tcase_add_test(tests, extreme_values_are_right);
    tcase_add_test(tests, inputs_and_outputs_need_no_alignment);
    tcase_add_test(tests, padding_and_causal_masks_are_never_spelled_out);
    tcase_add_test(tests, windows_that_do_not_overlap_paint_their_own_pixels);
    tcase_add_test(tests, long_chains_do_not_overflow_the_stack);
}
