/* Which models may batch their rows across requests. */
#include "builder.h"
#include "core/base/deferred_release.h"
#include "random.h"
#include "suite.h"

#include <inttypes.h>
#include <math.h>

enum { WIDTH = 4 };

static char *rows_of_x(void) {
    return add_input("x", FLOAT, LIST(-1, WIDTH));
}

static char *batch_size(const char *x) {
    return NODE("Gather", NODE("Shape", x), integer(0));
}

static char *row_numbers(const char *x) {
    return NODE("Unsqueeze", NODE("Range", integer(0), batch_size(x), integer(1)), integers(LIST(1)));
}

static char *as_float(const char *x) {
    NODE("Cast", x);
    return with_integer("to", FLOAT);
}

static char *along(const char *kind, const char *x, int64_t axis) {
    NODE(kind, x);
    return with_integer("axis", axis);
}

static char *transposed(const char *x) {
    return NODE("Transpose", x);
}

static char *matrix(void) {
    static const float numbers[WIDTH * WIDTH] = {1, 2, 0, -1, 3, 1, 1, 0, -2, 0, 1, 1, 0, 1, -1, 2};
    return add_weight(FLOAT, LIST(WIDTH, WIDTH), numbers, sizeof numbers);
}

/* As exporters index a mask: all rows as one, and each row's own places in that. */
static char *gather_across(const char *x, const char *rows, list columns) {
    const char *places = NODE("Add", NODE("Mul", rows, integer(WIDTH)), integers(columns));
    return NODE("Gather", NODE("Reshape", x, integers(LIST(-1))), places);
}

static char *assign_first_column(const char *x, const char *rows) {
    const char *pairs = NODE("Mul", rows, integers(LIST(1, 0)));
    return NODE("ScatterND", x, pairs,
                NODE("Neg", NODE("Reshape", NODE("ReduceMax", x, integers(LIST(1))), integers(LIST(-1)))));
}

static char *rows_backwards(const char *x) {
    return NODE("Sub", NODE("Sub", batch_size(x), integer(1)), row_numbers(x));
}

/* Running sums within the blocks of this shape, which need not follow the rows. */
static char *sum_blocks(const char *x, list blocks) {
    return NODE("Reshape", NODE("CumSum", NODE("Reshape", x, integers(blocks)), integer(1)),
                NODE("Shape", x));
}

static char *independent_model(int which, const char *x) {
    switch (which) {
    case 0: return along("Softmax", NODE("MatMul", x, matrix()), 1);
    case 1: return gather_across(x, row_numbers(x), LIST(0, 1, 2, 3));
    case 2: return gather_across(x, row_numbers(x), LIST(3, 0, 2));
    case 3: return transposed(along("Softmax", NODE("MatMul", matrix(), transposed(x)), 0));
    case 4: return NODE("Add", x, NODE("MatMul", NODE("Expand", number(1), NODE("Shape", x)), matrix()));
    case 5: return NODE("Div", x, as_float(NODE("Gather", NODE("Shape", x), integer(1))));
    case 6: return assign_first_column(x, row_numbers(x));
    case 7: return sum_blocks(x, LIST(-1, 2));
    default: NODE("GatherElements", x, along("ArgMax", x, 1)); return with_integer("axis", 1);
    }
}

static char *mixing_model(int which, const char *x) {
    switch (which) {
    case 0: return along("Softmax", x, 0);
    case 1: return NODE("Sub", x, NODE("ReduceMean", x, integers(LIST(0))));
    case 2: return NODE("Div", x, NODE("ReduceMax", x));
    case 3: return NODE("Div", x, as_float(batch_size(x)));
    case 4: return NODE("Add", x, as_float(row_numbers(x)));
    case 5: return gather_across(x, rows_backwards(x), LIST(0, 1, 2, 3));
    case 6: return gather_across(x, rows_backwards(x), LIST(3, 0, 2));
    case 7: return NODE("MatMul", NODE("MatMul", x, transposed(x)), x);
    case 8: return NODE("Reshape", transposed(x), integers(LIST(-1, WIDTH)));
    case 9: return NODE("Add", x, NODE("Gather", x, integer(0)));
    case 10: return NODE("CumSum", x, integer(0));
    case 11: return assign_first_column(x, rows_backwards(x));
    case 12: return NODE("Gather", x, along("ArgMax", x, 1));
    case 13: return NODE("Expand", as_float(batch_size(x)), NODE("Shape", x));
    case 14: return NODE("Div", x, as_float(NODE("Min", batch_size(x), integer(2))));
    case 15: return NODE("Add", x, as_float(NODE("Mod", batch_size(x), integer(2))));
    case 16: return NODE("Where", NODE("Greater", batch_size(x), integer(1)), NODE("Neg", x), x);
    case 17: return sum_blocks(x, LIST(2, -1));
    case 18: return NODE("Squeeze", x);
    case 19: return NODE("MatMul", x, transposed(x));
    default: return NODE("ReduceSum", x, integers(LIST(0)));
    }
}

enum { INDEPENDENT_MODELS = 9, MIXING_MODELS = 21, SQUEEZE_MODEL = 18 };

static const char *find_batch(const char *output) {
    end_with(output, FLOAT);
    weir_pipeline *pipeline = load_model(0);
    bool has_batch = weir_pipeline_find_batch(pipeline, (size_t[]){1}, &err) != NULL;
    weir_pipeline_free(pipeline);
    return has_batch ? "n" : NULL;
}

START_TEST(rows_that_stay_apart_are_found) {
    ck_assert_msg(find_batch(independent_model(_i, rows_of_x())), "%s", err.message);
}

START_TEST(rows_that_mix_are_refused_with_the_reason) {
    ck_assert_ptr_null(find_batch(mixing_model(_i, rows_of_x())));
    const char *reason = _i == SQUEEZE_MODEL ? "the output 'y' does not have the batch" : "a row may depend";
    ASSERT_ERROR(err, WEIR_ERR_INVALID, reason);
}

START_TEST(a_fixed_axis_is_not_taken_for_the_batch) {
    ck_assert_ptr_null(find_batch(sum_blocks(add_input("x", FLOAT, LIST(-1, 3)), LIST(3, -1))));
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "a row may depend");
}

/* A proof takes many allocations, and looking one up takes two. */
START_TEST(a_proof_is_kept_for_its_own_sizes) {
    end_with(NODE("Relu", rows_of_x()), FLOAT);
    weir_pipeline *pipeline = load_model(0);
    ck_assert_ptr_nonnull(weir_pipeline_find_batch(pipeline, (size_t[]){4}, NULL));
    weir_testing_fail_allocation(3);
    bool has_batch = weir_pipeline_find_batch(pipeline, (size_t[]){_i ? 5 : 4}, NULL) != NULL;
    weir_testing_fail_allocation(0);
    ck_assert_int_eq(has_batch, !_i);
    ck_assert_ptr_nonnull(weir_pipeline_find_batch(pipeline, (size_t[]){5}, NULL));
    weir_pipeline_free(pipeline);
}

static bool into_data(void *data, const weir_tensor *outputs, void **memory) {
    (void)outputs;
    *memory = data;
    return true;
}

/* y = x + the sum of the rows from the fifth on. */
START_TEST(rows_that_mix_only_in_large_batches_never_share_one) {
    const char *x = add_input("x", FLOAT, LIST(-1, 1));
    const char *tail = NODE("Slice", x, integers(LIST(4)), integers(LIST(INT64_MAX)), integers(LIST(0)));
    end_with(NODE("Add", x, NODE("ReduceSum", tail, integers(LIST(0)))), FLOAT);
    weir_pipeline *pipeline = load_model(0);
    ck_assert_ptr_nonnull(weir_pipeline_find_batch(pipeline, (size_t[]){4}, NULL));
    ck_assert_ptr_null(weir_pipeline_find_batch(pipeline, (size_t[]){5}, NULL));
    const weir_dimension max = {"n", 16};
    weir_batcher *batcher = weir_pipeline_batcher(
        rt, pipeline, WEIR_BATCHER_OPTIONS(.dimensions = &max, .dimension_count = 1, .batch = "n"), &err);
    weir_pipeline_free(pipeline);

    static const float inputs[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    float singles[LENGTH(inputs)], six[6];
    for (size_t i = 0; i < LENGTH(inputs); i++)
        weir_unref(weir_batcher_submit_at(batcher, (size_t[]){1}, (const void *[]){inputs + i}, into_data,
                                          WEIR_SUBMIT_OPTIONS(.data = singles + i), &err));
    weir_unref(weir_batcher_submit_at(batcher, (size_t[]){6}, (const void *[]){inputs}, into_data,
                                      WEIR_SUBMIT_OPTIONS(.data = six), &err));
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < LENGTH(inputs); i++) ck_assert_float_eq(singles[i], inputs[i]);
    for (size_t i = 0; i < LENGTH(six); i++) ck_assert_float_eq(six[i], inputs[i] + 5 + 6);
    ck_assert_uint_eq(weir_batcher_counter(batcher, WEIR_BATCHER_BATCHES), LENGTH(inputs) / 4 + 1);
    weir_unref(batcher);
    weir__flush_deferred_releases();
}

START_TEST(an_input_that_rows_share_is_refused) {
    const char *x = rows_of_x();
    ck_assert_ptr_null(find_batch(NODE("Mul", x, add_input("scale", FLOAT, LIST(1)))));
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "input \"scale\": it does not have n as its first axis alone");
    weir_pipeline *pipeline = load_model(0);
    const weir_dimension max = {"n", 4};
    ASSERT_NULL(
        weir_pipeline_batcher(
            rt, pipeline, WEIR_BATCHER_OPTIONS(.dimensions = &max, .dimension_count = 1, .batch = "n"), &err),
        WEIR_ERR_INVALID, "input \"scale\"");
    ASSERT_NULL(weir_pipeline_batcher(rt, pipeline, NULL, &err), WEIR_ERR_INVALID, "n needs a maximum");
    weir_pipeline_free(pipeline);
}

/* Each step takes and gives a tensor of three axes. One of those is the batch, unless a step has mixed it up.
 */
static char *random_step(dice *d, const char *x) {
    int64_t axis = below(d, 3);
    const char *axes = integers(LIST(axis));
    switch (below(d, 9)) {
    case 0: NODE("Transpose", x); return with_integers("perm", axis ? LIST(0, 2, 1) : LIST(1, 0, 2));
    case 1: return along("Softmax", x, axis);
    case 2: return NODE("Sub", x, NODE("ReduceMean", x, axes));
    case 3: return NODE("CumSum", x, integer(axis));
    case 4: return NODE("Slice", x, integers(LIST(-1)), integers(LIST(INT64_MIN)), axes, integers(LIST(-1)));
    case 5: NODE("Concat", x, NODE("Tanh", x)); return with_integer("axis", axis);
    case 6: return NODE("Reshape", NODE("Sin", NODE("Reshape", x, integers(LIST(-1)))), NODE("Shape", x));
    case 7: return NODE("Reshape", NODE("Sin", transposed(x)), NODE("Shape", x));
    default:
        NODE("Transpose", x);
        return NODE("Tanh", NODE("MatMul", x, with_integers("perm", LIST(0, 2, 1))));
    }
}

enum { ROWS = 5, IN_ROW = 6, MAX_OUTPUTS = 1 << 14 };

typedef struct {
    float y[MAX_OUTPUTS];
    size_t count;
} answer;

static bool allocate(void *data, const weir_tensor *outputs, void **memory) {
    answer *self = data;
    self->count = outputs->count;
    *memory = self->y;
    return self->count <= MAX_OUTPUTS;
}

static void ask(weir_batcher *batcher, size_t rows, const float *x, answer *to) {
    WEIR_AUTO weir_future *future = weir_batcher_submit_at(batcher, &rows, (const void *[]){x}, allocate,
                                                           WEIR_SUBMIT_OPTIONS(.data = to), &err);
    ASSERT_OK(weir_future_wait(future, &err));
}

/* It frees the pipeline. The batcher runs each request alone, at its own size. */
static void assert_rows_are_as_alone(weir_pipeline *pipeline, dice *d, uint64_t seed) {
    static answer together, alone;
    float x[ROWS][IN_ROW];
    for (size_t i = 0; i < (size_t)ROWS * IN_ROW; i++)
        x[i / IN_ROW][i % IN_ROW] = (float)below(d, 200) / 100 - 1;
    const weir_dimension max = {"n", ROWS};
    WEIR_AUTO weir_batcher *batcher = weir_pipeline_batcher(
        rt, pipeline, WEIR_BATCHER_OPTIONS(.dimensions = &max, .dimension_count = 1), &err);
    weir_pipeline_free(pipeline);
    ask(batcher, ROWS, x[0], &together);
    for (size_t row = 0; row < ROWS; row++) {
        ask(batcher, 1, x[row], &alone);
        ck_assert_uint_eq(alone.count * ROWS, together.count);
        for (size_t i = 0; i < alone.count; i++)
            if (!(fabsf(alone.y[i] - together.y[row * alone.count + i]) < 1e-3f))
                ck_abort_msg("seed %" PRIu64 ": row %zu differs in a batch", seed, row);
    }
}

START_TEST(a_random_model_that_may_be_batched_gives_each_row_as_alone) {
    enum { MODELS = 150 };
    size_t batched = 0;
    for (uint64_t seed = 0; seed < MODELS; seed++) {
        dice d = {seed};
        start_model(20);
        char *x = add_input("x", FLOAT, LIST(-1, 2, 3));
        for (size_t steps = between(&d, 1, 4); steps > 0; steps--) x = random_step(&d, x);
        end_with(x, FLOAT);
        weir_pipeline *pipeline = load_model(0);
        if (weir_pipeline_find_batch(pipeline, (size_t[]){1}, NULL)) {
            assert_rows_are_as_alone(pipeline, &d, seed);
            batched++;
        } else {
            weir_pipeline_free(pipeline);
        }
    }
    uv_run(loop, UV_RUN_DEFAULT);
    weir__flush_deferred_releases();
    ck_assert_uint_gt(batched, MODELS / 4);
    ck_assert_uint_lt(batched, MODELS * 3 / 4);
}

void add_rows_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "rows");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, rows_that_stay_apart_are_found, 0, INDEPENDENT_MODELS);
    tcase_add_loop_test(tests, rows_that_mix_are_refused_with_the_reason, 0, MIXING_MODELS);
    tcase_add_test(tests, a_fixed_axis_is_not_taken_for_the_batch);
    tcase_add_loop_test(tests, a_proof_is_kept_for_its_own_sizes, 0, 2);
    tcase_add_test(tests, rows_that_mix_only_in_large_batches_never_share_one);
    tcase_add_test(tests, an_input_that_rows_share_is_refused);
    tcase_add_test(tests, a_random_model_that_may_be_batched_gives_each_row_as_alone);
}
