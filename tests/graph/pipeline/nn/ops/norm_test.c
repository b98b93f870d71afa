/* weir_nn_layer_norm() and weir_nn_rms_norm(). Each case is tried with both. */
#include "suite.h"

#include <float.h>

/* The buffer that an output goes to. */
typedef enum { OWN, OVER_X, OVER_RESIDUAL } destination;

typedef struct {
    uint32_t rows, columns;
    bool weight, bias, residual, sum;
    destination y_to, sum_to;
    float epsilon;
    float centre, spread; /* of x; the spread is 1 by default */
    uint32_t skew;        /* of every view */
    bool spoiled;         /* row 1 has a NaN, and row 3 an infinity */
    bool repeated;
} norm;

typedef struct {
    tensor x, residual, weight, bias, y, sum;
} operands;

static tensor *output(operands *o, destination to, tensor *own) {
    if (to == OWN) return own;
    return to == OVER_X ? &o->x : &o->residual;
}

/* Where the sum is an output, it is the rounded sum that is normalised. */
static double input_at(const norm *n, const operands *o, size_t index) {
    if (!n->residual) return o->x.values[index];
    if (n->sum) return rounded(o->x.type, o->x.values[index] + o->residual.values[index]);
    return (double)o->x.values[index] + o->residual.values[index];
}

static void check_row(const norm *n, bool centred, operands *o, size_t first) {
    double mean = 0, mean_size = 0, variance = 0;
    for (size_t i = 0; i < n->columns && centred; i++) {
        mean += input_at(n, o, first + i) / n->columns;
        mean_size += fabs(input_at(n, o, first + i)) / n->columns;
    }
    for (size_t i = 0; i < n->columns; i++) variance += pow(input_at(n, o, first + i) - mean, 2) / n->columns;
    double scale = 1 / sqrt(variance + (n->epsilon ? n->epsilon : 1e-5f));

    tensor *y = output(o, n->y_to, &o->y);
    for (size_t i = 0; i < n->columns; i++) {
        double input = input_at(n, o, first + i), factor = scale * (n->weight ? o->weight.values[i] : 1);
        double bias = n->bias ? o->bias.values[i] : 0;
        double magnitude = (mean_size + 2 * fabs(input - mean)) * fabs(factor) + fabs(bias);
        if (isfinite(variance))
            expect_element(y, first + i,
                           (estimate){(input - mean) * factor + bias, 4 * FLT_EPSILON * magnitude});
        else
            expect_written(y, first + i);
        if (n->sum) expect_element(output(o, n->sum_to, &o->sum), first + i, (estimate){input, 0});
    }
}

static operands operands_of(weir_type type, const norm *n) {
    size_t count = (size_t)n->rows * n->columns;
    operands o = {.x = tensor_new(type, count, n->skew)};
    for (size_t i = 0; i < count; i++)
        tensor_set(&o.x, i, n->centre + (n->spread ? n->spread : 1) * random_number());
    o.residual = tensor_random(type, count, n->skew, 1);
    o.weight = tensor_random(type, n->columns, n->skew, 2);
    o.bias = tensor_random(type, n->columns, n->skew, 1);
    o.y = tensor_new(type, count, n->skew);
    o.sum = tensor_new(type, count, n->skew);
    if (n->spoiled) {
        tensor_set(&o.x, n->columns, NAN);
        tensor_set(&o.x, 4 * n->columns - 1, INFINITY);
    }
    return o;
}

static void check_one(weir_type type, bool centred, const norm *n) {
    describe_case(
        "%s_norm, %s, rows %u, columns %u, weight %d, bias %d, residual %d, sum %d, y_to %d, sum_to %d, "
        "epsilon %g, centre %g, spread %g, skew %u, spoiled %d",
        centred ? "layer" : "rms", weir_type_name(type), n->rows, n->columns, n->weight, n->bias, n->residual,
        n->sum, (int)n->y_to, (int)n->sum_to, n->epsilon, n->centre, n->spread, n->skew, n->spoiled);
    operands o = operands_of(type, n);
    tensor *all[] = {&o.x, &o.residual, &o.weight, &o.bias, &o.y, &o.sum};
    for (size_t i = 0; i < LENGTH(all); i++) tensor_upload(all[i]);
    tensor *y = output(&o, n->y_to, &o.y), *sum = output(&o, n->sum_to, &o.sum);
    const weir_nn_norm_options options = {.size = sizeof options,
                                          .rows = n->rows,
                                          .columns = n->columns,
                                          .x = o.x.view,
                                          .y = y->view,
                                          .weight = n->weight ? o.weight.view : NULL,
                                          .bias = n->bias ? o.bias.view : NULL,
                                          .residual = n->residual ? o.residual.view : NULL,
                                          .sum = n->sum ? sum->view : NULL,
                                          .epsilon = n->epsilon};
    run_into(y, centred ? weir_nn_layer_norm(nn, &options) : weir_nn_rms_norm(nn, &options), n->repeated);
    tensor_download(sum);

    for (size_t row = 0; row < n->rows; row++) check_row(n, centred, &o, row * n->columns);
    expect_nothing_else(y);
    expect_nothing_else(sum);
    for (size_t i = 0; i < LENGTH(all); i++) tensor_free(all[i]);
}

static void check_norm(weir_type type, norm n) {
    check_one(type, true, &n);
    check_one(type, false, &n);
}

/* Rows for part of a warp, for a warp and for a block, and one too long for a block's registers. */
static const uint32_t widths[] = {5, 72, 264, 768, 771, 1000, 2056, 33001};

static void check_each_width(weir_type type, norm n) {
    for (size_t i = 0; i < LENGTH(widths); i++) {
        n.columns = widths[i];
        if (n.columns > 10000 && !n.spoiled) n.rows = 1;
        n.weight = n.bias = false;
        check_norm(type, n);
        n.weight = n.bias = true;
        if (n.columns < 10000) check_norm(type, n);
    }
}

START_TEST(a_row_may_have_any_length) {
    static const uint32_t lengths[] = {1,   2,    8,    31,   33,   64,   256,  257,
                                       768, 1024, 1032, 4096, 4099, 8200, 40000};
    for (size_t i = 0; i < LENGTH(lengths); i++)
        check_norm(number_types[_i],
                   (norm){lengths[i] < 300 ? 37 : 2, lengths[i], .weight = true, .bias = true});
}
END_TEST

START_TEST(each_optional_operand_may_be_left_out) {
    for (int given = 0; given < 16; given++)
        check_norm(number_types[_i], (norm){3, given % 3 ? 72 + given % 2 * 400 : 67, .weight = given & 1,
                                            .bias = given & 2, .residual = given & 4, .sum = given & 8});
}
END_TEST

START_TEST(outputs_may_replace_inputs) {
    static const destination pairs[][2] = {{OVER_X, OVER_RESIDUAL}, {OVER_RESIDUAL, OVER_X}, {OWN, OVER_X}};
    for (size_t i = 0; i < LENGTH(pairs); i++)
        check_each_width(number_types[_i], (norm){2, .residual = true, .sum = true, .y_to = pairs[i][0],
                                                  .sum_to = pairs[i][1]});
    check_each_width(number_types[_i], (norm){2, .residual = true, .y_to = OVER_X});
}
END_TEST

START_TEST(views_may_be_misaligned) {
    for (uint32_t skew = 1; skew <= 4; skew *= 2)
        check_norm(number_types[_i],
                   (norm){3, 264, .weight = true, .bias = true, .residual = true, .sum = true, .skew = skew});
    check_norm(number_types[_i], (norm){3, 768, .weight = true, .residual = true, .skew = 1});
}
END_TEST

/* The mean square less the square of the mean would lose the variance, and the squares do not fit in f16. */
START_TEST(a_row_may_be_far_from_zero) {
    check_each_width(number_types[_i],
                     (norm){2, .centre = 1000, .spread = number_types[_i] == WEIR_BF16 ? 8 : 1});
}
END_TEST

START_TEST(epsilon_is_added_to_the_variance) {
    check_norm(number_types[_i], (norm){3, 72, .spread = 0.003f});
    check_norm(number_types[_i], (norm){3, 72, .epsilon = 0.5f});
}
END_TEST

START_TEST(a_nan_stays_in_its_row) {
    check_each_width(number_types[_i], (norm){5, .spoiled = true});
}
END_TEST

START_TEST(sizes_may_be_zero) {
    check_norm(number_types[_i], (norm){0, 8, .weight = true});
    check_norm(number_types[_i], (norm){8, 0, .weight = true});
}
END_TEST

START_TEST(every_run_gives_the_same_bits) {
    check_norm(number_types[_i], (norm){on_gpu() ? 70001 : 9, 24, .weight = true, .repeated = true});
    check_norm(number_types[_i], (norm){2, 4099, .residual = true, .repeated = true});
}
END_TEST

void add_norm_tests(Suite *suite) {
    TCase *tests = add_nn_case(suite, "norm");
    add_typed_test(tests, a_row_may_have_any_length);
    add_typed_test(tests, each_optional_operand_may_be_left_out);
    add_typed_test(tests, outputs_may_replace_inputs);
    add_typed_test(tests, views_may_be_misaligned);
    add_typed_test(tests, a_row_may_be_far_from_zero);
    add_typed_test(tests, epsilon_is_added_to_the_variance);
    add_typed_test(tests, a_nan_stays_in_its_row);
    add_typed_test(tests, sizes_may_be_zero);
    add_typed_test(tests, every_run_gives_the_same_bits);
}
