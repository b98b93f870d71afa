/* Listing devices, contexts other than the primary one, and timed events. */
#include "memory_test.h"

#include <stdio.h>

START_TEST(the_count_of_cuda_devices_comes_with_a_reason_when_it_is_zero) {
    int count = weir_cuda_device_count(&err);
    if (on_gpu()) ck_assert_int_ge(count, 1);
    if (count) ck_assert_int_ge(weir_cuda_driver_version(), 12040);
    if (!count) ASSERT_ERROR(err, WEIR_ERR_NO_DEVICE, "no CUDA device: ");
    char past_the_last[32];
    snprintf(past_the_last, sizeof past_the_last, "cuda:%d", count);
    weir_device_info info = {.size = sizeof info};
    ASSERT_STATUS(weir_device_describe(past_the_last, &info, &err), WEIR_ERR_NO_DEVICE, "device");
}
END_TEST

START_TEST(a_description_agrees_with_the_context) {
    weir_device_info info = {0};
    ASSERT_STATUS(weir_device_describe("cpu", &info, &err), WEIR_ERR_INVALID, "its size");
    info.size = sizeof info;
    ASSERT_STATUS(weir_device_describe("tpu", &info, &err), WEIR_ERR_INVALID, "\"tpu\"");
    ASSERT_OK(weir_device_describe(getenv("WEIR_DEVICE") ? NULL : "cpu", &info, &err));
    char name[128];
    snprintf(name, sizeof name, "%s (%s)", info.name, info.model);
    ck_assert_str_eq(name, weir_context_name(ctx));
    ck_assert(info.is_cpu == !on_gpu());
    ck_assert_int_ge(info.compute_capability, 75);
    ck_assert_int_ge(info.multiprocessors, 1);
    ck_assert_int_eq(info.threads_per_block, 1024);
    ck_assert_int_ge(info.shared_bytes_per_block, 48 << 10);
    ck_assert_uint_ge(info.memory_bytes, MIB);
}
END_TEST

START_TEST(a_context_of_its_own_can_be_lent_and_is_given_back_last) {
    static atomic_int calls;
    WEIR_AUTO weir_context *own = open_context((weir_context_options){.own = true});
    ck_assert_ptr_ne(weir_context_raw(own), weir_context_raw(ctx));
    const weir_context_options *options = WEIR_CONTEXT_OPTIONS(.device = on_gpu() ? "cuda" : "cpu");
    weir_context *borrowed = weir_context_borrow(weir_context_raw(own), count_release, &calls, options, &err);
    ck_assert_msg(borrowed, "%s", err.message);
    ck_assert_ptr_eq(weir_context_raw(borrowed), weir_context_raw(own));
    weir_buffer *x = weir_buffer_from_host(borrowed, WEIR_U32, &(uint32_t){9}, 1, &err);
    weir_unref(borrowed);
    ck_assert_int_eq(releases(&calls), 0);
    ASSERT_ALL(x, 9);
    weir_unref(x);
    ck_assert_int_eq(releases(&calls), 1);

    WEIR_AUTO weir_stream *still_works = weir_stream_new(own, &err);
    ASSERT_OK(weir_stream_sync(still_works, &err));
    ASSERT_NULL(weir_stream_borrow(ctx, weir_stream_raw(still_works), &err), WEIR_ERR_INVALID,
                "another context");
    ASSERT_NULL(weir_context_borrow(NULL, count_release, &calls, options, &err), WEIR_ERR_INVALID, "NULL");
    ck_assert_int_eq(releases(&calls), 2);
}
END_TEST

START_TEST(elapsed_time_is_pending_until_both_events_have_happened) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    gate closed = gate_new();
    WEIR_AUTO weir_event *start = weir_stream_record_timed(stream, &err);
    gate_launch(closed, stream);
    WEIR_AUTO weir_event *end = weir_stream_record_timed(stream, &err),
                         *untimed = weir_stream_record(stream, &err);
    double seconds = -1;
    ck_assert_int_eq(weir_event_elapsed(start, end, &seconds, &err), WEIR_PENDING);
    gate_open(closed);
    ASSERT_OK(weir_stream_sync(stream, &err));
    gate_free(closed);
    ASSERT_OK(weir_event_elapsed(start, end, &seconds, &err));
    ck_assert_double_gt(seconds, 0);
    ASSERT_STATUS(weir_event_elapsed(start, untimed, &seconds, &err), WEIR_ERR_INVALID,
                  "end event is not timed");
    ASSERT_STATUS(weir_event_elapsed(start, NULL, &seconds, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_event_elapsed(start, end, NULL, &err), WEIR_ERR_INVALID, "NULL");
}
END_TEST

START_TEST(ops_record_timed_events_around_a_replay) {
    WEIR_AUTO weir_event *start = weir_event_new_timed(ctx, &err), *end = weir_event_new_timed(ctx, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, add(x, 1), NULL, &err);
    double seconds = -1;
    ASSERT_STATUS(weir_event_elapsed(start, end, &seconds, &err), WEIR_ERR_INVALID, "not been recorded");
    ASSERT_RUNS(WEIR_THEN(weir_op_record(start), weir_op_replay(graph), weir_op_record(end)));
    ASSERT_OK(weir_event_sync(end, &err));
    ASSERT_OK(weir_event_elapsed(start, end, &seconds, &err));
    ck_assert_double_gt(seconds, 0);
}
END_TEST

void add_device_tests(Suite *suite) {
    TCase *tests = add_case(suite, "devices");
    tcase_add_test(tests, the_count_of_cuda_devices_comes_with_a_reason_when_it_is_zero);
    tcase_add_test(tests, a_description_agrees_with_the_context);
    tcase_add_test(tests, a_context_of_its_own_can_be_lent_and_is_given_back_last);
    tcase_add_test(tests, elapsed_time_is_pending_until_both_events_have_happened);
    tcase_add_test(tests, ops_record_timed_events_around_a_replay);
}
