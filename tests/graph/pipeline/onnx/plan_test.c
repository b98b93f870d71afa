/* One model at many sizes: what its plans share, and what they need of the file. */
#include "builder.h"
#include "suite.h"

#include <pthread.h>
#include <unistd.h>

enum { WIDTH = 256, MAX_ROWS = 100 };

/* Large enough to leave the host once it is on the device. */
static const char *add_ones(void) {
    static float ones[WIDTH * WIDTH];
    for (size_t i = 0; i < LENGTH(ones); i++) ones[i] = 1;
    return add_weight(FLOAT, LIST(WIDTH, WIDTH), ones, sizeof ones);
}

/* x is [n, 1], and y is [1, 1]: the sum of x, times WIDTH squared. */
static void add_total(void) {
    const char *rows = NODE("Expand", add_input("x", FLOAT, LIST(-1, 1)), integers(LIST(1, WIDTH)));
    end_with(NODE("ReduceSum", NODE("MatMul", rows, add_ones())), FLOAT);
}

static void assert_total(weir_device_op *op, size_t rows, float expected) {
    float x[MAX_ROWS], y = 0;
    for (size_t i = 0; i < rows; i++) x[i] = 1;
    ASSERT_RUNS(on_host(op, x, rows * sizeof *x, &y, sizeof y));
    ck_assert_float_eq(y, expected);
}

START_TEST(all_sizes_share_the_weights) {
    add_total();
    weir_pipeline *pipeline = load_model(0);
    weir_device_op *ops[MAX_ROWS] = {weir_pipeline_op_at(pipeline, SIZES(1))};
    size_t in_use = device_in_use();
    ck_assert_int_eq(unlink(in_folder("m.onnx")), 0);
    for (size_t i = 1; i < MAX_ROWS; i++) ops[i] = weir_pipeline_op_at(pipeline, SIZES(i + 1));
    ck_assert_uint_eq(device_in_use(), in_use);
    assert_total(weir_pipeline_op_at(pipeline, SIZES(2)), 2,
                 2 * WIDTH * WIDTH); /* its plan had been dropped */
    weir_pipeline_free(pipeline);
    for (size_t i = 0; i < MAX_ROWS; i++) {
        if (i % 33)
            weir_unref(ops[i]);
        else
            assert_total(ops[i], i + 1, (float)((i + 1) * WIDTH * WIDTH));
    }
}
END_TEST

/* Each size multiplies by another part of the weight. */
static void add_total_of_part(void) {
    const char *x = add_input("x", FLOAT, LIST(-1));
    const char *part = NODE("Slice", add_ones(), integers(LIST(0)), NODE("Shape", x));
    end_with(NODE("ReduceSum", NODE("MatMul", x, part)), FLOAT);
}

START_TEST(a_weight_that_is_cut_to_size_stays_on_the_host) {
    add_total_of_part();
    weir_pipeline *pipeline = load_model(_i ? WEIR_F16 : WEIR_F32);
    assert_total(weir_pipeline_op_at(pipeline, SIZES(2)), 2, 2 * WIDTH);
    ck_assert_int_eq(unlink(in_folder("m.onnx")), 0);
    assert_total(weir_pipeline_op_at(pipeline, SIZES(4)), 4, 4 * WIDTH);
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(a_size_that_lays_a_weight_out_anew_reads_the_same_file) {
    const char *x = add_input("x", FLOAT, LIST(-1));
    NODE("Concat", NODE("Shape", x), integers(LIST(-1)));
    const char *shape = with_integer("axis", 0);
    end_with(NODE("ReduceSum", NODE("MatMul", x, NODE("Reshape", add_ones(), shape))), FLOAT);
    weir_pipeline *pipeline = load_model(0);
    assert_total(weir_pipeline_op_at(pipeline, SIZES(2)), 2, WIDTH * WIDTH);
    assert_total(weir_pipeline_op_at(pipeline, SIZES(4)), 4, WIDTH * WIDTH);
    number(1);
    save_model();
    ASSERT_STATUS(weir_pipeline_measure_at(pipeline, SIZES(8), NULL, NULL, &err), WEIR_ERR_INVALID,
                  "these sizes need weights from the model's file, but it has changed since it was loaded");
    assert_total(weir_pipeline_op_at(pipeline, SIZES(4)), 4, WIDTH * WIDTH);
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(a_first_size_of_0_keeps_the_weights) {
    add_total();
    weir_pipeline *pipeline = load_model(0);
    ASSERT_OK(weir_pipeline_measure_at(pipeline, SIZES(0), NULL, NULL, &err));
    ck_assert_int_eq(unlink(in_folder("m.onnx")), 0);
    assert_total(weir_pipeline_op_at(pipeline, SIZES(2)), 2, 2 * WIDTH * WIDTH);
    weir_pipeline_free(pipeline);
}
END_TEST

/* Converting the whole weight for each part would pass the limit on folded bytes. */
START_TEST(the_parts_of_a_stacked_weight_are_converted_once) {
    enum { LAYERS = 100 };
    static uint16_t stack[LAYERS * WIDTH * WIDTH];
    const char *x = add_input("x", FLOAT16, LIST(-1, WIDTH)),
               *all = add_weight(FLOAT16, LIST(LAYERS, WIDTH, WIDTH), stack, sizeof stack);
    for (int64_t i = 0; i < LAYERS; i++) x = NODE("MatMul", x, NODE("Gather", all, integer(i)));
    end_with(x, FLOAT16);
    weir_pipeline *pipeline = load_model(WEIR_BF16);
    size_t weight_bytes;
    ASSERT_OK(weir_pipeline_measure_at(pipeline, SIZES(1), NULL, &weight_bytes, &err));
    ck_assert_uint_eq(weight_bytes, sizeof stack);
    weir_pipeline_free(pipeline);
}
END_TEST

static void *plan_sizes(void *pipeline) {
    for (size_t rows = 1; rows <= MAX_ROWS; rows++) {
        size_t kernels = 0;
        if (weir_pipeline_measure_at(pipeline, SIZES(rows), &kernels, NULL, NULL) || !kernels) return NULL;
    }
    return pipeline;
}

START_TEST(threads_may_ask_for_sizes_at_once) {
    add_total();
    weir_pipeline *pipeline = load_model(0);
    pthread_t threads[3];
    for (size_t i = 0; i < LENGTH(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, plan_sizes, pipeline), 0);
    for (size_t i = 0; i < LENGTH(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        ck_assert_ptr_eq(result, pipeline);
    }
    assert_total(weir_pipeline_op_at(pipeline, SIZES(5)), 5, 5 * WIDTH * WIDTH);
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(a_load_and_a_plan_survive_each_failure) {
    if (on_gpu() && skip("each attempt would load modules, which is slow on a GPU")) return;
    bool (*fail_nth)(uint64_t nth) = _i ? weir_testing_fail_driver_call : weir_testing_fail_allocation;
    add_total();
    save_model();
    bool past_the_last = false;
    for (uint64_t nth = 1; !past_the_last; nth++) {
        fail_nth(nth);
        weir_pipeline *pipeline = weir_pipeline_load(ctx, in_folder("m.onnx"), &err);
        if (pipeline) weir_pipeline_measure_at(pipeline, SIZES(2), NULL, NULL, &err);
        past_the_last = fail_nth(0);
        ck_assert_msg(!err.status || (!past_the_last && (_i || err.status == WEIR_ERR_NO_MEMORY)), "%s",
                      err.message);
        ck_assert(nth > 1 || err.status);
        err = (weir_error){0};
        if (pipeline) assert_total(weir_pipeline_op_at(pipeline, SIZES(2)), 2, 2 * WIDTH * WIDTH);
        weir_pipeline_free(pipeline);
    }
}
END_TEST

void add_plan_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "plans");
    tcase_add_test(tests, all_sizes_share_the_weights);
    tcase_add_loop_test(tests, a_weight_that_is_cut_to_size_stays_on_the_host, 0, 2);
    tcase_add_test(tests, a_size_that_lays_a_weight_out_anew_reads_the_same_file);
    tcase_add_test(tests, a_first_size_of_0_keeps_the_weights);
    tcase_add_test(tests, the_parts_of_a_stacked_weight_are_converted_once);
    tcase_add_test(tests, threads_may_ask_for_sizes_at_once);
    tcase_add_loop_test(tests, a_load_and_a_plan_survive_each_failure, 0, 2);
}
