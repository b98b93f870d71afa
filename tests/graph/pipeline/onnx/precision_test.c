/* What 16 bits must not spoil. */
#include "builder.h"
#include "suite.h"

#include <float.h>

/* In f16 the sum would be infinite, and in bf16 it would stop growing. */
START_TEST(a_sum_stays_in_f32) {
    enum { COUNT = 4096 };
    static float x[COUNT];
    static const float ones[] = {1, 1}, y[] = {COUNT * 100};
    for (size_t i = 0; i < COUNT; i++) x[i] = 100;
    const char *pairs = add_input("x", FLOAT, LIST(COUNT / 2, 2));
    ASSERT_MODEL_GIVES(
        NODE("ReduceSum", NODE("MatMul", pairs, add_weight(FLOAT, LIST(2, 1), ones, sizeof ones))), FLOAT,
        _i ? WEIR_BF16 : WEIR_F16, x, y);
}
END_TEST

START_TEST(the_precision_is_that_of_the_layers) {
    static const struct {
        weir_type precision;
        float y[1];
    } cases[] = {{0, {1 + 0x1p-9f + 0x1p-20f}}, {WEIR_F16, {1 + 0x1p-9f}}, {WEIR_BF16, {1}}};
    static const float x[] = {1 + 0x1p-9f + 0x1p-20f, 0}, ones[] = {1, 1};
    const char *row = add_input("x", FLOAT, LIST(1, 2));
    ASSERT_MODEL_GIVES(NODE("MatMul", row, add_weight(FLOAT, LIST(2, 1), ones, sizeof ones)), FLOAT,
                       cases[_i].precision, x, cases[_i].y);
}
END_TEST

/* 60000 + 60000 - 60000 needs f32 in between. */
START_TEST(a_file_of_f16_can_compute_in_f32) {
    static const uint16_t x[] = {0x7b53, 0x7b53}, ones[] = {0x3c00, 0x3c00, 0x3c00, 0x3c00};
    const char *row = add_input("x", FLOAT16, LIST(1, 2));
    const char *sums = NODE("MatMul", row, add_weight(FLOAT16, LIST(2, 2), ones, sizeof ones));
    ASSERT_MODEL_GIVES(NODE("Sub", sums, row), FLOAT16, WEIR_F32, x, x);
}
END_TEST

START_TEST(rotary_angles_stay_in_f32) {
    static const float x[] = {4001, 4003}, frequencies[] = {1, 0.5f}, y[] = {4001, 4003, 2000.5f, 2001.5f};
    const char *column = add_weight(FLOAT, LIST(2, 1), frequencies, sizeof frequencies);
    ASSERT_MODEL_GIVES(NODE("MatMul", column, add_input("x", FLOAT, LIST(1, 2))), FLOAT, WEIR_BF16, x, y);
}
END_TEST

/* In the weights, the first scale would overflow and the second would leave nothing. */
START_TEST(a_scale_far_from_1_stays_out_of_the_weights) {
    static const float scales[] = {0x1p9f, 0x1p-30f}, x[] = {1, 1}, weights[] = {256, -250};
    const float y[] = {6 * scales[_i]};
    const char *product = NODE("MatMul", add_input("x", FLOAT, LIST(1, 2)),
                               add_weight(FLOAT, LIST(2, 1), weights, sizeof weights));
    ASSERT_MODEL_GIVES(NODE("Mul", product, number(scales[_i])), FLOAT, WEIR_F16, x, y);
}
END_TEST

/* (2048 - 2048) * 64 + 0.5, although 2048 * 64 is past f16. */
START_TEST(a_batch_norm_of_f16_computes_in_f32) {
    static const uint16_t x[] = {0x6800}, given[] = {0x5400, 0x3800, 0x6800, 0x3c00}, y[] = {0x3800};
    const char *inputs[5] = {add_input("x", FLOAT16, LIST(1, 1))};
    for (size_t i = 0; i < LENGTH(given); i++)
        inputs[i + 1] = add_weight(FLOAT16, LIST(1), &given[i], sizeof *given);
    add_node("BatchNormalization", inputs, LENGTH(inputs));
    ASSERT_MODEL_GIVES(with_real("epsilon", 0), FLOAT16, 0, x, y);
}
END_TEST

START_TEST(a_cast_to_f16_follows_the_precision) {
    static const float x[] = {1e5f};
    NODE("Cast", add_input("x", FLOAT, LIST(1)));
    NODE("Cast", with_integer("to", FLOAT16));
    ASSERT_MODEL_GIVES(with_integer("to", FLOAT), FLOAT, _i ? WEIR_BF16 : WEIR_F32, x, x);
}
END_TEST

START_TEST(a_cast_to_an_integer_sees_more_than_a_layer_does) {
    static const float x[] = {100, 2.049f};
    static const int32_t y[] = {100001, 2049};
    const char *large = NODE("Round", NODE("Mul", add_input("x", FLOAT, LIST(2)), number(1000)));
    NODE("Cast", NODE("Softmax", large));
    const char *one_hot = with_integer("to", INT32);
    NODE("Cast", large);
    ASSERT_MODEL_GIVES(NODE("Add", with_integer("to", INT32), one_hot), INT32, WEIR_F16, x, y);
}
END_TEST

/* The first query sees only the second key. The second sees none, and so takes the mean as ONNX does. */
START_TEST(a_finite_mask_absorbs_the_scores_of_a_whole_row) {
    static const float x[] = {8, 0, 0, 16}, y[] = {0, 16, 4, 8};
    static const bool seen[] = {false, true, false, false};
    const char *keys = NODE("Transpose", add_input("x", FLOAT, LIST(2, 2))),
               *scores = NODE("MatMul", "x", keys);
    scores = NODE("Where", add_weight(BOOL, LIST(2, 2), seen, sizeof seen), scores,
                  number(_i ? -1e10f : -FLT_MAX));
    ASSERT_MODEL_GIVES(NODE("MatMul", NODE("Softmax", scores), "x"), FLOAT, _i == 2 ? WEIR_F32 : WEIR_F16, x,
                       y);
}
END_TEST

void add_precision_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "precision");
    tcase_add_loop_test(tests, a_sum_stays_in_f32, 0, 2);
    tcase_add_loop_test(tests, the_precision_is_that_of_the_layers, 0, 3);
    tcase_add_test(tests, a_file_of_f16_can_compute_in_f32);
    tcase_add_test(tests, rotary_angles_stay_in_f32);
    tcase_add_loop_test(tests, a_scale_far_from_1_stays_out_of_the_weights, 0, 2);
    tcase_add_test(tests, a_batch_norm_of_f16_computes_in_f32);
    tcase_add_loop_test(tests, a_cast_to_f16_follows_the_precision, 0, 2);
    tcase_add_test(tests, a_cast_to_an_integer_sees_more_than_a_layer_does);
    tcase_add_loop_test(tests, a_finite_mask_absorbs_the_scores_of_a_whole_row, 0, 3);
}
