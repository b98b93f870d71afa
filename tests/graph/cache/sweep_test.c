/* Fails each host allocation, and then each driver call, in turn. It goes beneath <weir/testing.h>, whose
 * requests would keep every run eager. */
#include "requests.h"

#include "bindings/cpu/api/control.h"
#include "core/base/heap.h"

enum { N = 16, RUNS = 6 };

static bool fail_nth(int kind, uint64_t nth) {
    return kind ? weir__cpu_fail_call(nth) : weir__fail_allocation(nth);
}

/* A request either fails for the lack, or is right. */
static void try_request(weir_template *through, size_t count) {
    uint32_t in[N], out[N] = {0};
    for (size_t i = 0; i < N; i++) in[i] = (uint32_t)count;
    WEIR_AUTO weir_buffer *from = weir_host(WEIR_U32, in, count), *to = weir_host(WEIR_U32, out, count);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, count);
    weir_device_op *op = WEIR_ALL(weir_op_copy(x, from), add(x, 1), add(x, 1), weir_op_copy(to, x));
    weir_error error = {0};
    weir_status status = weir_sync(rt, through ? weir_op_through(through, op) : op, &error);
    settle();
    if (!status) ASSERT_HOST_ALL(out, count, (uint32_t)count + 2);
    ck_assert_msg(!status || status == WEIR_ERR_NO_MEMORY || strstr(error.message, "NULL"), "%s",
                  error.message);
}

START_TEST(the_cache_survives_every_failure) {
    if (on_gpu() && skip("each failure needs a new runtime, which takes long on a GPU")) return;
    for (uint64_t nth = 1;; nth++) {
        remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 1, .staging_bytes = 3 * MIB));
        weir_testing_live_handles(); /* the last runtime's graphs are gone after this */
        fail_nth(_i, nth);
        for (size_t run = 0; run < RUNS; run++) try_request(NULL, N - run);
        if (fail_nth(_i, 0)) break;
        run_request(NULL, N);
    }
    ck_assert_uint_eq(as_graphs(), RUNS - 3);
}
END_TEST

START_TEST(a_template_survives_every_failure) {
    if (on_gpu() && _i && skip("only the CPU device can fail a call")) return;
    uint32_t memory[2 * N];
    for (uint64_t nth = 1;; nth++) {
        WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, N);
        weir_device_op *largest = WEIR_ALL(upload(x, memory), add(x, 1), add(x, 1), download(memory + N, x));
        weir_error error = {0};
        fail_nth(_i, nth);
        WEIR_AUTO weir_template *through =
            weir_template_new(rt, largest, WEIR_TEMPLATE_OPTIONS(.instances = 2), &error);
        ck_assert_msg(through || error.status == WEIR_ERR_NO_MEMORY, "%s", error.message);
        for (size_t count = 0; through && count <= N; count += N / 2) try_request(through, count);
        if (!fail_nth(_i, 0)) continue;
        ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_LAUNCHES), 3);
        break;
    }
}
END_TEST

START_TEST(no_failed_allocation_hides_a_bad_code) {
    if (on_gpu() && skip("each failure needs a new runtime, which takes long on a GPU")) return;
    for (uint64_t nth = 1;; nth++) {
        remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 1, .staging_bytes = 3 * MIB));
        WEIR_AUTO weir_buffer *code = weir_temp(WEIR_U32, 1);
        weir_testing_live_handles();
        weir__fail_allocation(nth);
        for (size_t run = 0; run < RUNS; run++) {
            weir_device_op *op = WEIR_ALL(iota(code, 0), add(code, 1), weir_op_fail_if(code, NULL, 0));
            weir_error error = {0};
            if (weir_sync(rt, op, &error) != WEIR_ERR_NO_MEMORY)
                ASSERT_ERROR(error, WEIR_ERR_INVALID, "the code is 1");
            settle();
        }
        if (weir__fail_allocation(0)) break;
    }
    ck_assert_uint_gt(as_graphs(), 0);
}
END_TEST

void add_sweep_tests(Suite *suite) {
    TCase *tests = add_case(suite, "sweep");
    tcase_add_loop_test(tests, the_cache_survives_every_failure, 0, 2);
    tcase_add_loop_test(tests, a_template_survives_every_failure, 0, 2);
    tcase_add_test(tests, no_failed_allocation_hides_a_bad_code);
}
