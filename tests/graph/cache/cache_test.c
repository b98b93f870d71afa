/* Ops that repeat run as graphs, with the results and the behaviour of eager runs. */
#include "nested_slots.h"
#include "requests.h"

enum { N = 64 };

START_TEST(the_third_run_starts_a_build_and_later_ones_are_graphs) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    for (uint32_t run = 1; run <= 6; run++) {
        ASSERT_RUNS(WEIR_ALL(add(x, run), add(x, 100)));
        settle();
        ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_BUILDS), run >= 3);
        ck_assert_uint_eq(as_graphs(), run > 3 ? run - 3 : 0);
    }
    ASSERT_ALL(x, 621);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_ENTRIES), 1);
}
END_TEST

START_TEST(one_graph_serves_every_size) {
    static const size_t counts[] = {1, 2, 3, 5, 33, 255, 257, 1000, 8191, 8193, 40000, 7, MIB / 4};
    warm_requests(MIB / 4); /* the pool then has room for the largest */
    uint64_t before = as_graphs();
    for (size_t i = 0; i < LENGTH(counts); i++) run_request(NULL, counts[i]);
    ck_assert_uint_eq(as_graphs() - before, LENGTH(counts));
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_BUILDS), 1);
}
END_TEST

START_TEST(requests_of_size_0_come_between_others) {
    for (size_t run = 0; run < 24; run++) {
        run_request(NULL, run % 2 ? 0 : run);
        settle();
    }
    uint64_t before = as_graphs();
    run_request(NULL, 0);
    run_request(NULL, N);
    ck_assert_uint_eq(as_graphs() - before, 2);
}
END_TEST

START_TEST(grids_that_repeat_get_an_instance_of_their_own) {
    warm_requests(N);
    uint64_t builds_at_half = 0;
    for (int run = 0; run < 40; run++) {
        run_request(NULL, run % 2 ? N : 100 * N);
        run_request(NULL, 10 * N);
        settle();
        if (run < 20) builds_at_half = counter(WEIR_RUNTIME_GRAPH_BUILDS);
    }
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_ENTRIES), 1);
    ck_assert_uint_ge(builds_at_half, 3);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_BUILDS), builds_at_half);
}
END_TEST

START_TEST(other_aliasing_is_another_structure) {
    WEIR_AUTO weir_buffer *x = new_u32(1, 0), *y = new_u32(1, 0);
    weir_device_op *apart = WEIR_ALL(test_kernels_set_late(mod, ONE_THREAD, 7, x), add(y, 1));
    warm(apart);
    weir_unref(apart);
    for (uint32_t run = 0; run < 6; run++) {
        ASSERT_RUNS(WEIR_ALL(test_kernels_set_late(mod, ONE_THREAD, run, x), add(x, 1)));
        settle();
        ASSERT_ALL(x, run + 1);
    }
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_ENTRIES), 2);
}
END_TEST

START_TEST(a_copy_may_change_between_kinds_of_memory_and_to_rows) {
    uint32_t plain[N], seen[N];
    for (uint32_t i = 0; i < N; i++) plain[i] = 3;
    WEIR_AUTO weir_buffer *host = weir_host(WEIR_U32, plain, N), *pinned = new_pinned_u32(N, 4);
    WEIR_AUTO weir_buffer *device = new_u32(N, 5), *x = new_u32(N, 0);
    weir_buffer *sources[] = {host, pinned, device};
    weir_device_op *op = WEIR_ALL(weir_op_copy(x, device), add(x, 10), download(seen, x));
    warm(op);
    weir_unref(op);
    uint64_t before = as_graphs();
    for (uint32_t i = 0; i < LENGTH(sources); i++) {
        ASSERT_RUNS(WEIR_ALL(weir_op_copy(x, sources[i]), add(x, 10), download(seen, x)));
        ASSERT_HOST_ALL(seen, N, 13 + i);
        ASSERT_RUNS(WEIR_ALL(weir_op_copy_2d(x, 8, sources[i], 7, 3, 4), add(x, 10), download(seen, x)));
        for (uint32_t at = 0; at < N; at++)
            ck_assert_uint_eq(seen[at], (at < 32 && at % 8 < 3 ? 13 : 23) + i);
    }
    ck_assert_uint_eq(as_graphs() - before, 2 * LENGTH(sources));
}
END_TEST

START_TEST(a_request_may_overwrite_its_input) {
    uint32_t values[N] = {0};
    weir_device_op *op = request(values, values, N);
    warm(op);
    memset(values, 0, sizeof values);
    uint64_t before = as_graphs();
    ASSERT_RUNS(op);
    ASSERT_HOST_IOTA(values, N, 5);
    ck_assert_uint_eq(as_graphs(), before + 1);
}
END_TEST

START_TEST(many_dependent_runs_keep_their_order_and_are_graphs) {
    enum { RUNS = 200 };
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    weir_device_op *op = WEIR_ALL(add(x, 1), mix(y, x));
    warm(op);
    ASSERT_RUNS(WEIR_ALL(fill(x, 0), fill(y, 0)));
    uint64_t before = as_graphs();
    outcome seen[RUNS] = {{0}};
    for (size_t i = 0; i < RUNS; i++) start(weir_ref(op), &seen[i]);
    drain();
    weir_unref(op);
    for (size_t i = 1; i < RUNS; i++) ck_assert_int_eq(seen[i].order, seen[i - 1].order + 1);
    ASSERT_ALL(y, 3 * RUNS * (RUNS + 1) / 2);
    ck_assert_uint_eq(as_graphs() - before, RUNS);
}
END_TEST

START_TEST(runs_side_by_side_get_more_instances) {
    enum { RUNS = 16 };
    static uint32_t in[RUNS][N], out[RUNS][N];
    for (int round = 0; round < 100 && counter(WEIR_RUNTIME_GRAPH_BUILDS) < 4; round++) {
        for (uint32_t i = 0; i < RUNS; i++) {
            for (size_t at = 0; at < N; at++) in[i][at] = i + (uint32_t)round;
            start(request(in[i], out[i], N), NULL);
        }
        settle();
        for (uint32_t i = 0; i < RUNS; i++) ASSERT_HOST_IOTA(out[i], N, (i + (uint32_t)round) * 3 + 5);
    }
    ck_assert_uint_ge(counter(WEIR_RUNTIME_GRAPH_BUILDS), 4);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_ENTRIES), 1);
}
END_TEST

static weir_device_op *gated_download(gate held, weir_buffer *x, uint32_t *out) {
    return gated(held, WEIR_ALL(add(x, 1), download(out, x)));
}

static void warm_gated_download(weir_buffer *x, uint32_t *out) {
    gate open = gate_new();
    gate_open(open);
    weir_device_op *op = gated_download(open, x, out);
    warm(op);
    weir_unref(op);
    gate_free(open);
}

START_TEST(a_cancel_calls_back_at_once_and_leaves_host_memory_alone) {
    uint32_t out[N];
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    warm_gated_download(x, out);
    memset(out, 0, sizeof out);
    uint64_t before = as_graphs();
    gate held = gate_new();
    outcome seen = {0}, reader = {0};
    WEIR_AUTO weir_future *future = submit(gated_download(held, x, out), &seen);
    start(upload(y, out), &reader);
    RUN_UNTIL(gate_entered(held));
    ck_assert_uint_eq(as_graphs(), before + 1);
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(seen.calls);
    ck_assert_int_eq(seen.retired, 0);
    gate_free(held);
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_ENDED(reader, WEIR_ERR_DEPENDENCY, "is invalid");
    ASSERT_HOST_ALL(out, N, 0);
}
END_TEST

START_TEST(a_run_that_is_cancelled_before_its_launch_leaves_its_outputs_invalid) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 1));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    weir_device_op *op = WEIR_ALL(add(x, 1), add(x, 1));
    warm(op);
    uint64_t before = as_graphs();
    gate held = gate_new();
    start(gate_op(held), NULL);
    WEIR_AUTO weir_future *future = submit(weir_ref(op), NULL);
    ck_assert(weir_future_cancel(future));
    gate_free(held);
    drain();
    ASSERT_FAILS(weir_ref(op), WEIR_ERR_DEPENDENCY, "add: 'x' is invalid");
    ck_assert_uint_eq(as_graphs(), before);

    ASSERT_RUNS(fill(x, 0));
    ASSERT_RUNS(op);
    ASSERT_ALL(x, 2);
    ck_assert_uint_eq(as_graphs(), before + 1);
}
END_TEST

START_TEST(high_priority_overtakes_a_graph_that_holds_the_stream) {
    uint32_t out[N];
    remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 1));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *z = new_u32(N, 0);
    warm_gated_download(x, out);
    weir_device_op *op = add(y, 1);
    warm(op);
    weir_unref(op);
    uint64_t before = as_graphs();
    gate held = gate_new();
    outcome normal = {0}, high = {0};
    start(gated_download(held, x, out), NULL);
    start(add(y, 1), &normal);
    weir_unref(submit_with(add(z, 1), WEIR_SUBMIT_OPTIONS(NOTING(&high), .priority = WEIR_PRIORITY_HIGH)));
    RUN_UNTIL(high.destroyed);
    ck_assert_int_eq(normal.calls, 0);
    gate_free(held);
    drain();
    ASSERT_ALL(z, 1);
    ck_assert_uint_eq(as_graphs() - before, 3);
}
END_TEST

START_TEST(a_graph_goes_on_the_programs_stream_and_on_another_context) {
    WEIR_AUTO weir_context *far = open_context(on_gpu() ? (weir_context_options){.own = true}
                                                        : (weir_context_options){.device = "cpu:1"});
    WEIR_AUTO weir_module *far_module = test_kernels_load(far, &err);
    WEIR_AUTO weir_stream *stream = weir_stream_new(far, &err);
    ASSERT_OK(weir_runtime_add_context(rt, far, &err));
    uint32_t out[N];
    for (uint32_t run = 0; run < 8; run++) {
        WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, N);
        weir_device_op *op =
            WEIR_ALL(test_kernels_iota(far_module, weir_launch_1d(N), N, run, x), download(out, x));
        weir_unref(submit_with(op, WEIR_SUBMIT_OPTIONS(.stream = run % 2 ? stream : NULL)));
        settle();
        ASSERT_HOST_IOTA(out, N, run);
    }
    ck_assert_uint_eq(as_graphs(), 5);
}
END_TEST

START_TEST(no_build_holds_work_back_while_a_long_kernel_runs) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    gate held = gate_new();
    start(gate_op(held), NULL);
    for (int run = 0; run < 20; run++) ASSERT_RUNS(add(x, 1));
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_BUILDS), 0);
    gate_free(held);
    ASSERT_ALL(x, 20);
    weir_device_op *op = add(x, 1);
    warm(op);
    weir_unref(op);
}
END_TEST

/* An instance counts towards the bounds while it is being built. */
static bool is_building(void) {
    return counter(WEIR_RUNTIME_GRAPH_DEVICE_BYTES) != 0;
}

START_TEST(a_build_that_found_the_streams_busy_is_not_tried_again_at_once) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    gate held = gate_new();
    start(gate_op(held), NULL);
    while (!is_building()) ASSERT_RUNS(add(x, 1));
    uint64_t began = uv_hrtime();
    RUN_UNTIL(!is_building());
    while (!is_building()) ASSERT_RUNS(add(x, 1));
    ck_assert_uint_ge(uv_hrtime() - began, 250000000); /* the cache's own least delay */
    gate_free(held);
    settle();
}
END_TEST

START_TEST(a_slot_takes_a_temp_of_the_op_around_it) {
    uint32_t x = 0, y = 0;
    weir_device_op *op = bind_outer(outer_op(inner_op(1), 1), &x, &y, 1);
    warm(op);
    uint64_t before = as_graphs();
    for (x = 0; x < 3; x++) {
        ASSERT_RUNS(weir_ref(op));
        ck_assert_uint_eq(y, outer_answer(x));
    }
    ck_assert_uint_eq(as_graphs(), before + 3);
    weir_unref(op);
}
END_TEST

void add_cache_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "cache");
    tcase_add_test(tests, the_third_run_starts_a_build_and_later_ones_are_graphs);
    tcase_add_test(tests, one_graph_serves_every_size);
    tcase_add_test(tests, requests_of_size_0_come_between_others);
    tcase_add_test(tests, grids_that_repeat_get_an_instance_of_their_own);
    tcase_add_test(tests, other_aliasing_is_another_structure);
    tcase_add_test(tests, a_copy_may_change_between_kinds_of_memory_and_to_rows);
    tcase_add_test(tests, a_request_may_overwrite_its_input);
    tcase_add_test(tests, a_slot_takes_a_temp_of_the_op_around_it);
    tcase_add_test(tests, many_dependent_runs_keep_their_order_and_are_graphs);
    tcase_add_test(tests, runs_side_by_side_get_more_instances);
    tcase_add_test(tests, a_cancel_calls_back_at_once_and_leaves_host_memory_alone);
    tcase_add_test(tests, a_run_that_is_cancelled_before_its_launch_leaves_its_outputs_invalid);
    tcase_add_test(tests, high_priority_overtakes_a_graph_that_holds_the_stream);
    tcase_add_test(tests, a_graph_goes_on_the_programs_stream_and_on_another_context);
    tcase_add_test(tests, no_build_holds_work_back_while_a_long_kernel_runs);
    tcase_add_test(tests, a_build_that_found_the_streams_busy_is_not_tried_again_at_once);
}
