/* Named dimensions, and the options of a load. */
#include "files.h"

#include <stdio.h>

static const char doubler[] =
    HEAD "'dimensions': {'sequence': {'max': 16}},"
         "'inputs': {'x': {'dtype': 'f32', 'shape': ['batch', 'sequence']}},"
         "'outputs': {'y': {'dtype': 'f32', 'shape': ['batch', 'sequence']}},"
         "'steps': [{'kernel': 'nn.add', 'args': {'n': 'batch * sequence', 'a': 'x', 'b': 'x', 'y': 'y'}}]}";

START_TEST(an_op_takes_a_size_for_each_dimension) {
    weir_pipeline *pipeline = load_text(doubler);
    ck_assert_uint_eq(weir_pipeline_dimension_count(pipeline), 2);
    ck_assert_str_eq(weir_pipeline_dimension(pipeline, 0).name, "batch");
    ck_assert_str_eq(weir_pipeline_dimension(pipeline, 1).name, "sequence");
    ck_assert_uint_eq(weir_pipeline_dimension(pipeline, 1).max, 16);
    ck_assert_ptr_null(weir_pipeline_dimension(pipeline, 2).name);
    ck_assert_str_eq(weir_pipeline_axis_name(pipeline, WEIR_OUTPUT, 0, 1), "sequence");
    ck_assert_ptr_null(weir_pipeline_axis_name(pipeline, WEIR_OUTPUT, 0, 2));
    ck_assert_ptr_null(weir_pipeline_axis_name(pipeline, WEIR_OUTPUT, 1, 0));
    ck_assert(weir_pipeline_has_rows(pipeline));

    weir_tensor tensor;
    ASSERT_OK(weir_pipeline_describe_at(pipeline, WEIR_OUTPUT, 0, SIZES(2, 3), &tensor, &err));
    ck_assert(tensor.shape[0] == 2 && tensor.shape[1] == 3 && tensor.count == 6);
    ASSERT_OK(weir_pipeline_describe(pipeline, WEIR_INPUT, 0, 2, &tensor, &err));
    ck_assert_uint_eq(tensor.shape[1], 16);
    const float x[] = {1, 2, 3, 4, 5, 6}, y[] = {2, 4, 6, 8, 10, 12};
    ASSERT_GIVES(weir_pipeline_op_at(pipeline, SIZES(2, 3)), x, y);

    ASSERT_REFUSED(weir_pipeline_op_at(pipeline, SIZES(1, 17)), WEIR_ERR_INVALID,
                   "p.json: expected sequence from 1 to 16, found 17");
    ASSERT_REFUSED(weir_pipeline_op_at(pipeline, SIZES(0, 1)), WEIR_ERR_INVALID,
                   "batch from 1 to 8, found 0");
    ASSERT_REFUSED(weir_pipeline_op_at(pipeline, NULL), WEIR_ERR_INVALID, "a size for each dimension");
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(a_null_pipeline_is_an_error) {
    weir_tensor tensor;
    ck_assert_uint_eq(weir_pipeline_dimension_count(NULL), 0);
    ck_assert_ptr_null(weir_pipeline_dimension(NULL, 0).name);
    ck_assert_ptr_null(weir_pipeline_axis_name(NULL, WEIR_INPUT, 0, 0));
    ASSERT_REFUSED(weir_pipeline_op_at(NULL, NULL), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_pipeline_sizes_for(NULL, NULL, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_pipeline_describe_at(NULL, WEIR_INPUT, 0, NULL, &tensor, &err), WEIR_ERR_INVALID,
                  "NULL");
    ASSERT_STATUS(weir_pipeline_measure_at(NULL, NULL, NULL, NULL, &err), WEIR_ERR_INVALID, "NULL");
}
END_TEST

START_TEST(mistakes_in_dimensions_are_named) {
    static const mistake mistakes[] = {
        {"{'sequence': {'max': 16}}", "[]", "dimensions: expected an object of named dimensions"},
        {"{'max': 16}", "{}",
         "dimensions.sequence.max: expected an integer from 1 to 16777216, found nothing"},
        {"'sequence': {", "'a b': {", "dimensions[\"a b\"]: expected a name of letters, digits and '_'"},
        {"'sequence': {", "'batch': {", "dimensions.batch: expected another name"},
        {"batch * sequence", "batch * tokens",
         "steps[0].args.n: at batch 1, sequence 16, expected a number, batch, sequence or '(' at column 9"},
        {"batch * sequence", "sequence",
         "steps[0].args.a: at batch 8, sequence 16, expected sizes that cover"},
    };
    assert_mistakes(doubler, mistakes, LENGTH(mistakes));

    char text[8192], *end = stpcpy(text, "'dimensions': {");
    for (int i = 0; i < 255; i++) end += sprintf(end, "'d%d': {'max': 1},", i);
    ASSERT_NULL(try_edit_of(doubler, "'dimensions': {", text), WEIR_ERR_LIMIT,
                "limit of 256 named dimensions");
}
END_TEST

static weir_pipeline *try_with_max(const char *name, size_t max) {
    return weir_pipeline_load_with(
        ctx, in_folder("p.json"),
        WEIR_PIPELINE_OPTIONS(.dimensions = &(weir_dimension){name, max}, .dimension_count = 1), &err);
}

START_TEST(an_option_lowers_a_maximum) {
    weir_pipeline_free(load_text(doubler));
    weir_pipeline *shorter = try_with_max("sequence", 4), *same = try_with_max("batch", 0);
    ck_assert_uint_eq(weir_pipeline_dimension(shorter, 1).max, 4);
    ck_assert_uint_eq(weir_pipeline_max_batch(same), 8);
    weir_pipeline_free(shorter);
    weir_pipeline_free(same);
    ASSERT_NULL(try_with_max("sequence", 17), WEIR_ERR_INVALID, "at most 16 for sequence, found 17");
    ASSERT_NULL(try_with_max("tokens", 4), WEIR_ERR_INVALID,
                "p.json: there is no dimension \"tokens\"; the file has: batch, sequence");
    ASSERT_NULL(try_with_max(NULL, 4), WEIR_ERR_INVALID, "the name of dimensions[0] is NULL");
    ASSERT_NULL(weir_pipeline_load_with(ctx, "p.json", WEIR_PIPELINE_OPTIONS(.dimension_count = 1), &err),
                WEIR_ERR_INVALID, "dimensions is NULL");
    ASSERT_NULL(weir_pipeline_load_with(ctx, "p.json", WEIR_PIPELINE_OPTIONS(.precision = WEIR_F64), &err),
                WEIR_ERR_INVALID, "expected a precision of f32, f16 or bf16, found f64");
}
END_TEST

static const char two_inputs[] = HEAD
    "'dimensions': {'m': {'max': 100}, 'n': {'max': 100}, 'spare': {'max': 5}},"
    "'inputs': {'a': {'dtype': 'u8', 'shape': ['batch', 'm * n']},"
    "           'b': {'dtype': 'u8', 'shape': ['batch', '200 - 2 * m + 1']}},"
    "'outputs': {'y': {'dtype': 'u8', 'shape': ['spare']}}, 'steps': [{'fill': {'to': 'y', 'value': 1}}]}";

static weir_status solve(const weir_pipeline *pipeline, const size_t a[2], const size_t b[2], size_t *sizes) {
    const weir_tensor inputs[] = {{.rank = 2, .shape = {a[0], a[1]}}, {.rank = 2, .shape = {b[0], b[1]}}};
    return weir_pipeline_sizes_for(pipeline, inputs, sizes, &err);
}

START_TEST(sizes_come_from_the_inputs_shapes) {
    weir_pipeline *pipeline = load_text(two_inputs);
    size_t sizes[4];
    ASSERT_OK(solve(pipeline, SIZES(3, 70), SIZES(3, 187), sizes));
    ASSERT_STATUS(solve(pipeline, SIZES(3, 70), SIZES(4, 187), sizes), WEIR_ERR_INVALID,
                  "inputs.b: expected batch to be 3, as in \"a\", found 4");
    ASSERT_STATUS(solve(pipeline, SIZES(9, 70), SIZES(9, 187), sizes), WEIR_ERR_INVALID,
                  "inputs.a: expected batch from 1 to 8, found 9");
    ASSERT_STATUS(solve(pipeline, SIZES(3, 71), SIZES(3, 187), sizes), WEIR_ERR_INVALID,
                  "expected the shape [batch, m * n], found [3, 71]");
    ASSERT_STATUS(weir_pipeline_sizes_for(pipeline, (const weir_tensor[2]){0}, sizes, &err), WEIR_ERR_INVALID,
                  "inputs.a: expected the shape [batch, m * n], found []");
    ASSERT_STATUS(weir_pipeline_sizes_for(pipeline, NULL, sizes, &err), WEIR_ERR_INVALID, "inputs are NULL");
    ASSERT_STATUS(solve(pipeline, SIZES(3, 70), SIZES(3, 187), NULL), WEIR_ERR_INVALID, "sizes are NULL");
    ck_assert(sizes[0] == 3 && sizes[1] == 7 && sizes[2] == 10 && sizes[3] == 5);
    weir_pipeline_free(pipeline);

    pipeline = try_edit_of(two_inputs, "'200 - 2 * m + 1'", "1");
    ASSERT_STATUS(solve(pipeline, SIZES(3, 70), SIZES(3, 1), sizes), WEIR_ERR_INVALID,
                  "inputs.a.shape[1]: the inputs' shapes do not tell the size of n");
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(kernels_and_weights_are_measured) {
    weir_pipeline *pipeline = weir_pipeline_load(ctx, data_path("pipelines/classifier.json"), &err);
    size_t kernels, bytes, expected_bytes = 0;
    ASSERT_OK(weir_pipeline_measure_at(pipeline, SIZES(1), &kernels, &bytes, &err));
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, weir_pipeline_op(pipeline, 1), NULL, &err);
    ck_assert_uint_eq(kernels, weir_graph_counter(graph, WEIR_GRAPH_NODES) - 2); /* without the copies */
    weir_weights *weights = weir_pipeline_take_weights(pipeline, &err);
    for (size_t i = 0; i < weights->count; i++)
        expected_bytes += weir_buffer_bytes(weights->bindings[i].arg.as.buffer);
    ck_assert_uint_eq(bytes, expected_bytes);
    weir_weights_free(weights);
    weir_pipeline_free(pipeline);
}
END_TEST

void add_dimension_tests(Suite *suite) {
    TCase *tests = add_folder_case(suite, "dimensions");
    tcase_add_test(tests, an_op_takes_a_size_for_each_dimension);
    tcase_add_test(tests, a_null_pipeline_is_an_error);
    tcase_add_test(tests, mistakes_in_dimensions_are_named);
    tcase_add_test(tests, an_option_lowers_a_maximum);
    tcase_add_test(tests, sizes_come_from_the_inputs_shapes);
    tcase_add_test(tests, kernels_and_weights_are_measured);
}
