#include "graph/pipeline/model/step_table.h"
#include "suite.h"

static weir_nn *nn;
static unsigned short random_state[3];

array array_new(size_t count, size_t skew, float scale) {
    array made = {.values = calloc(count + 1, sizeof(float)), .count = count, .margin = 64 + skew};
    ck_assert_ptr_nonnull(made.values);
    for (size_t i = 0; i < count; i++) made.values[i] = scale * (float)(2 * erand48(random_state) - 1);
    made.whole = weir_buffer_new(ctx, WEIR_F32, count + 2 * made.margin, &err);
    made.view = view(made.whole, made.margin, count);
    return made;
}

void array_free(array *which) {
    weir_unref(which->view);
    weir_unref(which->whole);
    free(which->values);
}

weir_arg on_device(const array *which) {
    size_t bytes = weir_buffer_bytes(which->whole);
    float *padded = malloc(bytes);
    ck_assert_ptr_nonnull(padded);
    memset(padded, 0xff, bytes);
    memcpy(padded + which->margin, which->values, which->count * sizeof(float));
    ASSERT_OK(weir_buffer_write(which->whole, padded, bytes, &err));
    free(padded);
    return weir_arg_buffer(which->view);
}

float *from_device(const array *which) {
    size_t bytes = weir_buffer_bytes(which->whole);
    uint32_t *words = malloc(bytes);
    ck_assert_ptr_nonnull(words);
    ASSERT_OK(weir_buffer_read(which->whole, words, bytes, &err));
    ASSERT_HOST_ALL(words, which->margin, UINT32_MAX);
    ASSERT_HOST_ALL(words + which->margin + which->count, which->margin, UINT32_MAX);
    return memmove(words, words + which->margin, which->count * sizeof(float));
}

/* Of a step with two forms, the first. */
const weir__step_operator *nn_operator(const char *name) {
    const weir__step_operator *op = weir__step_operators;
    while (op->name && strcmp(op->name, name) != 0) op++;
    if (!op->name) ck_abort_msg("there is no nn.%s", name);
    return op;
}

weir_device_op *nn_op_in(const weir__model *model, const char *name, const weir_arg *args) {
    const weir__step_operator *op = nn_operator(name);
    for (size_t i = 0; i < op->param_count; i++) {
        const weir__step_param *param = &op->params[i];
        if (param->is_optional && args[i].type == WEIR_NULL) continue;
        ck_assert_int_eq(args[i].type, param->mode ? WEIR_BUFFER : param->type);
    }
    weir__model_step step = {
        .op = op, .params = op->params, .argument_count = op->param_count, .type = WEIR_F32};
    return op->emit(&(weir__step_call){.model = model, .step = &step, .args = args});
}

weir_device_op *nn_op(const char *name, const weir_arg *args) {
    return nn_op_in(&(weir__model){.nn = nn}, name, args);
}

bool is_close(float got, double wanted, double tolerance) {
    if (isnan(wanted)) return isnan(got);
    return isinf(wanted) ? got == wanted : fabs(got - wanted) <= tolerance;
}

static void load_nn(void) {
    memset(random_state, 7, sizeof random_state);
    nn = weir_nn_new(ctx, &err);
    ck_assert_msg(nn, "%s", err.message);
}

static void release_nn(void) {
    weir_unref(nn);
}

TCase *add_nn_case(Suite *suite, const char *name) {
    TCase *tests = add_case(suite, name);
    tcase_add_checked_fixture(tests, load_nn, release_nn);
    return tests;
}

int main(void) {
    Suite *suite = suite_create("nn");
    add_linear_tests(suite);
    add_function_tests(suite);
    return run_suite(suite, false);
}
