/* Ways in which GPU runtimes stall their loop, or fail for want of memory or time. */
#include "expect.h"

enum { N = 256 };

START_TEST(an_allocation_too_large_in_the_middle_of_a_dag) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *small = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_buffer *huge = weir_temp(WEIR_U32, (size_t)1 << 40), *part = view(huge, 0, N);
    size_t before = device_in_use();
    ASSERT_FAILS(WEIR_ALL(fill(small, 1), weir_op_copy(part, small), weir_op_copy(x, part)),
                 WEIR_ERR_NO_MEMORY, "4398046511104 bytes");
    ck_assert_uint_eq(device_in_use(), before);
    ASSERT_RUNS(WEIR_ALL(fill(small, 2), weir_op_copy(x, small)));
    ASSERT_ALL(x, 2);
}
END_TEST

START_TEST(an_allocation_that_fits_only_after_pending_frees) {
    bool held_by_temp = _i;
    remake_context((weir_context_options){.device_cap = 8 * MIB}, NULL);
    enum { COUNT = 6 * MIB / 4 };
    weir_buffer *first = held_by_temp ? weir_temp(WEIR_U32, COUNT) : new_u32(COUNT, 0);
    WEIR_AUTO weir_buffer *second = weir_temp(WEIR_U32, COUNT), *end = view(second, COUNT - 1, 1);
    gate held = gate_new();
    start(WEIR_THEN(fill(first, 1), gate_op(held), add(first, 1)), NULL);
    weir_unref(first);
    RUN_UNTIL(gate_entered(held));

    outcome seen = {0};
    uint32_t last = 0;
    start(WEIR_ALL(fill(second, 7), download(&last, end)), &seen);
    run_for(20);
    ck_assert_int_eq(seen.calls, 0);
    gate_free(held);
    drain();
    ASSERT_SUCCEEDED(seen);
    ck_assert_uint_eq(last, 7);
}
END_TEST

static void count_tick(uv_timer_t *timer) {
    ++*(int *)timer->data;
}

/* A loop that waited for the device would get here only after the gate had timed out. */
static void assert_timers_fire_then_open(gate held) {
    int ticks = 0;
    uv_timer_t timer = {.data = &ticks};
    uv_timer_init(loop, &timer);
    uv_timer_start(&timer, count_tick, 1, 1);
    RUN_UNTIL(gate_entered(held) && ticks >= 50);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_COMPLETED), 0);
    uv_close((uv_handle_t *)&timer, NULL);
    gate_free(held);
    drain();
    uv_run(loop, UV_RUN_DEFAULT);
}

START_TEST(ten_thousand_ops_behind_a_gate) {
    enum { OPS = 10000 };
    bool in_one_op = _i;
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    gate held = gate_new();
    weir_device_op *op = gated(held, add(x, 1));
    for (int i = 1; i < OPS; i++) {
        if (!in_one_op) start(op, NULL);
        op = in_one_op ? WEIR_THEN(op, add(x, 1)) : add(x, 1);
    }
    start(op, NULL);
    assert_timers_fire_then_open(held);
    ASSERT_ALL(x, OPS);
}
END_TEST

START_TEST(copies_of_malloc_memory_behind_a_gate) {
    enum { COUNT = 24 * MIB / 4 };
    WEIR_AUTO weir_buffer *x = weir_buffer_new(ctx, WEIR_U32, COUNT, &err);
    uint32_t *from = malloc(COUNT * sizeof *from), *to = calloc(COUNT, sizeof *to);
    for (uint32_t i = 0; i < COUNT; i++) from[i] = i;
    gate held = gate_new();
    start(gated(held, upload(x, from)), NULL);
    start(download(to, x), NULL);
    assert_timers_fire_then_open(held);
    ASSERT_HOST_IOTA(to, COUNT, 0);
    free(from);
    free(to);
}
END_TEST

START_TEST(one_long_kernel_then_many_short_submissions) {
    enum { RUNS = 300 };
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 1);
    uint32_t results[RUNS];
    gate held = gate_new();
    start(gate_op(held), NULL);
    for (uint32_t i = 0; i < RUNS; i++) start(WEIR_ALL(iota(temp, i), download(&results[i], temp)), NULL);
    RUN_UNTIL(counter(WEIR_RUNTIME_COMPLETED) >= RUNS);
    gate_free(held);
    ASSERT_HOST_IOTA(results, RUNS, 0);
}
END_TEST

START_TEST(slow_set_up_does_not_eat_into_a_timeout) {
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    uv_update_time(loop);
    uv_sleep(60); /* the loop's own clock is now behind by more than the timeout */
    uint64_t submitted = uv_hrtime();
    outcome seen = {0};
    weir_unref(
        submit_with(weir_op_wait_promise(never), WEIR_SUBMIT_OPTIONS(NOTING(&seen), .timeout_ms = 50)));
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ASSERT_ENDED(seen, WEIR_ERR_TIMEOUT, "50 ms");
    ck_assert_uint_ge(uv_hrtime() - submitted, 50000000); /* a lower bound, which no slow machine can break */
}
END_TEST

START_TEST(a_kernel_that_outlives_its_timeout) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1);
    uint32_t host[N] = {0};
    gate held = gate_new();
    outcome seen = {0};
    weir_unref(
        submit_with(gated(held, download(host, x)), WEIR_SUBMIT_OPTIONS(NOTING(&seen), .timeout_ms = 20)));
    RUN_UNTIL(seen.calls);
    for (int i = 0; i < N; i++) host[i] = 77;
    gate_free(held);
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_TIMEOUT, "20 ms");
    ASSERT_HOST_ALL(host, N, 77);
}
END_TEST

START_TEST(runs_that_each_fit_the_pool_do_not_starve_each_other_of_temps) {
    enum { RUNS = 6, COUNT = 4 * MIB / 4 };
    bool with_host_step = _i;
    remake_context((weir_context_options){.device_cap = 10 * MIB}, NULL);
    WEIR_AUTO weir_buffer *a = weir_temp(WEIR_U32, COUNT), *b = weir_temp(WEIR_U32, COUNT);
    WEIR_AUTO weir_buffer *end = view(b, COUNT - 1, 1);
    outcome seen[RUNS] = {0};
    uint32_t last[RUNS] = {0};
    int calls = 0;
    for (uint32_t i = 0; i < RUNS; i++)
        start(WEIR_THEN(fill(a, i + 1), with_host_step ? count_call(&calls) : weir_op_empty(),
                        weir_op_copy(b, a), download(&last[i], end)),
              &seen[i]);
    drain();
    for (int i = 0; i < RUNS; i++) ASSERT_SUCCEEDED(seen[i]);
    ASSERT_HOST_IOTA(last, RUNS, 1);
    /* A growth of the pool holds its block until the loop hears of it, which may be after the last run. */
    RUN_UNTIL(device_in_use() == 0);
}
END_TEST

/* The cap has the bytes for both temps, but its first chunk leaves no room for a second. */
START_TEST(a_later_run_does_not_take_the_only_chunk_that_an_earlier_one_fits) {
    remake_context((weir_context_options){.device_cap = 3 * MIB}, NULL);
    size_t count = 3 * MIB / 2 / sizeof(uint32_t);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, count), *out = new_pinned_u32(count, 0);
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    outcome first = {0}, second = {0};
    start(after(promise, WEIR_ALL(fill(temp, 1), weir_op_copy(out, temp))), &first);
    start(WEIR_ALL(fill(temp, 2), weir_op_copy(out, temp)), &second);
    run_for(20);
    ASSERT_OK(weir_promise_resolve(promise, &err));
    drain();
    ASSERT_SUCCEEDED(first);
    ASSERT_SUCCEEDED(second);
    ASSERT_ALL(out, 2);
}
END_TEST

START_TEST(a_later_run_does_not_take_the_temp_that_an_earlier_one_will_need) {
    enum { COUNT = 6 * MIB / 4 };
    bool device_is_small = _i; /* or else the pool has a cap */
    if (device_is_small && on_gpu() && skip("a GPU's memory cannot be set")) return;
    if (device_is_small) weir_testing_device_memory(10 * MIB);
    remake_context((weir_context_options){.device_cap = device_is_small ? 0 : 10 * MIB}, NULL);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *temp = weir_temp(WEIR_U32, COUNT), *part = view(temp, 0, N);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    outcome earlier = {0}, later = {0};
    start(after(go, WEIR_ALL(fill(temp, 1), mix(x, part))), &earlier);
    start(WEIR_ALL(fill(temp, 10), mix(x, part)), &later); /* its fill is ready, and its mix is not */
    run_for(50);
    ck_assert_int_eq(earlier.calls + later.calls, 0);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_SUCCEEDED(earlier);
    ASSERT_SUCCEEDED(later);
    ASSERT_ALL(x, 33);
}
END_TEST

/* The pool holds one temp. The third run asks last, and the fourth must leave it room, so must not go first.
 */
START_TEST(runs_get_their_temps_in_order_whenever_they_ask) {
    enum { RUNS = 4, COUNT = 6 * MIB / 4 };
    remake_context((weir_context_options){.device_cap = 10 * MIB}, NULL);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, COUNT), *end = view(temp, COUNT - 1, 1);
    WEIR_AUTO weir_promise *finish = weir_promise_new(&err), *ask = weir_promise_new(&err);
    outcome seen[RUNS] = {0};
    uint32_t last[RUNS] = {0};
    int filled = 0;
    start(WEIR_THEN(fill(temp, 1), count_call(&filled), after(finish, download(&last[0], end))), &seen[0]);
    RUN_UNTIL(filled);
    for (uint32_t i = 1; i < RUNS; i++) {
        weir_device_op *op = WEIR_ALL(fill(temp, i + 1), download(&last[i], end));
        start(i == 2 ? after(ask, op) : op, &seen[i]);
    }
    ASSERT_OK(weir_promise_resolve(ask, &err));
    run_for(10);
    ASSERT_OK(weir_promise_resolve(finish, &err));
    drain();
    for (int i = 0; i < RUNS; i++) ASSERT_SUCCEEDED(seen[i]);
    ASSERT_HOST_IOTA(last, RUNS, 1);
}
END_TEST

START_TEST(making_room_for_a_temp_leaves_the_pinned_pool_alone) {
    remake_context((weir_context_options){.device_cap = 16 * MIB}, NULL);
    ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_PINNED, 64 * MIB, &err));
    ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_DEVICE, 8 * MIB, &err));
    size_t pinned = weir_context_reserved(ctx, WEIR_MEMORY_PINNED);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 12 * MIB / 4); /* fits only once that chunk has gone */
    ASSERT_RUNS(fill(temp, 1));
    ck_assert_uint_eq(weir_context_reserved(ctx, WEIR_MEMORY_PINNED), pinned);
}
END_TEST

void add_stall_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "stall");
    tcase_add_test(tests, an_allocation_too_large_in_the_middle_of_a_dag);
    tcase_add_loop_test(tests, an_allocation_that_fits_only_after_pending_frees, 0, 2);
    tcase_add_loop_test(tests, ten_thousand_ops_behind_a_gate, 0, 2);
    tcase_add_test(tests, copies_of_malloc_memory_behind_a_gate);
    tcase_add_test(tests, one_long_kernel_then_many_short_submissions);
    tcase_add_test(tests, slow_set_up_does_not_eat_into_a_timeout);
    tcase_add_test(tests, a_kernel_that_outlives_its_timeout);
    tcase_add_loop_test(tests, runs_that_each_fit_the_pool_do_not_starve_each_other_of_temps, 0, 2);
    tcase_add_loop_test(tests, a_later_run_does_not_take_the_temp_that_an_earlier_one_will_need, 0, 2);
    tcase_add_test(tests, runs_get_their_temps_in_order_whenever_they_ask);
    tcase_add_test(tests, a_later_run_does_not_take_the_only_chunk_that_an_earlier_one_fits);
    tcase_add_test(tests, making_room_for_a_temp_leaves_the_pinned_pool_alone);
}
