/* ONNX files, alone and as steps. networks/make.py says what these two compute. */
#include "files.h"

#include <unistd.h>

static const float x[] = {1, 2, 3, 4}, x_plus_1[] = {2, 3, 4, 5};

static bool lacks_onnx(void) {
    weir_error why = {0};
    weir_pipeline_free(weir_pipeline_load(ctx, in_folder("tile.onnx"), &why));
    return why.status == WEIR_ERR_UNSUPPORTED && skip("this build does not read ONNX files");
}

static weir_pipeline *try_network(const char *name, const weir_dimension *maximums, size_t count) {
    return weir_pipeline_load_with(
        ctx, in_folder(name), WEIR_PIPELINE_OPTIONS(.dimensions = maximums, .dimension_count = count), &err);
}

START_TEST(a_network_describes_itself) {
    if (lacks_onnx()) return;
    ck_assert_int_eq(symlink("pair.onnx", in_folder("Pair.v2.ONNX")), 0);
    weir_pipeline *pipeline = try_network("Pair.v2.ONNX", NULL, 0);
    ck_assert_msg(pipeline, "%s", err.message);
    ck_assert_str_eq(weir_pipeline_name(pipeline), "Pair.v2");
    ck_assert(!weir_pipeline_has_rows(pipeline) && !weir_pipeline_max_batch(pipeline));
    ck_assert_uint_eq(weir_pipeline_dimension_count(pipeline), 2);
    ck_assert_str_eq(weir_pipeline_dimension(pipeline, 1).name, "sequence");
    ck_assert_uint_eq(weir_pipeline_dimension(pipeline, 1).max, 0);
    ck_assert_str_eq(weir_pipeline_axis_name(pipeline, WEIR_OUTPUT, 0, 1), "sequence");

    weir_tensor inputs[] = {{.rank = 2, .shape = {2, 5}}, {.rank = 2, .shape = {2, 5}}}, output;
    size_t sizes[2];
    ASSERT_OK(weir_pipeline_sizes_for(pipeline, inputs, sizes, &err));
    ASSERT_OK(weir_pipeline_describe_at(pipeline, WEIR_OUTPUT, 3, sizes, &output, &err));
    ck_assert_str_eq(output.name, "less");
    ck_assert(output.type == WEIR_BOOL && output.rank == 2 && output.shape[1] == 5 && output.count == 10);
    inputs[1].shape[1] = 6;
    ASSERT_STATUS(weir_pipeline_sizes_for(pipeline, inputs, sizes, &err), WEIR_ERR_INVALID,
                  "input \"/a/b\": expected sequence to be 5, as in \"input.1\", found 6");
    ASSERT_REFUSED(weir_pipeline_op(pipeline, 1), WEIR_ERR_INVALID, "sequence has no maximum");

    weir_weights *again = weir_pipeline_read_weights(pipeline, &err);
    weir_weights *taken = weir_pipeline_take_weights(pipeline, &err);
    ck_assert(again->count == 0 && taken->count == 0);
    weir_weights_free(again);
    weir_weights_free(taken);
    weir_pipeline_free(pipeline);
}
END_TEST

/* The second run has empty inputs. */
START_TEST(outputs_may_be_scalars_or_empty) {
    if (lacks_onnx()) return;
    weir_pipeline *pipeline = try_network("pair.onnx", NULL, 0);
    size_t count = _i ? 0 : 4;
    weir_device_op *op = weir_pipeline_op_at(pipeline, SIZES(2, count / 2));
    weir_pipeline_free(pipeline);
    float sum[4];
    bool less[4];
    int64_t size = -1;
    ASSERT_RUNS(WEIR_BIND(op, weir_bind_host_const("input.1", x, count * sizeof *x),
                          weir_bind_host_const("/a/b", x_plus_1, count * sizeof *x),
                          weir_bind_host("sum", sum, count * sizeof *sum),
                          weir_bind_host("count", &size, sizeof size), weir_bind_host("none", NULL, 0),
                          weir_bind_host("less", less, count)));
    ck_assert_int_eq(size, count);
    for (size_t i = 0; i < count; i++) ck_assert(sum[i] == 2 * x[i] + 1 && less[i]);
}
END_TEST

START_TEST(maximums_need_not_suit_each_other) {
    if (lacks_onnx()) return;
    const weir_dimension too_tall[] = {{"height", 3}, {"width", 2}, {"n", 4}};
    weir_pipeline *pipeline = try_network("tile.onnx", too_tall, 3);
    ck_assert_msg(pipeline, "%s", err.message);
    ASSERT_REFUSED(weir_pipeline_op(pipeline, 1), WEIR_ERR_INVALID, "tile.onnx: at n 1, height 3, width 2, ");
    ASSERT_GIVES(weir_pipeline_op_at(pipeline, SIZES(1, 2, 2)), x, x_plus_1);
    weir_pipeline_free(pipeline);
    ASSERT_NULL(try_network("tile.onnx", &(weir_dimension){"batch", 1}, 1), WEIR_ERR_INVALID,
                "the file has: n, height, width");
    ASSERT_NULL(try_network("absent.onnx", NULL, 0), WEIR_ERR_INVALID, "absent.onnx: ");
}
END_TEST

START_TEST(the_batch_is_the_first_axis_of_the_first_input) {
    if (lacks_onnx()) return;
    const weir_dimension maximums[] = {{"height", 2}, {"width", 2}, {"n", 4}};
    weir_pipeline *unbounded = try_network("tile.onnx", maximums, 2);
    weir_pipeline *bounded = try_network("tile.onnx", maximums, 3);
    ck_assert(weir_pipeline_max_batch(unbounded) == 0 && weir_pipeline_max_batch(bounded) == 4);
    ck_assert(weir_pipeline_batch_for(unbounded, 40) == 10 && weir_pipeline_batch_for(bounded, 40) == 4);
    weir_tensor y;
    ASSERT_OK(weir_pipeline_describe(unbounded, WEIR_OUTPUT, 0, 10, &y, &err));
    ck_assert_uint_eq(y.count, 40);
    ASSERT_REFUSED(weir_pipeline_op(bounded, 5), WEIR_ERR_INVALID, "expected a batch from 1 to 4, found 5");
    ASSERT_GIVES(weir_pipeline_op(bounded, 1), x, x_plus_1);
    weir_pipeline_free(unbounded);
    weir_pipeline_free(bounded);
}
END_TEST

/* y = (2 x + w) / 2, where the network does the addition. */
static const char between_kernels[] = HEAD MODULE
    "'models': {'m': {'path': 'pair.onnx', 'precision': 'f32'}},"
    "'inputs': {'x': {'dtype': 'f32', 'shape': [2, 2]}}, 'outputs': {'y': {'dtype': 'f32', 'shape': [2, 2]}},"
    "'weights': {'w': {'path': 'w.npy'}},"
    "'temps': {'flat': {'dtype': 'f32', 'shape': [4]}, 'tall': {'dtype': 'f32', 'shape': [4, 1]}},"
    "'steps': [{'fill': {'to': 'flat', 'value': 0}}, {'fill': {'to': 'tall', 'value': 0}},"
    "  {'kernel': 'k.scale', 'grid': [1], 'block': [4], 'args': {'n': 4, 'a': 2, 'x': 'x'}},"
    "  {'model': 'm', 'inputs': {'input.1': 'x', '/a/b': 'w'}, 'outputs': {'sum': 'y'}, 'label': 'net'},"
    "  {'kernel': 'k.halve', 'args': {'n': 4, 'x': 'y'}}]}";

static void save_twos(void) {
    save_array("w.npy", WEIR_F64, 2, 2, (const double[]){2, 2, 2, 2});
}

START_TEST(a_network_is_a_step_between_kernels) {
    if (lacks_onnx()) return;
    save_twos();
    weir_pipeline *pipeline = load_text(between_kernels);
    size_t kernels;
    ASSERT_OK(weir_pipeline_measure_at(pipeline, SIZES(1), &kernels, NULL, &err));
    ck_assert_uint_gt(kernels, 2);
    weir_device_op *op = weir_pipeline_op(pipeline, 1);
    weir_pipeline_free(pipeline);
    ASSERT_GIVES(op, x, x_plus_1);
}
END_TEST

START_TEST(mistakes_in_a_network_step_are_named) {
    static const mistake mistakes[] = {
        {"'pair.onnx'", "'absent.onnx'", "models.m: "},
        {"'precision': 'f32'", "'precision': 'f64'",
         "models.m.precision: expected a precision (f32, f16, bf16)"},
        {"'model': 'm'", "'model': 'n'",
         "steps[3].model: expected the name of one of the \"models\" (m), found \"n\""},
        {"'input.1'", "'input'", "steps[3].inputs.input: unknown key; expected one of (input.1, /a/b)"},
        {"'input.1': 'x', ", "", "steps[3].inputs[\"input.1\"]: expected the name of an input, output,"},
        {"'sum'", "'total'", "steps[3].outputs.total: unknown key; expected one of (sum, count, none, less)"},
        {"'sum'", "'less'", "steps[3].outputs.less: expected a tensor of bool, but \"y\" is of f32"},
        {"'sum': 'y'", "'sum': 'x'", "steps[3].outputs.sum: expected a tensor of its own, but \"x\" is also"},
        {"'/a/b': 'w'", "'/a/b': 'flat'", "...expected the shape [batch, sequence], but \"flat\" is [4]"},
        {"'/a/b': 'w'", "'/a/b': 'tall'",
         "...expected the model's batch to be 2, as in its 'input.1', but \"tall\" has 4"},
        {"'sum': 'y'", "'sum': 'y', 'none': 'tall'",
         "steps[3].outputs.none: at batch 1, expected the shape [2, 0], but \"tall\" is [4, 1]"},
    };
    if (lacks_onnx()) return;
    save_twos();
    assert_mistakes(between_kernels, mistakes, LENGTH(mistakes));
}
END_TEST

/* The first is a network alone, and the second has it as a step. */
START_TEST(a_network_survives_each_allocation_failing) {
    if (lacks_onnx() || (on_gpu() && skip("each attempt would load modules, which is slow on a GPU"))) return;
    save_twos();
    weir_pipeline_free(load_text(between_kernels));
    const weir_dimension maximums[] = {{"height", 2}, {"width", 2}, {"n", 1}};
    bool past_the_last = false;
    for (uint64_t nth = 1; !past_the_last; nth++) {
        weir_testing_fail_allocation(nth);
        weir_pipeline *pipeline = _i ? try_network("p.json", NULL, 0) : try_network("tile.onnx", maximums, 3);
        weir_device_op *op = pipeline ? weir_pipeline_op(pipeline, 1) : NULL;
        past_the_last = weir_testing_fail_allocation(0);
        if (pipeline && weir_op_status(op, &err) == WEIR_OK) {
            ASSERT_GIVES(weir_ref(op), x, x_plus_1);
        } else {
            ck_assert_msg(!past_the_last, "%s", err.message);
            ASSERT_ERROR(err, WEIR_ERR_NO_MEMORY, "memory");
        }
        weir_unref(op);
        weir_pipeline_free(pipeline);
    }
}
END_TEST

void add_network_tests(Suite *suite) {
    TCase *tests = add_folder_case(suite, "networks");
    tcase_add_test(tests, a_network_describes_itself);
    tcase_add_loop_test(tests, outputs_may_be_scalars_or_empty, 0, 2);
    tcase_add_test(tests, maximums_need_not_suit_each_other);
    tcase_add_test(tests, the_batch_is_the_first_axis_of_the_first_input);
    tcase_add_test(tests, a_network_is_a_step_between_kernels);
    tcase_add_test(tests, mistakes_in_a_network_step_are_named);
    tcase_add_loop_test(tests, a_network_survives_each_allocation_failing, 0, 2);
}
