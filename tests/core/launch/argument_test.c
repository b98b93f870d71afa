/* Structs, slices, null pointers, and kernels with no signature. */
#include "launches.h"

enum { N = 8, AMOUNT = 5 };

#define JOB "struct(24) what, u32 factor"
#define U32 weir_arg_u32
#define BUFFER weir_arg_buffer

typedef struct {
    struct {
        const uint32_t *from;
        uint32_t count, amount;
        uint32_t *to;
    } data;
    weir_struct_buffer buffers[2];
    weir_struct value;
} job;

static weir_arg job_arg(job *self, weir_buffer *to, weir_buffer *from) {
    *self = (job){.data = {.count = N, .amount = AMOUNT},
                  .buffers = {{16, to, WEIR_MODE_OUT}, {0, from, WEIR_MODE_IN}},
                  .value = {&self->data, sizeof self->data, self->buffers, 2}};
    return weir_arg_struct(&self->value);
}

/* to = from * factor + AMOUNT. The struct is gone before the op runs. */
static weir_device_op *job_op(weir_module *module, weir_buffer *to, weir_buffer *from, uint32_t factor) {
    job what;
    weir_device_op *op = weir_op_launch_named(module, "run_job", weir_launch_1d(N),
                                              ARGS(job_arg(&what, to, from), U32(factor)));
    explicit_bzero(&what, sizeof what);
    return op;
}

START_TEST(a_struct_gets_its_buffers_addresses) {
    WEIR_AUTO weir_module *module = load_as("run_job", _i < WAYS ? JOB : NULL);
    WEIR_AUTO weir_buffer *from = new_u32(N, 7), *whole = new_u32(N + 1, 0), *to = view(whole, 1, N);
    ASSERT_OK(weir_buffer_seal(from, &err));
    job what;
    ASSERT_OK(
        launch_in(_i % WAYS, module, "run_job", weir_launch_1d(N), ARGS(job_arg(&what, to, from), U32(3))));
    ASSERT_ALL(to, 7 * 3 + AMOUNT);
    ck_assert_uint_eq(element(whole, 0), 0);
}
END_TEST

START_TEST(a_struct_orders_and_retains_its_buffers) {
    WEIR_AUTO weir_module *module = load_as("run_job", JOB);
    WEIR_AUTO weir_buffer *to = new_u32(N, 0);
    weir_buffer *from = new_u32(N, 0);
    gate held = gate_new();
    outcome seen = {0};
    weir_device_op *op = WEIR_ALL(gated(held, fill(from, 2)), job_op(module, to, from, 3), add(to, 100));
    weir_unref(from);
    start(op, &seen);
    run_for(10);
    gate_open(held);
    drain();
    gate_free(held);
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(to, 2 * 3 + AMOUNT + 100);
}
END_TEST

START_TEST(a_struct_holds_temps_and_slots_that_are_rebound) {
    WEIR_AUTO weir_module *module = load_as("run_job", JOB);
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N), *out = weir_slot("out", WEIR_U32, N),
                          *temp = weir_temp(WEIR_U32, N);
    weir_device_op *op = WEIR_ALL(job_op(module, temp, in, 2),
                                  weir_op_scalar_slot(job_op(module, out, temp, 1), "factor", "k"));
    WEIR_AUTO weir_graph *graph =
        weir_graph_freeze(rt, weir_ref(op), WEIR_GRAPH_OPTIONS(.max_instances = 1), &err);
    ASSERT_ERROR(err, WEIR_OK, "");
    for (uint32_t round = 1; round <= 3; round++) {
        WEIR_AUTO weir_buffer *from = new_u32(N, round), *to = new_u32(N, 0);
        for (uint32_t k = 1; k <= 3; k++) {
            ASSERT_RUNS(WEIR_BIND(k == 3 ? weir_ref(op) : weir_op_replay(graph), weir_bind_buffer("in", from),
                                  weir_bind_buffer("out", to), weir_bind_scalar("k", U32(k))));
            ASSERT_ALL(to, (round * 2 + AMOUNT) * k + AMOUNT);
        }
    }
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REBUILDS), 0);
    weir_unref(op);
    ASSERT_REFUSED(job_op(module, temp, temp, 1), WEIR_ERR_INVALID, "read before anything writes it");
}
END_TEST

START_TEST(a_struct_holds_many_buffers) {
    enum { COUNT = 40 };
    WEIR_AUTO weir_module *module = load_as("bump_all", NULL);
    WEIR_AUTO weir_buffer *x = new_u32(COUNT, 1);
    const uint32_t *pointers[COUNT] = {0};
    weir_struct_buffer buffers[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        buffers[i] = (weir_struct_buffer){i * 8, view(x, i, 1), WEIR_MODE_INOUT};
    const weir_struct table = {(const void *)pointers, sizeof pointers, buffers, COUNT};
    ASSERT_OK(launch_in(_i, module, "bump_all", ONE_THREAD, ARGS(weir_arg_struct(&table))));
    for (size_t i = 0; i < COUNT; i++) weir_unref(buffers[i].buffer);
    ASSERT_IOTA(x, 1);
}
END_TEST

START_TEST(a_wrong_struct_is_refused_by_name) {
    WEIR_AUTO weir_module *module = load_as("run_job", JOB);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *sealed = new_u32(N, 0);
    ASSERT_OK(weir_buffer_seal(sealed, &err));
    const struct {
        weir_struct_buffer first;
        size_t bytes;
        const char *message;
    } cases[] = {
        {{16, x, WEIR_MODE_OUT}, 16, "'what' has 24 bytes, found a struct of 16"},
        {{12, x, WEIR_MODE_OUT}, 24, "offset 12, expected a multiple of 8"},
        {{24, x, WEIR_MODE_OUT}, 24, "offset 24, expected a multiple of 8 within its 24 bytes"},
        {{0, x, WEIR_MODE_OUT}, 24, "two buffers at offset 0"},
        {{.offset = 16, .buffer = x}, 24, "no weir_mode"},
        {{16, NULL, WEIR_MODE_OUT}, 24, "offset 16 that is NULL"},
        {{16, sealed, WEIR_MODE_OUT}, 24, "offset 16 that is sealed"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        job what;
        weir_arg arg = job_arg(&what, x, x);
        what.buffers[0] = cases[i].first;
        what.value.bytes = cases[i].bytes;
        ASSERT_STATUS(launch_in(_i, module, "run_job", ONE_THREAD, ARGS(arg, U32(1))), WEIR_ERR_INVALID,
                      cases[i].message);
    }
    ASSERT_STATUS(launch_in(_i, module, "run_job", ONE_THREAD, ARGS(weir_arg_struct(NULL), U32(1))),
                  WEIR_ERR_INVALID, "is a struct that is NULL");
    ASSERT_STATUS(launch_in(_i, module, "run_job", ONE_THREAD, ARGS(BUFFER(x), U32(1))), WEIR_ERR_INVALID,
                  "expects a struct, found a buffer");
}
END_TEST

START_TEST(running_out_of_memory_while_copying_a_struct_loses_nothing) {
    WEIR_AUTO weir_module *module = load_as("run_job", JOB);
    WEIR_AUTO weir_buffer *from = new_u32(N, 1), *to = new_u32(N, 0);
    for (uint64_t nth = 1;; nth++) {
        weir_testing_fail_allocation(nth);
        weir_device_op *op = weir_op_scalar_slot(job_op(module, to, from, 1), "factor", "k");
        if (weir_testing_fail_allocation(0)) {
            ASSERT_RUNS(op);
            break;
        }
        ASSERT_REFUSED(op, WEIR_ERR_NO_MEMORY, "memory");
    }
    ASSERT_ALL(to, 1 + AMOUNT);
}
END_TEST

START_TEST(a_slice_is_a_pointer_and_a_length) {
    WEIR_AUTO weir_module *module = load_as("measure", "in optional slice u32 x, u32 extra, out u32 seen[3]");
    WEIR_AUTO weir_buffer *x = new_u32(N, 10), *part = view(x, 2, 3), *seen = new_u32(3, 9),
                          *empty = weir_buffer_new(ctx, WEIR_U32, 0, &err);
    ASSERT_OK(launch_in(_i, module, "measure", ONE_THREAD, ARGS(BUFFER(part), U32(4), BUFFER(seen))));
    ASSERT_ELEMENTS(seen, 3, 34, 1);
    ASSERT_OK(launch_in(_i, module, "measure", ONE_THREAD, ARGS(BUFFER(empty), U32(5), BUFFER(seen))));
    ASSERT_ELEMENTS(seen, 0, 5, 1);
    ASSERT_OK(launch_in(_i, module, "measure", ONE_THREAD, ARGS(weir_arg_null(), U32(6), BUFFER(seen))));
    ASSERT_ELEMENTS(seen, 0, 6, 0);
}
END_TEST

START_TEST(a_null_pointer_needs_an_optional_parameter_or_no_count) {
    const char *accepting[] = {"u32 n, in optional u32 bias[n], inout u32 x[n]",
                               "u32 n, in void bias[], inout u32 x[n]", NULL};
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *bias = new_u32(N, 10);
    for (uint32_t i = 0; i < LENGTH(accepting); i++) {
        WEIR_AUTO weir_module *module = load_as("shift", accepting[i]);
        ASSERT_OK(launch_in(_i, module, "shift", ONE_THREAD, ARGS(U32(N), weir_arg_null(), BUFFER(x))));
        ASSERT_OK(launch_in(_i, module, "shift", ONE_THREAD, ARGS(U32(N), BUFFER(bias), BUFFER(x))));
        ASSERT_ALL(x, 11 * (i + 1));
    }
    WEIR_AUTO weir_module *module = load_as("shift", "u32 n, in u32 bias[n], inout u32 x[n]");
    ASSERT_STATUS(launch_in(_i, module, "shift", ONE_THREAD, ARGS(U32(N), weir_arg_null(), BUFFER(x))),
                  WEIR_ERR_INVALID, "'bias' needs 8 elements");
}
END_TEST

START_TEST(with_no_signature_sizes_are_checked_and_buffers_count_as_written) {
    WEIR_AUTO weir_module *module = load_as("shift", NULL);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *sealed = new_u32(N, 0);
    ASSERT_OK(weir_buffer_seal(sealed, &err));
    const weir_arg good = BUFFER(x);
    const struct {
        weir_arg args[4];
        size_t count;
        const char *message;
    } cases[] = {
        {{weir_arg_u64(N), good, good}, 3, "shift: parameter '0' has 4 bytes, found u64, which has 8"},
        {{good, good, good}, 3, "'0' has 4 bytes, found a buffer"},
        {{U32(N), U32(0), good}, 3, "'1' has 8 bytes, found u32"},
        {{U32(N), {0}, good}, 3, "'1' has 8 bytes, found void"},
        {{U32(N), BUFFER(NULL), good}, 3, "'1' is NULL"},
        {{U32(N), BUFFER(sealed), good}, 3, "'1' is sealed, but would be written"},
        {{U32(N), good}, 2, "'2' is missing"},
        {{U32(N), good, good, good}, 4, "expected 3 arguments"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_STATUS(launch_in(_i, module, "shift", ONE_THREAD, cases[i].args, cases[i].count),
                      WEIR_ERR_INVALID, cases[i].message);
}
END_TEST

START_TEST(with_no_signature_slots_are_rebound) {
    WEIR_AUTO weir_module *module = load_as("shift", NULL);
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, 3), *a = new_u32(3, 0), *b = new_u32(3, 10);
    weir_device_op *op =
        weir_op_launch_named(module, "shift", ONE_THREAD, ARGS(U32(3), weir_arg_null(), BUFFER(slot)));
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, weir_op_scalar_slot(op, "0", "n"), NULL, &err);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", a)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", b), weir_bind_scalar("n", U32(2))));
    ASSERT_ELEMENTS(a, 1, 1, 1);
    ASSERT_ELEMENTS(b, 11, 11, 10);
}
END_TEST

START_TEST(a_wrong_signature_is_explained) {
    const char *cases[][2] = {
        {"struct what, u32 factor", "expected '('"},
        {"struct(0) what, u32 factor", "a size from 1 to 65536"},
        {"struct(32) what, u32 factor", "'what' has 32 bytes in the signature, but 24 in the code"},
        {"tensor_map what, u32 factor", "'what' has 128 bytes in the signature"},
        {"block(1, 2, 3, 4), " JOB, "expected ')'"},
        {"block(32,), " JOB, "a size from 1"},
        {"block(32), block(32), " JOB, "only one block size"},
        {JOB ", in slice u32 x", "its code has fewer"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_NULL(load_as("run_job", cases[i][0]), WEIR_ERR_INVALID, cases[i][1]);
    ASSERT_NULL(load_as("measure", "in u32 x[], in slice u32 y, out u32 seen[]"), WEIR_ERR_INVALID,
                "the length of parameter 'y' has 8 bytes in the signature, but 4");
}
END_TEST

void add_argument_tests(Suite *suite) {
    TCase *tests = add_case(suite, "arguments");
    tcase_add_loop_test(tests, a_struct_gets_its_buffers_addresses, 0, 2 * WAYS);
    tcase_add_test(tests, a_struct_orders_and_retains_its_buffers);
    tcase_add_test(tests, a_struct_holds_temps_and_slots_that_are_rebound);
    tcase_add_loop_test(tests, a_struct_holds_many_buffers, 0, WAYS);
    tcase_add_loop_test(tests, a_wrong_struct_is_refused_by_name, 0, WAYS);
    tcase_add_test(tests, running_out_of_memory_while_copying_a_struct_loses_nothing);
    tcase_add_loop_test(tests, a_slice_is_a_pointer_and_a_length, 0, WAYS);
    tcase_add_loop_test(tests, a_null_pointer_needs_an_optional_parameter_or_no_count, 0, WAYS);
    tcase_add_loop_test(tests, with_no_signature_sizes_are_checked_and_buffers_count_as_written, 0, WAYS);
    tcase_add_test(tests, with_no_signature_slots_are_rebound);
    tcase_add_test(tests, a_wrong_signature_is_explained);
}
