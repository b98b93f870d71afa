/* What the cache holds, and what it does when there are too many structures. */
#include "requests.h"

#include "random.h"

enum { N = 64, STRUCTURES = 81 };

static void run_structure(size_t which, weir_buffer *x, size_t times) {
    while (times--) {
        start(structure(which, x), NULL);
        settle();
    }
}

static uint64_t builds(void) {
    return counter(WEIR_RUNTIME_GRAPH_BUILDS);
}

START_TEST(it_keeps_no_handle_and_no_pool_memory) {
    size_t handles = weir_testing_live_handles();
    uint64_t pinned = counter(WEIR_RUNTIME_PINNED_IN_USE);
    {
        WEIR_AUTO weir_module *own = test_kernels_load(ctx, &err);
        WEIR_AUTO weir_buffer *x = new_u32(N, 0);
        weir_device_op *op = test_kernels_add(own, weir_launch_1d(N), N, 1, x);
        warm(op);
        weir_unref(op);
    }
    warm_requests(1000);
    ck_assert_uint_eq(weir_testing_live_handles(), handles);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PINNED_IN_USE), pinned);
    ASSERT_OK(weir_context_trim(ctx, &err));
    ck_assert_uint_eq(counter(WEIR_RUNTIME_DEVICE_RESERVED), 0);
    warm_requests(1000);
    ck_assert_uint_eq(builds(), 2);
}
END_TEST

START_TEST(a_runtime_that_is_released_during_a_build_leaves_no_handle) {
    size_t handles = weir_testing_live_handles();
    for (size_t round = 0; round < 16; round++) {
        weir_context *own = open_context((weir_context_options){0});
        weir_module *kernels = test_kernels_load(own, &err);
        weir_runtime *runtime = weir_runtime_new(NULL, own, NULL, &err);
        weir_buffer *x = weir_buffer_new(own, WEIR_U32, N << round % 8, &err);
        for (int run = 0; run < 3; run++)
            ASSERT_OK(weir_sync(runtime, test_kernels_iota(kernels, weir_launch_1d(N), N << round % 8, 0, x),
                                &err));
        weir_unref(x);
        weir_unref(runtime);
        weir_unref(kernels);
        weir_unref(own);
        ck_assert_uint_eq(weir_testing_live_handles(), handles);
    }
}
END_TEST

START_TEST(a_new_module_never_runs_on_the_graph_of_one_that_is_gone) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    for (uint64_t loads = 1; loads <= 4; loads++) {
        weir_module *own = test_kernels_load(ctx, &err);
        weir_device_op *op = test_kernels_add(own, weir_launch_1d(N), N, 1, x);
        warm(op);
        ck_assert_uint_eq(builds(), loads);
        weir_unref(op);
        weir_unref(own);
        ASSERT_OK(weir_context_trim(ctx, &err));
    }
    ASSERT_ALL(x, 16);
}
END_TEST

/* A graph would need all its temps at once, where program order needs one at a time. */
START_TEST(what_fits_eagerly_under_a_cap_still_runs) {
    enum { BRANCHES = 8, COUNT = MIB / 4 };
    remake_context((weir_context_options){.device_cap = 2 * MIB}, NULL);
    WEIR_AUTO weir_buffer *seen = new_pinned_u32(BRANCHES, 0);
    for (uint32_t run = 0; run < 12; run++) {
        size_t count = run < 6 ? 1 : COUNT;
        weir_device_op *branches[BRANCHES];
        for (size_t i = 0; i < BRANCHES; i++) {
            WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, count);
            WEIR_AUTO weir_buffer *last = view(temp, count - 1, 1), *to = view(seen, i, 1);
            branches[i] = WEIR_ALL(iota(temp, run), weir_op_copy(to, last));
        }
        ASSERT_RUNS(weir_op_all(branches, BRANCHES));
        settle();
        ASSERT_ALL(seen, run + (uint32_t)count - 1);
    }
    ck_assert_uint_eq(as_graphs(), 3);
    ASSERT_OK(weir_context_trim(ctx, &err));
    WEIR_AUTO weir_buffer *everything = weir_buffer_new(ctx, WEIR_U8, 2 * MIB, &err);
    ck_assert_msg(everything, "%s", err.message);
}
END_TEST

START_TEST(the_pool_grows_off_the_loop_for_a_larger_run) {
    warm_requests(N);
    ASSERT_OK(weir_context_trim(ctx, &err));
    uint64_t before = as_graphs();
    run_request(NULL, MIB / 4);
    ck_assert_uint_eq(as_graphs(), before);
    settle();
    run_request(NULL, MIB / 4);
    ck_assert_uint_eq(as_graphs(), before + 1);
}
END_TEST

START_TEST(each_bound_holds) {
    enum { HOST_BYTES = 200 << 10, DEVICE_BYTES = 300 << 10 };
    const weir_runtime_options *bounds[] = {WEIR_RUNTIME_OPTIONS(.graph_cache_entries = 2),
                                            WEIR_RUNTIME_OPTIONS(.graph_cache_host_bytes = HOST_BYTES),
                                            WEIR_RUNTIME_OPTIONS(.graph_cache_device_bytes = DEVICE_BYTES)};
    const weir_runtime_counter_id counters[] = {WEIR_RUNTIME_GRAPH_ENTRIES, WEIR_RUNTIME_GRAPH_HOST_BYTES,
                                                WEIR_RUNTIME_GRAPH_DEVICE_BYTES};
    const uint64_t limits[] = {2, HOST_BYTES, DEVICE_BYTES};
    remake_runtime(bounds[_i]);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    for (size_t which = 0; which < 8; which++) {
        uint64_t before = as_graphs();
        run_structure(which, x, 60);
        ck_assert_uint_gt(as_graphs() - before, 40);
        ck_assert_uint_le(counter(counters[_i]), limits[_i]);
    }
    ck_assert_uint_eq(builds(), 8);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_EVICTIONS), 8 - counter(WEIR_RUNTIME_GRAPH_ENTRIES));
}
END_TEST

START_TEST(temps_past_the_device_bound_run_eagerly) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.graph_cache_device_bytes = 200 << 10));
    warm_requests(N);
    uint64_t before = as_graphs();
    run_request(NULL, 10000);
    ck_assert_uint_eq(as_graphs(), before);
}
END_TEST

START_TEST(structures_that_never_repeat_cost_no_build) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    for (size_t which = 0; which < STRUCTURES; which++) run_structure(which, x, 1);
    ck_assert_uint_eq(builds(), 0);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_GRAPH_HOST_BYTES), 0);
}
END_TEST

START_TEST(structures_that_outnumber_the_cache_do_not_thrash_it) {
    enum { ENTRIES = 4, IN_USE = 12, RUNS = 1500, BURST = 20 };
    enum { IN_TURN, AT_RANDOM, IN_BURSTS };
    remake_runtime(WEIR_RUNTIME_OPTIONS(.graph_cache_entries = ENTRIES));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    dice random = {1};
    for (size_t run = 0; run < RUNS; run++) {
        const size_t choices[] = {
            [IN_TURN] = run % IN_USE, [AT_RANDOM] = below(&random, IN_USE), [IN_BURSTS] = run / BURST};
        run_structure(choices[_i], x, 1);
    }
    ck_assert_uint_le(builds(), ENTRIES + (_i == IN_BURSTS ? 3 : 0));
    if (_i != IN_BURSTS) ck_assert_uint_gt(as_graphs(), RUNS / 4);
}
END_TEST

void add_bounds_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "bounds");
    tcase_add_test(tests, it_keeps_no_handle_and_no_pool_memory);
    tcase_add_test(tests, a_runtime_that_is_released_during_a_build_leaves_no_handle);
    tcase_add_test(tests, a_new_module_never_runs_on_the_graph_of_one_that_is_gone);
    tcase_add_test(tests, what_fits_eagerly_under_a_cap_still_runs);
    tcase_add_test(tests, the_pool_grows_off_the_loop_for_a_larger_run);
    tcase_add_loop_test(tests, each_bound_holds, 0, 3);
    tcase_add_test(tests, temps_past_the_device_bound_run_eagerly);
    tcase_add_test(tests, structures_that_never_repeat_cost_no_build);
    tcase_add_loop_test(tests, structures_that_outnumber_the_cache_do_not_thrash_it, 0, 3);
}
