/* Host functions, and_then and promises. */
#include "expect.h"

#include <pthread.h>
#include <stdatomic.h>

enum { N = 16 };

typedef struct {
    pthread_t thread;
    void *device_pointer;
    atomic_int calls, destroyed;
    atomic_bool may_return;
    weir_device_op *next;
    weir_buffer *result;
} witness;

static weir_device_op *(*const host_ops[])(weir_host_function *, const weir_function_options *) = {
    weir_op_host, weir_op_host_on_pool};

static void note_witness_destroyed(void *data) {
    ((witness *)data)->destroyed++;
}

#define WITNESSED(witness) .data = (witness), .destroy_data = note_witness_destroyed

static weir_status double_first_buffer(void *data, void *const *memory, weir_error *error) {
    (void)error;
    witness *seen = data;
    seen->thread = pthread_self();
    seen->device_pointer = memory[1];
    seen->calls++;
    for (int i = 0; i < N; i++) ((uint32_t *)memory[0])[i] *= 2;
    return WEIR_OK;
}

static weir_status fail_with_message(void *data, void *const *memory, weir_error *error) {
    (void)data, (void)memory;
    return weir_fail(error, WEIR_ERR_USER, "token %d is unknown", 7);
}

static weir_status linger(void *data, void *const *memory, weir_error *error) {
    (void)memory, (void)error;
    witness *seen = data;
    seen->calls++;
    while (!seen->may_return) uv_sleep(1);
    return WEIR_OK;
}

START_TEST(a_host_function_is_ordered_by_its_declared_buffers) {
    bool on_pool = _i & 1, plain = _i & 2;
    uint32_t values[N];
    WEIR_AUTO weir_buffer *x = new_u32(N, 20),
                          *shared = plain ? weir_host(WEIR_U32, values, N) : new_pinned_u32(N, 0);
    witness seen = {0};
    ASSERT_RUNS(WEIR_ALL(
        add(x, 1), weir_op_copy(shared, x),
        host_ops[on_pool](
            double_first_buffer,
            WEIR_FUNCTION_OPTIONS(WITNESSED(&seen), .uses = WEIR_USES(weir_updates(shared), weir_reads(x)))),
        weir_op_copy(x, shared)));
    ASSERT_ALL(x, 42);
    ck_assert_int_eq(seen.calls, 1);
    ck_assert_ptr_null(seen.device_pointer);
    ck_assert(!pthread_equal(seen.thread, pthread_self()) == on_pool);
    RUN_UNTIL(seen.destroyed == 1);
}
END_TEST

START_TEST(a_host_function_never_runs_inside_the_submit) {
    int calls = 0;
    start(count_call(&calls), NULL);
    ck_assert_int_eq(calls, 0);
    drain();
    ck_assert_int_eq(calls, 1);
}
END_TEST

START_TEST(a_failed_host_function_skips_the_rest_of_its_run) {
    WEIR_AUTO weir_buffer *done = new_u32(N, 0), *skipped = new_u32(N, 0);
    ASSERT_FAILS(WEIR_THEN(add(done, 1), weir_op_label(host_ops[_i](fail_with_message, NULL), "decode"),
                           add(skipped, 1)),
                 WEIR_ERR_USER, "decode: token 7 is unknown");
    ASSERT_ALL(done, 1);
    ASSERT_FAILS(mix(done, skipped), WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_OK(weir_buffer_mark_valid(skipped, &err));
    ASSERT_ALL(skipped, 0);
}
END_TEST

START_TEST(a_cancel_waits_for_a_host_function_in_progress) {
    witness function = {0};
    outcome seen = {0};
    int later = 0;
    WEIR_AUTO weir_future *future = submit(
        WEIR_THEN(weir_op_host_on_pool(linger, WEIR_FUNCTION_OPTIONS(.data = &function)), count_call(&later)),
        &seen);
    RUN_UNTIL(function.calls);
    ck_assert(weir_future_cancel(future));
    ASSERT_RUNS(weir_op_empty());
    run_for(10);
    ck_assert_int_eq(seen.calls, 0);
    function.may_return = true;
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
    ck_assert_int_eq(later, 0);
}
END_TEST

static weir_device_op *return_next(void *data, void *const *memory) {
    (void)memory;
    witness *seen = data;
    seen->calls++;
    return seen->next;
}

START_TEST(a_functions_data_is_destroyed_once_on_every_path) {
    witness seen = {0};
    const weir_function_options *good = WEIR_FUNCTION_OPTIONS(WITNESSED(&seen));
    const weir_function_options *bad =
        WEIR_FUNCTION_OPTIONS(WITNESSED(&seen), .uses = WEIR_USES(weir_reads(NULL)));
    weir_unref(weir_op_host(linger, good));
    weir_unref(weir_op_host(NULL, good));
    weir_unref(weir_op_host_on_pool(linger, bad));
    weir_unref(weir_op_and_then(NULL, return_next, good));
    weir_unref(weir_op_and_then(weir_op_empty(), return_next, bad));
    ck_assert_int_eq(seen.destroyed, 5);
    ASSERT_REFUSED(WEIR_ALL(weir_op_host(linger, good), NULL), WEIR_ERR_INVALID, "NULL");
    ck_assert_int_eq(seen.destroyed, 6);
    ASSERT_FAILS(weir_op_and_then(weir_op_host(fail_with_message, good), return_next, good), WEIR_ERR_USER,
                 "token");
    RUN_UNTIL(seen.destroyed == 8);
    ck_assert_int_eq(seen.calls, 0);
}
END_TEST

static weir_device_op *add_until_ten(void *x, void *const *memory) {
    if (*(uint32_t *)memory[0] >= 10) return NULL;
    return weir_op_and_then(add(x, 3), add_until_ten,
                            WEIR_FUNCTION_OPTIONS(.data = x, .uses = WEIR_USES(weir_updates(x))));
}

START_TEST(and_then_decides_on_a_result_and_later_work_waits_for_it) {
    WEIR_AUTO weir_buffer *x = new_pinned_u32(N, 0), *y = new_u32(N, 0);
    start(add_until_ten(x, (void *[]){weir_buffer_data(x)}), NULL);
    ASSERT_RUNS(mix(y, x));
    ASSERT_ALL(y, 36);
}
END_TEST

static weir_device_op *use_a_new_buffer(void *data, void *const *memory) {
    (void)memory;
    witness *seen = data;
    seen->result = weir_buffer_new(ctx, WEIR_U32, N, NULL);
    return WEIR_ALL(fill(seen->result, 5), add(seen->result, 1));
}

START_TEST(and_then_may_touch_what_it_creates) {
    witness seen = {0};
    ASSERT_RUNS(weir_op_and_then(weir_op_empty(), use_a_new_buffer, WEIR_FUNCTION_OPTIONS(.data = &seen)));
    ASSERT_ALL(seen.result, 6);
    weir_unref(seen.result);
}
END_TEST

START_TEST(and_then_may_touch_sealed_buffers_new_temps_and_host_memory) {
    WEIR_AUTO weir_buffer *weights = new_u32(N, 2), *temp = weir_temp(WEIR_U32, N);
    ASSERT_OK(weir_buffer_seal(weights, &err));
    uint32_t result[N];
    witness seen = {.next = WEIR_ALL(fill(temp, 1), mix(temp, weights), download(result, temp))};
    ASSERT_RUNS(weir_op_and_then(weir_op_empty(), return_next, WEIR_FUNCTION_OPTIONS(.data = &seen)));
    ASSERT_HOST_ALL(result, N, 7);
}
END_TEST

START_TEST(and_then_shares_a_declared_temp_with_its_run) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *y = new_u32(N, 0);
    witness seen = {.next = add(temp, 10)};
    ASSERT_RUNS(WEIR_ALL(
        weir_op_and_then(iota(temp, 1), return_next,
                         WEIR_FUNCTION_OPTIONS(.data = &seen, .uses = WEIR_USES(weir_updates(temp)))),
        weir_op_copy(y, temp)));
    ASSERT_IOTA(y, 11);
}
END_TEST

START_TEST(and_then_fails_on_what_it_did_not_declare) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *half = view(x, 0, N / 2);
    const weir_use too_little[] = {weir_uses_end(), weir_reads(x), weir_updates(half)};
    witness seen = {.next = add(x, 1)};
    ASSERT_FAILS(weir_op_and_then(weir_op_empty(), return_next,
                                  WEIR_FUNCTION_OPTIONS(.data = &seen, .uses = WEIR_USES(too_little[_i]))),
                 WEIR_ERR_INVALID, "and_then: add writes 'x', device memory of u32[16] at 0x");
    ASSERT_OK(weir_buffer_mark_valid(x, &err));
    ASSERT_ALL(x, 0);
}
END_TEST

START_TEST(and_then_names_the_step_and_the_elements_that_it_did_not_declare) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *part = view(x, 4, 8), *yes = new_u32(1, 1);
    uint32_t values[8];
    witness seen = {.next = weir_op_if(yes, weir_op_label(download(values, part), "peek"))};
    ASSERT_FAILS(weir_op_and_then(weir_op_empty(), return_next,
                                  WEIR_FUNCTION_OPTIONS(.data = &seen, .uses = WEIR_USES(weir_reads(yes)))),
                 WEIR_ERR_INVALID, "peek: copy reads elements 4 to 11 of device memory of u32[16]");
}
END_TEST

START_TEST(and_then_reports_an_error_op) {
    witness seen = {.next = add(NULL, 1)};
    ASSERT_FAILS(weir_op_and_then(weir_op_empty(), return_next, WEIR_FUNCTION_OPTIONS(.data = &seen)),
                 WEIR_ERR_INVALID, "parameter 'x'");
}
END_TEST

static weir_device_op *never_end(void *data, void *const *memory) {
    (void)data, (void)memory;
    return weir_op_and_then(weir_op_empty(), never_end, NULL);
}

START_TEST(and_then_has_a_limit_on_its_depth) {
    ASSERT_FAILS(never_end(NULL, NULL), WEIR_ERR_LIMIT, "256");
}
END_TEST

static void *resolve(void *promise) {
    weir_promise_resolve(promise, NULL);
    return NULL;
}

START_TEST(a_promise_resolved_on_another_thread_frees_all_its_waiters) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    start(after(promise, add(x, 1)), NULL);
    start(after(promise, add(y, 2)), NULL);
    run_for(10);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PENDING), 2);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, resolve, promise), 0);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    pthread_join(thread, NULL);
    ASSERT_RUNS(after(promise, mix(y, x)));
    ASSERT_ALL(y, 5);
}
END_TEST

START_TEST(a_rejected_promise_fails_earlier_and_later_waiters) {
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    outcome seen = {0};
    start(weir_op_wait_promise(promise), &seen);
    ASSERT_OK(weir_promise_reject(promise, "the client left", &err));
    ASSERT_STATUS(weir_promise_resolve(promise, &err), WEIR_ERR_INVALID, "settled");
    ASSERT_STATUS(weir_promise_reject(promise, "again", &err), WEIR_ERR_INVALID, "settled");
    ASSERT_FAILS(weir_op_wait_promise(promise), WEIR_ERR_USER, "the client left");
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_USER, "the client left");
    ASSERT_STATUS(weir_promise_resolve(NULL, &err), WEIR_ERR_INVALID, "NULL");
}
END_TEST

START_TEST(releasing_an_unsettled_promise_rejects_it) {
    weir_promise *promise = weir_promise_new(&err);
    outcome seen = {0};
    start(weir_op_wait_promise(promise), &seen);
    weir_unref(promise);
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_USER, "released");
}
END_TEST

void add_host_op_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "host_op");
    tcase_add_loop_test(tests, a_host_function_is_ordered_by_its_declared_buffers, 0, 4);
    tcase_add_test(tests, a_host_function_never_runs_inside_the_submit);
    tcase_add_loop_test(tests, a_failed_host_function_skips_the_rest_of_its_run, 0, 2);
    tcase_add_test(tests, a_cancel_waits_for_a_host_function_in_progress);
    tcase_add_test(tests, a_functions_data_is_destroyed_once_on_every_path);
    tcase_add_test(tests, and_then_decides_on_a_result_and_later_work_waits_for_it);
    tcase_add_test(tests, and_then_may_touch_what_it_creates);
    tcase_add_test(tests, and_then_may_touch_sealed_buffers_new_temps_and_host_memory);
    tcase_add_test(tests, and_then_shares_a_declared_temp_with_its_run);
    tcase_add_loop_test(tests, and_then_fails_on_what_it_did_not_declare, 0, 3);
    tcase_add_test(tests, and_then_names_the_step_and_the_elements_that_it_did_not_declare);
    tcase_add_test(tests, and_then_reports_an_error_op);
    tcase_add_test(tests, and_then_has_a_limit_on_its_depth);
    tcase_add_test(tests, a_promise_resolved_on_another_thread_frees_all_its_waiters);
    tcase_add_test(tests, a_rejected_promise_fails_earlier_and_later_waiters);
    tcase_add_test(tests, releasing_an_unsettled_promise_rejects_it);
}
