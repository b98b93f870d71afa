/* A runtime's options, its counters, and its place on a loop. */
#include "async/runtime/state.h"
#include "expect.h"

#include <poll.h>

enum { N = 64 };

/* Branches that join, with staged copies, in several submissions that depend on each other. */
static void run_diamonds(void) {
    WEIR_AUTO weir_buffer *total = new_u32(N, 0), *left = weir_temp(WEIR_U32, N),
                          *right = weir_temp(WEIR_U32, N);
    uint32_t results[10][N];
    for (uint32_t i = 0; i < LENGTH(results); i++)
        start(WEIR_ALL(fill(left, 1), fill(right, 2), add(left, 1), add(right, 1), mix(total, left),
                       mix(total, right), download(results[i], total)),
              NULL);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    for (uint32_t i = 0; i < LENGTH(results); i++) ASSERT_HOST_ALL(results[i], N, 15 * (i + 1));
}

static const weir_runtime_options variants[] = {
    {.policy = WEIR_POLICY_DEFAULT},
    {.policy = WEIR_POLICY_ROUND_ROBIN},
    {.policy = WEIR_POLICY_SINGLE},
    {.streams = 1},
    {.streams = 2},
    {.poll_us = WEIR_POLL_NEVER},
    {.poll_us = WEIR_POLL_ALWAYS},
    {.poll_us = 50},
};

START_TEST(options_do_not_change_results) {
    weir_runtime_options options = variants[_i];
    options.size = sizeof options;
    remake_runtime(&options);
    run_diamonds();
}
END_TEST

static void open_gate(uv_timer_t *timer) {
    gate_open(*(gate *)timer->data);
    uv_close((uv_handle_t *)timer, NULL);
}

static const int64_t polling_modes[] = {0, WEIR_POLL_NEVER, WEIR_POLL_ALWAYS, 1000};

START_TEST(a_long_kernel_wakes_the_loop_in_each_polling_mode) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.poll_us = polling_modes[_i]));
    gate held = gate_new();
    uv_timer_t timer = {.data = &held};
    uv_timer_init(loop, &timer);
    uv_update_time(loop);
    uv_timer_start(&timer, open_gate, 20, 0);
    outcome seen = {0};
    start(gate_op(held), &seen);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ASSERT_SUCCEEDED(seen);
    gate_free(held);
}
END_TEST

START_TEST(a_single_stream_runs_one_thing_at_a_time) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.policy = WEIR_POLICY_SINGLE));
    gate first = gate_new(), second = gate_new();
    start(gate_op(first), NULL);
    start(gate_op(second), NULL);
    RUN_UNTIL(gate_entered(first));
    run_for(10);
    ck_assert(!gate_entered(second));
    gate_free(first);
    gate_free(second);
}
END_TEST

START_TEST(round_robin_gives_each_submission_the_next_stream) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 2, .policy = WEIR_POLICY_ROUND_ROBIN));
    gate gates[] = {gate_new(), gate_new(), gate_new()};
    for (int i = 0; i < 3; i++) start(gate_op(gates[i]), NULL);
    RUN_UNTIL(gate_entered(gates[0]) && gate_entered(gates[1]));
    gate_free(gates[1]);
    run_for(10);
    ck_assert(!gate_entered(gates[2]));
    gate_free(gates[0]);
    gate_free(gates[2]);
}
END_TEST

static size_t stream_by_label(void *max_streams, const char *label, const size_t *queued,
                              size_t stream_count) {
    (void)queued;
    *(size_t *)max_streams = stream_count;
    return *label ? (size_t)(label[0] - '0') : 0;
}

START_TEST(the_programs_function_chooses_the_stream) {
    size_t streams = 0;
    remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 3, .choose_stream = stream_by_label, .data = &streams));
    gate first = gate_new(), behind = gate_new(), beside = gate_new();
    start(weir_op_label(gate_op(first), "2"), NULL);
    start(weir_op_label(gate_op(behind), "2"), NULL);
    start(weir_op_label(gate_op(beside), "1"), NULL);
    RUN_UNTIL(gate_entered(first) && gate_entered(beside));
    run_for(10);
    ck_assert(!gate_entered(behind));
    ck_assert_uint_eq(streams, 3);
    gate_free(first);
    gate_free(behind);
    ASSERT_FAILS(weir_op_label(gate_op(beside), "3"), WEIR_ERR_INVALID, "chose stream 3");
    gate_free(beside);
    run_diamonds();
}
END_TEST

START_TEST(high_priority_work_passes_a_full_pool_but_not_its_dependencies) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 1));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    gate held = gate_new();
    outcome independent = {0}, dependent = {0};
    start(gated(held, fill(x, 2)), NULL);
    RUN_UNTIL(gate_entered(held));
    weir_unref(
        submit_with(add(y, 1), WEIR_SUBMIT_OPTIONS(NOTING(&independent), .priority = WEIR_PRIORITY_HIGH)));
    weir_unref(
        submit_with(mix(y, x), WEIR_SUBMIT_OPTIONS(NOTING(&dependent), .priority = WEIR_PRIORITY_HIGH)));
    RUN_UNTIL(independent.calls);
    ck_assert_int_eq(dependent.calls, 0);
    gate_free(held);
    drain();
    ASSERT_ALL(y, 7);
}
END_TEST

START_TEST(pending_work_has_a_limit) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.max_pending = 3));
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    for (int i = 0; i < 3; i++) start(weir_op_wait_promise(go), NULL);
    ASSERT_REFUSED(weir_op_empty(), WEIR_ERR_LIMIT, "limit of 3 pending");
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_RUNS(weir_op_empty());
}
END_TEST

static void note_done_slowly(weir_future *future, const weir_error *error, void *seen) {
    note_done(future, error, seen);
    uv_sleep(2); /* uses up the loop's turn */
}

enum { MAX_SLOW_CALLBACKS = 4 };

START_TEST(all_has_retired_once_nothing_is_pending) {
    outcome seen[MAX_SLOW_CALLBACKS] = {0};
    for (int i = 0; i < _i; i++)
        weir_unref(submit_with(weir_op_empty(),
                               WEIR_SUBMIT_OPTIONS(.on_done = note_done_slowly, .on_retired = note_retired,
                                                   .data = &seen[i], .destroy_data = note_destroyed)));
    drain();
    for (int i = 0; i < _i; i++) ASSERT_SUCCEEDED(seen[i]);
}
END_TEST

START_TEST(counters_follow_the_work) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    ASSERT_RUNS(add(x, 1));
    ASSERT_RUNS(add(x, 1));
    ASSERT_REFUSED(add(NULL, 1), WEIR_ERR_INVALID, "NULL");
    WEIR_AUTO weir_future *future = submit(weir_op_wait_promise(never), NULL);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PENDING), 1);
    ck_assert(weir_future_cancel(future));
    drain();
    ck_assert_uint_eq(counter(WEIR_RUNTIME_SUBMITTED), 3);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_COMPLETED), 2);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_FAILED), 1);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_DEVICE_IN_USE), device_in_use());
    ck_assert_uint_eq(counter(WEIR_RUNTIME_DEVICE_RESERVED), weir_context_reserved(ctx, WEIR_MEMORY_DEVICE));
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PINNED_IN_USE), weir_context_in_use(ctx, WEIR_MEMORY_PINNED));
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PINNED_RESERVED), weir_context_reserved(ctx, WEIR_MEMORY_PINNED));
    ck_assert_uint_eq(counter((weir_runtime_counter_id)99), 0);
}
END_TEST

static void count_handle(uv_handle_t *handle, void *count) {
    (void)handle;
    ++*(int *)count;
}

START_TEST(an_idle_runtime_has_no_handles_on_the_loop) {
    ck_assert(!uv_loop_alive(loop));
    run_diamonds();
    int handles = 0;
    uv_walk(loop, count_handle, &handles);
    ck_assert_int_eq(handles, 0);
    run_diamonds();
    ck_assert_int_eq(weir_runtime_fd(rt), -1);
    ck_assert_ptr_eq(weir_runtime_context(rt), ctx);
}
END_TEST

static void fail_next_allocation(weir_future *future, const weir_error *error, void *data) {
    (void)future, (void)error, (void)data;
    weir_testing_fail_allocation(1);
}

/* That they are freed too is for the leak checker to see. */
START_TEST(an_idle_runtime_gives_up_the_runs_of_a_burst_even_with_no_memory) {
    enum { BURST = 2000 };
    bool has_no_memory = _i;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    for (size_t burst = 1; burst <= 2; burst++) {
        for (size_t i = 1; i < BURST; i++) start(add(x, 1), NULL);
        weir_unref(weir_submit(rt, add(x, 1),
                               WEIR_SUBMIT_OPTIONS(.on_done = has_no_memory ? fail_next_allocation : NULL),
                               &err));
        ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
        ck_assert(!weir_testing_fail_allocation(0));
        ck_assert_uint_eq(rt->scheduler.free_run_count, 0);
        ck_assert(weir__list_empty(&rt->scheduler.free_runs));
        ASSERT_ALL(x, burst * BURST);
    }
}
END_TEST

START_TEST(pending_work_keeps_a_released_runtime_and_its_data) {
    outcome runtime = {0}, seen = {0};
    remake_runtime(WEIR_RUNTIME_OPTIONS(.data = &runtime, .destroy_data = note_destroyed));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    gate held = gate_new();
    start(gated(held, add(x, 1)), &seen);
    weir_unref(rt);
    rt = NULL;
    run_for(5);
    ck_assert_int_eq(runtime.destroyed, 0);
    gate_free(held);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(x, 1);
    ck_assert_int_eq(runtime.destroyed, 1);
}
END_TEST

START_TEST(wrong_options_are_refused) {
    outcome seen = {0};
    ASSERT_NULL(weir_runtime_new(loop, NULL,
                                 WEIR_RUNTIME_OPTIONS(.data = &seen, .destroy_data = note_destroyed), &err),
                WEIR_ERR_INVALID, "the context is NULL");
    ck_assert_int_eq(seen.destroyed, 1);
    ASSERT_NULL(weir_runtime_new(loop, ctx, &(weir_runtime_options){0}, &err), WEIR_ERR_INVALID,
                "has size 0");
    ASSERT_NULL(weir_runtime_new(loop, ctx, WEIR_RUNTIME_OPTIONS(.streams = 33), &err), WEIR_ERR_LIMIT,
                "hardware queues");
    ASSERT_NULL(weir_runtime_new(loop, ctx, WEIR_RUNTIME_OPTIONS(.policy = (weir_policy)9), &err),
                WEIR_ERR_INVALID, "policy");
    ASSERT_NULL(weir_runtime_new(loop, ctx, WEIR_RUNTIME_OPTIONS(.poll_us = -3), &err), WEIR_ERR_INVALID,
                "poll_us");
    ASSERT_NULL(weir_runtime_new(loop, ctx, WEIR_RUNTIME_OPTIONS(.staging_bytes = 3 * MIB - 1), &err),
                WEIR_ERR_INVALID, "staging_bytes is 3145727, expected at least 3145728");
    ASSERT_STATUS(weir_runtime_close(rt, (weir_close_mode)9, NULL, NULL, &err), WEIR_ERR_INVALID,
                  "9 is not a weir_close_mode");
    ASSERT_NULL(weir_submit(rt, weir_op_empty(), &(weir_submit_options){0}, &err), WEIR_ERR_INVALID,
                "has size 0");
    ASSERT_NULL(weir_submit(rt, weir_op_empty(), WEIR_SUBMIT_OPTIONS(.priority = (weir_priority)9), &err),
                WEIR_ERR_INVALID, "priority");
}
END_TEST

START_TEST(the_drivers_setting_limits_the_streams) {
    static const char variable[] = "CUDA_DEVICE_MAX_CONNECTIONS";
    if ((on_gpu() || getenv(variable)) && skip("it would change a setting that is in use")) return;
    static const struct {
        const char *setting;
        uint32_t max;
    } cases[] = {{"2", 2}, {"100", 32}, {"none", 8}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ck_assert_int_eq(setenv(variable, cases[i].setting, 1), 0);
        remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = cases[i].max));
        ASSERT_NULL(weir_runtime_new(loop, ctx, WEIR_RUNTIME_OPTIONS(.streams = cases[i].max + 1), &err),
                    WEIR_ERR_LIMIT, "hardware queues");
        ck_assert_int_eq(unsetenv(variable), 0);
    }
}
END_TEST

/* What a program's own loop does. It fails where weir would have let that loop sleep for ever. */
static void dispatch_until(weir_runtime *runtime, const int *done) {
    struct pollfd readable = {.fd = weir_runtime_fd(runtime), .events = POLLIN};
    ck_assert_int_ge(readable.fd, 0);
    for (int timeout; timeout = weir_runtime_dispatch(runtime), !*done;)
        if (poll(&readable, 1, timeout < 0 ? 20000 : timeout) == 0 && timeout < 0)
            ck_abort_msg("never woken");
}

START_TEST(a_runtime_with_no_loop_is_driven_by_its_descriptor) {
    WEIR_AUTO weir_runtime *own =
        weir_runtime_new(NULL, ctx, WEIR_RUNTIME_OPTIONS(.poll_us = polling_modes[_i]), &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    ck_assert_int_eq(weir_runtime_dispatch(own), -1);
    ASSERT_OK(weir_sync(own, add(x, 1), &err));

    gate held = gate_new();
    uint32_t result[N];
    outcome work = {0}, late = {0}, closed = {0};
    weir_unref(weir_submit(own, gated(held, WEIR_ALL(add(x, 1), download(result, x))),
                           WEIR_SUBMIT_OPTIONS(NOTING(&work)), &err));
    weir_unref(weir_submit(own, weir_op_wait_promise(never),
                           WEIR_SUBMIT_OPTIONS(NOTING(&late), .timeout_ms = 10), &err));
    dispatch_until(own, &late.destroyed);
    ASSERT_ENDED(late, WEIR_ERR_TIMEOUT, "10 ms");
    gate_free(held);
    dispatch_until(own, &work.destroyed);
    ASSERT_SUCCEEDED(work);
    ASSERT_HOST_ALL(result, N, 2);

    ASSERT_OK(weir_runtime_close(own, WEIR_CLOSE_DRAIN, note_destroyed, &closed, &err));
    dispatch_until(own, &closed.destroyed);
    ck_assert_int_eq(weir_runtime_dispatch(own), -1);
}
END_TEST

void add_runtime_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "runtime");
    tcase_add_loop_test(tests, options_do_not_change_results, 0, LENGTH(variants));
    tcase_add_loop_test(tests, a_long_kernel_wakes_the_loop_in_each_polling_mode, 0, LENGTH(polling_modes));
    tcase_add_test(tests, a_single_stream_runs_one_thing_at_a_time);
    tcase_add_test(tests, round_robin_gives_each_submission_the_next_stream);
    tcase_add_test(tests, the_programs_function_chooses_the_stream);
    tcase_add_test(tests, high_priority_work_passes_a_full_pool_but_not_its_dependencies);
    tcase_add_test(tests, pending_work_has_a_limit);
    tcase_add_loop_test(tests, all_has_retired_once_nothing_is_pending, 1, MAX_SLOW_CALLBACKS + 1);
    tcase_add_test(tests, counters_follow_the_work);
    tcase_add_test(tests, an_idle_runtime_has_no_handles_on_the_loop);
    tcase_add_loop_test(tests, an_idle_runtime_gives_up_the_runs_of_a_burst_even_with_no_memory, 0, 2);
    tcase_add_test(tests, pending_work_keeps_a_released_runtime_and_its_data);
    tcase_add_test(tests, wrong_options_are_refused);
    tcase_add_test(tests, the_drivers_setting_limits_the_streams);
    tcase_add_loop_test(tests, a_runtime_with_no_loop_is_driven_by_its_descriptor, 0, LENGTH(polling_modes));
}
