/* Building and destroying instances: the loop keeps turning, and a failed build keeps nothing. */
#include "async/runtime/poller.h"
#include "core/context/stall.h"
#include "freezing.h"

enum { N = 64, REPLAYS = 8, TURNS = 3 };

static weir_status enqueue_nothing(void *data, struct CUstream_st *stream, void *const *addresses,
                                   weir_error *error) {
    (void)data, (void)stream, (void)addresses, (void)error;
    return WEIR_OK;
}

/* out = TURNS, by a loop. */
static weir_graph *freeze_loop(bool with_capture) {
    WEIR_AUTO weir_buffer *turns = weir_temp(WEIR_U32, 1), *x = weir_temp(WEIR_U32, 1);
    WEIR_AUTO weir_buffer *out = weir_slot("out", WEIR_U32, 1);
    weir_device_op *op =
        WEIR_ALL(fill(turns, TURNS), fill(x, 0), weir_op_repeat(turns, add(x, 1)), weir_op_copy(out, x));
    if (with_capture) op = WEIR_THEN(weir_op_on_stream(enqueue_nothing, NULL), op);
    return freeze_with(op, WEIR_GRAPH_OPTIONS(.max_instances = REPLAYS));
}

static void count_tick(uv_timer_t *timer) {
    ++*(int *)timer->data;
}

/* Whoever builds must wait for the gate, which only the loop opens. */
START_TEST(the_loop_turns_while_instances_with_loops_are_built_and_destroyed) {
    weir_graph *graph = freeze_loop(_i);
    gate held = gate_new();
    start(gate_op(held), NULL);
    RUN_UNTIL(gate_entered(held));
    uint64_t stalls = weir_testing_stalls();

    uint32_t out[REPLAYS] = {0};
    for (int i = 0; i < REPLAYS; i++)
        start(WEIR_BIND(weir_op_replay(graph), weir_bind_host("out", &out[i], sizeof *out)), NULL);
    weir_unref(graph);
    int ticks = 0;
    uv_timer_t timer = {.data = &ticks};
    uv_timer_init(loop, &timer);
    uv_timer_start(&timer, count_tick, 1, 1);
    for (int before = 0; ticks < 100; before = ticks) {
        start(weir_op_on_stream(enqueue_nothing, NULL), NULL);
        RUN_UNTIL(ticks > before);
    }
    ck_assert_uint_eq(weir_testing_stalls(), stalls);
    uv_close((uv_handle_t *)&timer, NULL);
    gate_free(held);
    drain();
    uv_run(loop, UV_RUN_DEFAULT);
    ASSERT_HOST_ALL(out, REPLAYS, TURNS);
}
END_TEST

START_TEST(the_cpu_device_counts_the_stall_of_building_a_loop) {
    if (on_gpu() && skip("a GPU counts no stalls")) return;
    weir_unref(freeze_loop(false)); /* the first loads kernels */
    uint64_t start = weir_testing_stalls();
    WEIR_AUTO weir_graph *plain = freeze(request(N));
    uint64_t between = weir_testing_stalls();
    WEIR_AUTO weir_graph *looping = freeze_loop(false);
    ck_assert_uint_eq(weir_testing_stalls() - between, between - start + 1);
}
END_TEST

START_TEST(during_a_stall_only_device_work_waits) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    outcome first = {0}, second = {0}, timed_out = {0}, on_host = {0};
    int calls = 0;
    weir__begin_stall(ctx);
    start(add(x, 1), &first);
    start(add(x, 1), &second);
    weir_unref(submit_with(add(y, 1), WEIR_SUBMIT_OPTIONS(NOTING(&timed_out), .timeout_ms = 5)));
    start(count_call(&calls), &on_host);
    RUN_UNTIL(on_host.destroyed && timed_out.destroyed);
    ck_assert_int_eq(first.calls + second.calls, 0);
    weir__end_stall(ctx);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ASSERT_SUCCEEDED(on_host);
    ASSERT_ENDED(timed_out, WEIR_ERR_TIMEOUT, "5 ms");
    ASSERT_ALL(x, 2);
}
END_TEST

/* A stall keeps the runtime from starting its blocking waits, so nothing else would wake it. */
START_TEST(a_runtime_that_meets_a_stall_on_its_way_to_sleep_looks_again_soon) {
    enum { PAST_THE_TICKS_MS = 20, RECHECK_NS = 1000000 };
    gate hold = gate_new();
    outcome seen = {0};
    start(gate_op(hold), &seen);
    weir__take_turn(rt);
    weir__begin_stall(ctx);
    uv_sleep(PAST_THE_TICKS_MS);
    uint64_t sleep_ns = weir__take_turn(rt);
    weir__end_stall(ctx);
    gate_open(hold);
    uv_run(loop, UV_RUN_DEFAULT);
    gate_free(hold);
    ASSERT_SUCCEEDED(seen);
    ck_assert_uint_le(sleep_ns, RECHECK_NS);
}
END_TEST

static void load_a_module(void *unused) {
    (void)unused;
    WEIR_AUTO weir_module *module = weir_module_load(ctx, &test_kernels_image, NULL);
    ck_assert_ptr_nonnull(module);
}

static void pin_a_page(void *unused) {
    (void)unused;
    static _Alignas(4096) uint8_t page[4096];
    WEIR_AUTO weir_buffer *pinned = weir_buffer_register(ctx, WEIR_U8, page, sizeof page, NULL, NULL, NULL);
    ck_assert_ptr_nonnull(pinned);
}

/* A stall waits for the launches that have begun, which keeps it in sight. */
START_TEST(set_up_on_another_thread_announces_its_stall) {
    ck_assert(weir__try_begin_launches(ctx));
    uv_thread_t thread;
    ck_assert_int_eq(uv_thread_create(&thread, _i ? pin_a_page : load_a_module, NULL), 0);
    RUN_UNTIL(weir__is_stalled(ctx));
    weir__end_launches(ctx);
    uv_thread_join(&thread);
}
END_TEST

START_TEST(a_graph_with_a_loop_may_be_the_last_to_hold_its_module) {
    weir_graph *graph = freeze_loop(false);
    weir_unref(mod);
    mod = NULL;
    uint32_t out = 0;
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_host("out", &out, sizeof out)));
    weir_unref(graph);
    ck_assert_uint_eq(device_in_use(), 0);
    ASSERT_OK(weir_context_trim(ctx, &err));
    ck_assert_uint_eq(out, TURNS);
}
END_TEST

/* Each driver call of the second instance's build fails in turn, as if the device had no memory for it. Under
 * a cap, the build takes staging too. */
START_TEST(an_instance_that_cannot_be_built_keeps_no_memory) {
    if (skip_if_checked()) return;
    if (on_gpu() && skip("a GPU's calls cannot be made to fail")) return;
#ifdef __SANITIZE_THREAD__
    if (skip("it takes minutes under ThreadSanitizer")) return;
#endif
    if (_i) remake_context((weir_context_options){.device_cap = 256 * MIB}, NULL);
    enum { COUNT = 5 * MIB / 4 }; /* too large to be staged at the freeze */
    uint32_t *in = calloc(COUNT, sizeof *in), *out = calloc(2 * (size_t)COUNT, sizeof *out);
    int dropped = 0;
    for (uint64_t nth = 1, past_the_last = false; !past_the_last; nth++) {
        WEIR_AUTO weir_graph *graph = freeze_with(request(COUNT), WEIR_GRAPH_OPTIONS(.max_instances = 2));
        ASSERT_RUNS(replay_on_host(graph, in, out, COUNT));
        size_t device = device_in_use(), pinned = counter(WEIR_RUNTIME_PINNED_IN_USE);
        weir_testing_hold("first");
        start(weir_op_label(replay_on_host(graph, in, out, COUNT), "first"), NULL);
        RUN_UNTIL(weir_graph_counter(graph, WEIR_GRAPH_REPLAYS) == 2);
        weir_testing_fail_driver_call(nth);
        start(replay_on_host(graph, in, out + COUNT, COUNT), NULL);
        weir_testing_let_go("first");
        drain();
        past_the_last = weir_testing_fail_driver_call(0);
        if (weir_graph_counter(graph, WEIR_GRAPH_INSTANCES) == 2) continue;
        dropped++;
        ck_assert_uint_eq(device_in_use(), device);
        ck_assert_uint_eq(counter(WEIR_RUNTIME_PINNED_IN_USE), pinned);
    }
    ck_assert_int_ge(dropped, 3);
    free(in);
    free(out);
}
END_TEST

void add_build_tests(Suite *suite) {
    TCase *tests = add_case(suite, "builds");
    tcase_add_loop_test(tests, the_loop_turns_while_instances_with_loops_are_built_and_destroyed, 0, 2);
    tcase_add_test(tests, the_cpu_device_counts_the_stall_of_building_a_loop);
    tcase_add_test(tests, during_a_stall_only_device_work_waits);
    tcase_add_test(tests, a_runtime_that_meets_a_stall_on_its_way_to_sleep_looks_again_soon);
    tcase_add_loop_test(tests, set_up_on_another_thread_announces_its_stall, 0, 2);
    tcase_add_test(tests, a_graph_with_a_loop_may_be_the_last_to_hold_its_module);
    tcase_add_loop_test(tests, an_instance_that_cannot_be_built_keeps_no_memory, 0, 2);
}
