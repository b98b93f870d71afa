/* Borrowed memory, streams and events. Other handles of weir's play the lender. */
#include "memory_test.h"

static weir_buffer *borrow(weir_buffer *owner, size_t first, size_t count) {
    uint32_t *address = weir_buffer_raw(owner);
    weir_buffer *buffer =
        weir_buffer_borrow(ctx, WEIR_U32, address + first, count, weir_handle_unref, weir_ref(owner), &err);
    ck_assert_msg(buffer, "%s", err.message);
    return buffer;
}

START_TEST(borrowed_memory_keeps_its_kind_and_works_at_any_element) {
    if (_i == 2 && lacks_managed_memory()) return;
    weir_buffer *(*const makers[])(weir_context *, weir_type, size_t, weir_error *) = {
        weir_buffer_new, weir_buffer_new_pinned, weir_buffer_new_managed};
    WEIR_AUTO weir_buffer *owner = makers[_i](ctx, WEIR_U32, N + 1, &err), *x = borrow(owner, 1, N);
    ck_assert_ptr_eq(weir_buffer_data(x), _i ? weir_buffer_raw(x) : NULL);
    ck_assert_int_eq(weir_buffer_advise(x, WEIR_ADVICE_NONE, NULL), _i == 2 ? WEIR_OK : WEIR_ERR_INVALID);
    ASSERT_NULL(weir_buffer_view_as(x, WEIR_U64, &err), WEIR_ERR_INVALID, "must divide by 8");
    assert_works_everywhere(x);
}
END_TEST

START_TEST(two_imports_of_one_allocation_order_each_other) {
    WEIR_AUTO weir_buffer *owner = new_u32(2 * (size_t)N, 0), *first = borrow(owner, 0, N),
                          *second = borrow(owner, N / 2, N);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, add(second, 1), NULL, &err);
    gate closed = gate_new();
    outcome filled = {0}, added = {0};
    start(gated(closed, fill(first, 10)), &filled);
    start(_i ? weir_op_replay(graph) : add(second, 1), &added);
    run_for(20);
    ck_assert_int_eq(added.calls, 0);
    gate_open(closed);
    drain();
    gate_free(closed);
    ck_assert_uint_eq(element(owner, 0), 10);
    ck_assert_uint_eq(element(owner, N / 2), 11);
    ck_assert_uint_eq(element(owner, N), 1);
    ASSERT_REFUSED(weir_op_copy(first, second), WEIR_ERR_INVALID, "overlap");
    WEIR_AUTO weir_buffer *slot = weir_slot("to", WEIR_U32, weir_buffer_count(first));
    ASSERT_REFUSED(WEIR_BIND(weir_op_copy(slot, second), weir_bind_buffer("to", first)), WEIR_ERR_INVALID,
                   "overlap");
}
END_TEST

START_TEST(two_imports_order_each_other_within_a_graph) {
    WEIR_AUTO weir_buffer *owner = new_u32(1, 0), *first = borrow(owner, 0, 1), *second = borrow(owner, 0, 1);
    weir_device_op *both = WEIR_ALL(test_kernels_set_late(mod, ONE_THREAD, 10, first), add(second, 1));
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, both, NULL, &err);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(owner, 11);
}
END_TEST

START_TEST(wrong_memory_is_refused_and_given_back) {
    static atomic_int calls;
    uint32_t plain[4];
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    char *raw = weir_buffer_raw(x);
    const struct {
        void *address;
        size_t count;
        const char *text;
    } cases[] = {{plain, 4, "weir_buffer_register"},
                 {NULL, 4, "NULL"},
                 {raw + 1, 4, "not aligned for u32"},
                 {raw, (size_t)1 << 40, "past the end"}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_NULL(
            weir_buffer_borrow(ctx, WEIR_U32, cases[i].address, cases[i].count, count_release, &calls, &err),
            WEIR_ERR_INVALID, cases[i].text);
    ck_assert_int_eq(releases(&calls), LENGTH(cases));
    if (on_gpu()) return;
    WEIR_AUTO weir_context *other = open_context((weir_context_options){.device = "cpu:1"});
    ASSERT_NULL(weir_buffer_borrow(other, WEIR_U32, raw, N, NULL, NULL, &err), WEIR_ERR_INVALID,
                "memory of device 0");
}
END_TEST

START_TEST(a_borrowed_stream_follows_its_owners_work_and_outlives_it) {
    static atomic_int calls;
    weir_stream *owner = weir_stream_new(ctx, &err),
                *stream = weir_stream_borrow(ctx, weir_stream_raw(owner), &err);
    WEIR_AUTO weir_buffer *memory = new_u32(N, 0);
    weir_buffer *x =
        weir_buffer_borrow(ctx, WEIR_U32, weir_buffer_raw(memory), N, count_release, &calls, &err);
    gate closed = gate_new();
    gate_launch(closed, owner);
    ASSERT_OK(weir_stream_fill(owner, memory, weir_arg_u32(4), &err));
    ck_assert_int_eq(weir_stream_query(stream, &err), WEIR_PENDING);
    ASSERT_OK(test_kernels_add_on(stream, mod, weir_launch_1d(N), N, 1, x, &err));
    weir_unref(x);
    weir_unref(stream);
    ck_assert_int_eq(releases(&calls), 0);
    gate_open(closed);
    ASSERT_OK(weir_stream_sync(owner, &err));
    weir_unref(owner);
    gate_free(closed);
    ck_assert_int_eq(releases(&calls), 1);
    ASSERT_ALL(memory, 5);
}
END_TEST

START_TEST(the_default_stream_can_be_borrowed) {
    WEIR_AUTO weir_stream *stream = weir_stream_borrow(ctx, NULL, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    ASSERT_OK(weir_stream_fill(stream, x, weir_arg_u32(4), &err));
    WEIR_AUTO weir_event *filled = weir_stream_record(stream, &err);
    ASSERT_RUNS(WEIR_THEN(weir_op_wait_event(filled), add(x, 1)));
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_ALL(x, 5);
}
END_TEST

START_TEST(the_per_thread_stream_cannot_be_borrowed) {
    struct CUstream_st *per_thread = (struct CUstream_st *)2; /* cudaStreamPerThread */
    ASSERT_NULL(weir_stream_borrow(ctx, per_thread, &err), WEIR_ERR_UNSUPPORTED,
                "another stream in each thread");
}
END_TEST

START_TEST(a_borrowed_event_and_a_hold_stand_for_foreign_work) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    gate closed = gate_new();
    gate_launch(closed, stream);
    ASSERT_OK(weir_stream_hold(stream, x, &err));
    ASSERT_REFUSED(add(x, 1), WEIR_ERR_BUSY, "in flight");
    WEIR_AUTO weir_event *owner = weir_stream_record(stream, &err);
    weir_event *event = weir_event_borrow(ctx, weir_event_raw(owner), &err);
    ck_assert_int_eq(weir_event_query(event, &err), WEIR_PENDING);
    gate_open(closed);
    ASSERT_RUNS(weir_op_wait_event(event));
    weir_unref(event);
    ASSERT_OK(weir_event_query(owner, &err));
    gate_free(closed);
    ASSERT_RUNS(add(x, 1));
}
END_TEST

void add_borrow_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "borrowing");
    tcase_add_loop_test(tests, borrowed_memory_keeps_its_kind_and_works_at_any_element, 0, 3);
    tcase_add_loop_test(tests, two_imports_of_one_allocation_order_each_other, 0, 2);
    tcase_add_test(tests, two_imports_order_each_other_within_a_graph);
    tcase_add_test(tests, wrong_memory_is_refused_and_given_back);
    tcase_add_test(tests, a_borrowed_stream_follows_its_owners_work_and_outlives_it);
    tcase_add_test(tests, the_default_stream_can_be_borrowed);
    tcase_add_test(tests, the_per_thread_stream_cannot_be_borrowed);
    tcase_add_test(tests, a_borrowed_event_and_a_hold_stand_for_foreign_work);
}
