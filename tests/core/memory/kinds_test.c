/* Managed, registered and growable buffers. */
#include "memory_test.h"

enum { PAGE = 4096, GRANULE = (2 << 20) / sizeof(uint32_t) };

START_TEST(managed_memory_works_under_each_advice) {
    if (lacks_managed_memory()) return;
    for (weir_advice advice = WEIR_ADVICE_NONE; advice <= WEIR_ADVICE_KEEP_MAPPED; advice++) {
        WEIR_AUTO weir_buffer *x = weir_buffer_new_managed(ctx, WEIR_U32, N + 1, &err);
        ASSERT_OK(weir_buffer_advise(x, advice, &err));
        ck_assert_uint_eq((uintptr_t)weir_buffer_data(x) % PAGE, 0);
        assert_works_everywhere(x);
        ASSERT_HOST_ALL(weir_buffer_data(x), N + 1, 7);
    }
}
END_TEST

START_TEST(a_prefetch_keeps_the_data_on_a_stream_eagerly_and_frozen) {
    if (lacks_managed_memory()) return;
    WEIR_AUTO weir_buffer *x = weir_buffer_new_managed(ctx, WEIR_U32, N, &err), *none = view(x, 0, 0),
                          *slot = weir_slot("x", WEIR_U32, N);
    memset(weir_buffer_data(x), 0, weir_buffer_bytes(x));
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    ASSERT_OK(weir_stream_prefetch(stream, x, WEIR_TO_DEVICE, &err));
    ASSERT_OK(weir_stream_prefetch(stream, none, WEIR_TO_HOST, &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    weir_device_op *op =
        WEIR_THEN(weir_op_prefetch(slot, WEIR_TO_DEVICE), add(slot, 1), weir_op_prefetch(x, WEIR_TO_HOST));
    WEIR_AUTO weir_graph *graph =
        weir_graph_freeze(rt, WEIR_THEN(weir_op_prefetch(slot, WEIR_TO_DEVICE), add(slot, 1)), NULL, &err);
    ASSERT_RUNS(WEIR_BIND(op, weir_bind_buffer("x", x)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", x)));
    ASSERT_HOST_ALL(weir_buffer_data(x), N, 2);
}
END_TEST

START_TEST(hints_are_for_managed_memory_alone) {
    if (lacks_managed_memory()) return;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *temp = weir_temp(WEIR_U32, N),
                          *managed = weir_buffer_new_managed(ctx, WEIR_U32, N, &err);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    ASSERT_STATUS(weir_buffer_advise(x, WEIR_ADVICE_NONE, &err), WEIR_ERR_INVALID, "expected managed");
    ASSERT_STATUS(weir_buffer_advise(managed, (weir_advice)9, &err), WEIR_ERR_INVALID, "not a weir_advice");
    ASSERT_STATUS(weir_stream_prefetch(stream, x, WEIR_TO_HOST, &err), WEIR_ERR_INVALID, "expected managed");
    ASSERT_REFUSED(weir_op_prefetch(temp, WEIR_TO_HOST), WEIR_ERR_INVALID, "a temp, expected managed");
    ASSERT_REFUSED(weir_op_prefetch(NULL, WEIR_TO_HOST), WEIR_ERR_INVALID, "NULL");
    ASSERT_REFUSED(weir_op_prefetch(managed, (weir_destination)9), WEIR_ERR_INVALID,
                   "9 is not a weir_destination");
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N);
    ASSERT_REFUSED(weir_op_prefetch(slot, WEIR_TO_HOST), WEIR_ERR_INVALID, "prefetch: slot 'x' is not bound");
}
END_TEST

START_TEST(registered_memory_works_and_can_be_registered_again_at_once) {
    static atomic_int calls;
    uint32_t *memory = aligned_alloc(PAGE, N * sizeof *memory);
    for (int round = 0; round < 2; round++) {
        WEIR_AUTO weir_buffer *x =
            weir_buffer_register(ctx, WEIR_U32, memory, N, count_release, &calls, &err);
        ck_assert_msg(weir_buffer_data(x) == memory, "%s", err.message);
        assert_works_everywhere(x);
        ASSERT_HOST_ALL(memory, N, 7);
        ASSERT_NULL(weir_buffer_register(ctx, WEIR_U32, memory, N, count_release, &calls, &err),
                    WEIR_ERR_INVALID, "pinned already");
    }
    ck_assert_int_eq(releases(&calls), 4);
    weir_buffer *none = weir_buffer_register(ctx, WEIR_U32, memory, 0, count_release, &calls, &err);
    ck_assert_msg(none && !weir_buffer_count(none), "%s", err.message);
    weir_unref(none);
    ck_assert_int_eq(releases(&calls), 5);
    free(memory);
}
END_TEST

START_TEST(growing_keeps_the_address_and_the_data_of_a_buffer_in_flight) {
    WEIR_AUTO weir_buffer *empty = weir_buffer_new_growable(ctx, WEIR_U32, 16 * MIB, &err);
    WEIR_AUTO weir_buffer *small = weir_buffer_grow(empty, N, &err);
    ck_assert_msg(small, "%s", err.message);
    ck_assert_uint_eq(weir_buffer_count(empty), 0);
    outcome seen = {0};
    start(iota(small, 0), &seen);
    WEIR_AUTO weir_buffer *large = weir_buffer_grow(small, GRANULE + N, &err);
    ck_assert_msg(weir_buffer_raw(large) == weir_buffer_raw(small), "%s", err.message);
    WEIR_AUTO weir_buffer *front = view(large, 0, N), *across = view(large, GRANULE - N, 2 * (size_t)N);
    ASSERT_RUNS(add(front, 1));
    drain();
    ASSERT_IOTA(small, 1);
    assert_works_everywhere(across);
}
END_TEST

START_TEST(growth_past_the_reservation_or_the_device_loses_nothing) {
    const size_t max_count = on_gpu() ? (size_t)1 << 36 : 64 * MIB;
    weir_testing_device_memory(64 * MIB);
    WEIR_AUTO weir_buffer *empty = weir_buffer_new_growable(ctx, WEIR_U32, max_count, &err);
    WEIR_AUTO weir_buffer *x = weir_buffer_grow(empty, N, &err), *fixed = new_u32(N, 0);
    ASSERT_RUNS(fill(x, 3));
    ASSERT_NULL(weir_buffer_grow(x, max_count + 1, &err), WEIR_ERR_LIMIT, "has addresses for");
    ASSERT_NULL(weir_buffer_grow(x, max_count, &err), WEIR_ERR_NO_MEMORY, "growing a buffer");
    ASSERT_NULL(weir_buffer_grow(fixed, 1, &err), WEIR_ERR_INVALID, "weir_buffer_new_growable");
    ASSERT_ALL(x, 3);
}
END_TEST

START_TEST(a_release_does_not_wait_for_a_busy_device) {
    if (lacks_managed_memory()) return;
    static atomic_int calls;
    uint32_t *memory = aligned_alloc(PAGE, PAGE);
    weir_buffer *empty = weir_buffer_new_growable(ctx, WEIR_U32, N, &err);
    weir_buffer *buffers[] = {empty, weir_buffer_grow(empty, N, &err),
                              weir_buffer_new_managed(ctx, WEIR_U32, N, &err),
                              weir_buffer_register(ctx, WEIR_U32, memory, N, count_release, &calls, &err)};
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    gate closed = gate_new();
    gate_launch(closed, stream);
    uint64_t stalls = weir_testing_stalls();
    for (size_t i = 0; i < LENGTH(buffers); i++) weir_unref(buffers[i]);
    ck_assert_uint_eq(weir_testing_stalls(), stalls);
    gate_open(closed);
    ASSERT_OK(weir_stream_sync(stream, &err));
    gate_free(closed);
    ck_assert_int_eq(releases(&calls), 1);
    free(memory);
}
END_TEST

/* The fixture finds whatever leaks. */
START_TEST(each_failure_gives_everything_back_once) {
    if (_i && on_gpu() && skip("only the CPU device's calls can be made to fail")) return;
    if (lacks_managed_memory()) return;
    bool (*fail_nth)(uint64_t) = _i ? weir_testing_fail_driver_call : weir_testing_fail_allocation;
    uint32_t *memory = aligned_alloc(PAGE, PAGE);
    for (uint64_t nth = 1, done = false; !done; nth++) {
        atomic_int calls = 0;
        weir_error error = {0};
        fail_nth(nth);
        weir_buffer *empty = weir_buffer_new_growable(ctx, WEIR_U32, N, &error);
        weir_unref(weir_buffer_grow(empty, N, &error));
        weir_unref(empty);
        weir_unref(weir_buffer_new_managed(ctx, WEIR_U32, N, &error));
        weir_unref(weir_buffer_register(ctx, WEIR_U32, memory, N, count_release, &calls, &error));
        weir_unref(weir_stream_borrow(ctx, NULL, &error));
        done = fail_nth(0);
        ck_assert_msg(!done || !error.status, "%s", error.message);
        ck_assert_int_eq(releases(&calls), 1);
    }
    free(memory);
}
END_TEST

void add_kinds_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "kinds");
    tcase_add_test(tests, managed_memory_works_under_each_advice);
    tcase_add_test(tests, a_prefetch_keeps_the_data_on_a_stream_eagerly_and_frozen);
    tcase_add_test(tests, hints_are_for_managed_memory_alone);
    tcase_add_test(tests, registered_memory_works_and_can_be_registered_again_at_once);
    tcase_add_test(tests, growing_keeps_the_address_and_the_data_of_a_buffer_in_flight);
    tcase_add_test(tests, growth_past_the_reservation_or_the_device_loses_nothing);
    tcase_add_test(tests, a_release_does_not_wait_for_a_busy_device);
    tcase_add_loop_test(tests, each_failure_gives_everything_back_once, 0, 2);
}
