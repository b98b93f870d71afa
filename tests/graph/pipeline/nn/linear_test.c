#include "graph/pipeline/nn/library.h"
#include "suite.h"

typedef struct {
    uint32_t m, n, k;
} sizes;

static weir_device_op *linear(sizes size, weir_arg x, weir_arg w, weir_arg bias, weir_arg y) {
    return NN("linear", weir_arg_u32(size.m), weir_arg_u32(size.n), weir_arg_u32(size.k), x, w, bias, y);
}

/* The tolerance is a few roundings of the terms' total size, which products in TF32 would exceed. */
static void assert_linear(sizes size, const float *x, const float *w, const float *bias, const array *y) {
    float *got = from_device(y);
    for (size_t row = 0; row < size.m; row++) {
        for (size_t column = 0; column < size.n; column++) {
            double wanted = bias ? bias[column] : 0, total = fabs(wanted);
            for (size_t i = 0; i < size.k; i++) {
                double term = (double)x[row * size.k + i] * w[column * size.k + i];
                wanted += term;
                total += fabs(term);
            }
            if (!is_close(got[row * size.n + column], wanted, 5e-7 * total))
                ck_abort_msg("m %u, n %u, k %u: y[%zu][%zu] is %.9g, not %.9g", size.m, size.n, size.k, row,
                             column, got[row * size.n + column], wanted);
        }
    }
    free(got);
}

typedef struct {
    size_t x_skew, w_skew;
    bool no_bias, sealed, not_finite;
} variation;

static void check(sizes size, variation how) {
    ARRAY x = array_new((size_t)size.m * size.k, how.x_skew, 1);
    ARRAY w = array_new((size_t)size.n * size.k, how.w_skew, 1);
    ARRAY bias = array_new(size.n, how.w_skew, 1), y = array_new((size_t)size.m * size.n, how.x_skew, 1);
    if (how.not_finite) {
        x.values[x.count - 1] = INFINITY;
        w.values[size.k] = -INFINITY;
        w.values[w.count - 1] = 0;
        if (size.m > 2) x.values[size.k] = NAN;
    }
    weir_arg weights = on_device(&w), biases = how.no_bias ? weir_arg_null() : on_device(&bias);
    if (how.sealed) {
        ASSERT_OK(weir_buffer_seal(w.whole, &err));
        ASSERT_OK(weir_buffer_seal(bias.whole, &err));
    }
    ASSERT_RUNS(linear(size, on_device(&x), weights, biases, on_device(&y)));
    assert_linear(size, x.values, w.values, how.no_bias ? NULL : bias.values, &y);
}

/* One for each kernel, with a part of a block left over both ways. A tile's k goes round all its stages. */
static const sizes shapes[] = {
    {37, 7, 28},    {1, 13, 1060},  {3, 523, 1060},  {7, 531, 1020},
    {17, 531, 388}, {97, 835, 196}, {385, 835, 100}, {1030, 2100, 36},
};

START_TEST(each_shape_matches_doubles) {
    check(shapes[_i], (variation){.sealed = true});
}

START_TEST(each_shape_takes_an_odd_k_and_no_bias) {
    sizes size = shapes[_i];
    size.k -= 3;
    check(size, (variation){.no_bias = true, .not_finite = true});
}

START_TEST(infinities_and_nans_stay_in_their_rows_and_columns) {
    check((sizes){1, 9, 36}, (variation){.not_finite = true});
    check((sizes){7, 267, 1020}, (variation){.not_finite = true});
    check((sizes){17, 531, 36}, (variation){.not_finite = true});
}

START_TEST(views_need_no_alignment) {
    variation how = {.x_skew = _i ? 1 : 0, .w_skew = _i ? 0 : 3};
    check((sizes){1, 9, 64}, how);
    check((sizes){17, 531, 64}, how);
}

START_TEST(any_size_may_be_zero) {
    check((sizes){0, 5, 64}, (variation){0});
    check((sizes){5, 0, 64}, (variation){0});
    check((sizes){5, 0, 3}, (variation){0});
    check((sizes){5, 3, 0}, (variation){0});
    check((sizes){5, 3, 0}, (variation){.no_bias = true});
}

/* On a GPU the layer starts while the copy before it still runs. */
START_TEST(a_frozen_layer_waits_for_weights_that_are_computed) {
    sizes size = {1, 64, 1024};
    ARRAY x = array_new(size.k, 0, 1), y = array_new(size.n, 0, 1);
    ARRAY source = array_new((size_t)size.n * size.k, 0, 1);
    WEIR_AUTO weir_buffer *w = weir_temp(WEIR_F32, source.count);
    weir_device_op *op =
        WEIR_ALL(weir_op_copy(w, source.view),
                 linear(size, on_device(&x), weir_arg_buffer(w), weir_arg_null(), on_device(&y)));
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, op, NULL, &err);
    for (int turn = 0; turn < 3; turn++) {
        for (size_t i = 0; i < source.count; i++) source.values[i] *= -2;
        on_device(&source);
        ASSERT_RUNS(weir_op_replay(graph));
        assert_linear(size, x.values, source.values, NULL, &y);
    }
}

START_TEST(wrong_buffers_are_refused) {
    ARRAY first = array_new(64, 0, 1), second = array_new(64 * 64, 0, 1), third = array_new(64, 0, 1);
    weir_arg x = on_device(&first), w = on_device(&second), y = on_device(&third), none = weir_arg_null();
    ASSERT_REFUSED(linear((sizes){1, 64, 64}, x, w, none, x), WEIR_ERR_INVALID, "cannot work in place");
    ASSERT_REFUSED(linear((sizes){2, 32, 64}, x, w, none, y), WEIR_ERR_INVALID, "128");
    ASSERT_REFUSED(linear((sizes){1, 65, 8}, x, w, x, weir_arg_buffer(third.whole)), WEIR_ERR_INVALID,
                   "bias");
    weir_device_op *huge = linear((sizes){UINT32_MAX, UINT32_MAX, UINT32_MAX}, x, w, none, y);
    ck_assert_int_ne(weir_op_status(huge, NULL), WEIR_OK);
    weir_unref(huge);
}

/* A server builds the op for a new batch size on its loop, where a load would block. */
START_TEST(no_size_loads_a_kernel_after_the_preload) {
    weir__model model = {.context = ctx};
    weir__model_step step = {.op = nn_operator("linear"), .type = WEIR_F32};
    ck_assert(step.op->prepare(&model, &step, &(weir__reporter){0}));
    WEIR_AUTO weir_nn *nn = model.nn;
    const void *loaded = nn->loaded;
    for (const sizes *size = shapes; size < shapes + LENGTH(shapes); size++) {
        WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, (size_t)size->m * size->k);
        WEIR_AUTO weir_buffer *w = weir_temp(WEIR_F32, (size_t)size->n * size->k);
        WEIR_AUTO weir_buffer *y = weir_temp(WEIR_F32, (size_t)size->m * size->n);
        const weir_arg args[] = {weir_arg_u32(size->m), weir_arg_u32(size->n), weir_arg_u32(size->k),
                                 weir_arg_buffer(x),    weir_arg_buffer(w),    weir_arg_null(),
                                 weir_arg_buffer(y)};
        weir_device_op *op = nn_op_in(&model, "linear", args);
        ASSERT_OK(weir_op_status(op, &err));
        weir_unref(op);
    }
    ck_assert_ptr_eq(nn->loaded, loaded);
}

void add_linear_tests(Suite *suite) {
    TCase *tests = add_nn_case(suite, "linear");
    tcase_add_loop_test(tests, each_shape_matches_doubles, 0, LENGTH(shapes));
    tcase_add_loop_test(tests, each_shape_takes_an_odd_k_and_no_bias, 0, LENGTH(shapes));
    tcase_add_test(tests, infinities_and_nans_stay_in_their_rows_and_columns);
    tcase_add_loop_test(tests, views_need_no_alignment, 0, 2);
    tcase_add_test(tests, any_size_may_be_zero);
    tcase_add_test(tests, a_frozen_layer_waits_for_weights_that_are_computed);
    tcase_add_test(tests, wrong_buffers_are_refused);
    tcase_add_test(tests, no_size_loads_a_kernel_after_the_preload);
}
