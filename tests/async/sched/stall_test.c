/* Ways in which GPU runtimes stall their loop, or fail for want of time. */
#include "expect.h"

enum { N = 256 };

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

void add_stall_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "stall");
    tcase_add_loop_test(tests, ten_thousand_ops_behind_a_gate, 0, 2);
    tcase_add_test(tests, copies_of_malloc_memory_behind_a_gate);
    tcase_add_test(tests, one_long_kernel_then_many_short_submissions);
    tcase_add_test(tests, slow_set_up_does_not_eat_into_a_timeout);
    tcase_add_test(tests, a_kernel_that_outlives_its_timeout);
}
