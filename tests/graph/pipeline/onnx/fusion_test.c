/* Each spelling of a layer comes to the same few kernels, and keeps its result. */
#include "compare.h"
#include "spellings.h"
#include "suite.h"

static tensor start_with(list sizes) {
    start_model(20);
    draws = (dice){1};
    return (tensor){add_input("x", FLOAT, sizes), sizes};
}

static void assert_kernels(tensor y, weir_type precision, size_t kernels) {
    add_output(y.name, FLOAT);
    comparison found = compare_with_unfused(NULL, precision);
    ck_assert_uint_eq(found.fused_kernels, kernels);
    ck_assert_double_lt(found.error, tolerance_of(precision));
}

static tensor sum(tensor a, tensor b) {
    return (tensor){NODE("Add", a.name, b.name), a.sizes};
}

START_TEST(a_product_takes_its_bias_activation_and_residual) {
    for (int64_t spelling = 0; spelling < LINEARS; spelling++) {
        tensor x = start_with(LIST(2, 5, 24));
        assert_kernels(sum(x, activation(linear(x, 24, spelling), _i)), WEIR_F32, 1);
        x = start_with(LIST(2, 5, 24));
        assert_kernels(activation(sum(linear(x, 24, spelling), x), _i), WEIR_F32, 1);
    }
}
END_TEST

START_TEST(a_norm_is_one_kernel) {
    assert_kernels(norm(start_with(LIST(3, 4, 40)), _i), WEIR_F32, 1);
}
END_TEST

START_TEST(a_run_of_elementwise_operators_and_views_is_one_kernel) {
    tensor x = start_with(LIST(4, 6, 8));
    tensor y = transposed(reshaped(activation(x, 3), LIST(4, 2, 3, 8)), LIST(2, 0, 3, 1));
    y.name = NODE("Where", NODE("Less", y.name, number(0.2f)), number(2), random_weight(LIST(8, 1), 1, 0));
    assert_kernels(y, WEIR_F32, 1);
}
END_TEST

/* Beside the convolutions, a kernel puts the channels last and another puts them first again. */
START_TEST(a_convolution_takes_its_batch_norm_residual_and_activation) {
    conv_spelling spelling = {8, 1, {3, 3}, {1, 1}, 1, {1, 1, 1, 1}, .has_batch_norm = true};
    tensor first = activation(conv(start_with(LIST(2, 6, 7, 5)), spelling), _i);
    spelling.groups = 8;
    assert_kernels(activation(sum(conv(first, spelling), first), _i), WEIR_F32, 4);
}
END_TEST

/* The first kernel also converts the image. */
START_TEST(a_first_convolution_needs_one_kernel_before_it) {
    static const conv_spelling stems[] = {{16, 1, {7, 7}, {2, 2}, 1, {3, 3, 3, 3}, false},
                                          {16, 1, {3, 3}, {1, 1}, 1, {1, 1, 1, 1}, false},
                                          {24, 1, {3, 3}, {2, 2}, 1, {0, 0, 1, 1}, false},
                                          {16, 1, {7, 7}, {7, 7}, 1, {0}, false},
                                          {8, 1, {1, 10}, {1, 5}, 1, {0}, false}};
    assert_kernels(conv(start_with(LIST(2, 3, 22, 37)), stems[_i]), WEIR_F16, 3);
}
END_TEST

/* One product gives q, k and v. A mask that is an input takes a kernel to prepare. */
START_TEST(attention_is_one_kernel) {
    for (int64_t each = 0; each < (int64_t)SCALES * KEY_TRANSPOSES; each++) {
        attention_spelling spelling = {3, 8, each % SCALES, each / SCALES, _i, .key_has_bias = each % 3};
        size_t kernels = _i == NO_MASK || _i == CAUSAL_MASK ? 2 : 3;
        assert_kernels(attention(start_with(LIST(2, 7, 16)), spelling), WEIR_F32, kernels);
    }
}
END_TEST

/* Two more kernels convert the input and the output. */
START_TEST(a_mask_does_not_overflow_in_16_bits) {
    attention_spelling spelling = {2, 16, .mask = _i};
    size_t kernels = _i == NO_MASK || _i == CAUSAL_MASK ? 4 : 5;
    assert_kernels(attention(start_with(LIST(2, 9, 16)), spelling), WEIR_F16, kernels);
    assert_kernels(attention(start_with(LIST(2, 9, 16)), spelling), WEIR_BF16, kernels);
}
END_TEST

START_TEST(a_result_that_others_need_is_not_fused_away) {
    tensor product = linear(start_with(LIST(5, 16)), 8, 1);
    add_output(product.name, FLOAT);
    assert_kernels(activation(product, 0), WEIR_F32, 2);
}
END_TEST

void add_fusion_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "fusion");
    tcase_add_loop_test(tests, a_product_takes_its_bias_activation_and_residual, 0, ACTIVATIONS);
    tcase_add_loop_test(tests, a_norm_is_one_kernel, 0, NORMS);
    tcase_add_test(tests, a_run_of_elementwise_operators_and_views_is_one_kernel);
    tcase_add_loop_test(tests, a_convolution_takes_its_batch_norm_residual_and_activation, 0, 5);
    tcase_add_loop_test(tests, a_first_convolution_needs_one_kernel_before_it, 0, 5);
    tcase_add_loop_test(tests, attention_is_one_kernel, 0, MASKS);
    tcase_add_loop_test(tests, a_mask_does_not_overflow_in_16_bits, 0, MASKS);
    tcase_add_test(tests, a_result_that_others_need_is_not_fused_away);
}
