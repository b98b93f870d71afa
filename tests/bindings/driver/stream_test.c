/* Streams, events and value writes, on either provider. */
#include "fixture.h"

START_TEST(a_value_write_publishes_earlier_work) {
    cu_address memory = device_words(1);
    uint32_t *seen = pinned_words(1), *flag = pinned_words(1);
    for (uint32_t round = 1; round <= 100; round++) {
        OK(cu->MemsetD32Async(memory, round, 1, stream));
        OK(cu->MemcpyAsync(address_of(seen), memory, WORD, stream));
        OK(cu->StreamWriteValue32(stream, address_of(flag), round, 0));
        await_flag(flag, round);
        ck_assert_uint_eq(*seen, round);
    }
}
END_TEST

START_TEST(events_order_two_streams) {
    const uint32_t rounds = 200;
    cu_address memory = device_words(1);
    uint32_t *seen = pinned_words(rounds);
    cu_event event = new_event(CU__EVENT_DISABLE_TIMING);
    for (uint32_t i = 0; i < rounds; i++) {
        OK(cu->MemsetD32Async(memory, i, 1, stream));
        OK(cu->EventRecord(event, stream));
        OK(cu->StreamWaitEvent(other_stream, event, 0));
        OK(cu->MemcpyAsync(address_of(&seen[i]), memory, WORD, other_stream));
        OK(cu->EventRecord(event, other_stream));
        OK(cu->StreamWaitEvent(stream, event, 0));
    }
    OK(cu->EventSynchronize(event));
    OK(cu->EventQuery(event));
    for (uint32_t i = 0; i < rounds; i++) ck_assert_uint_eq(seen[i], i);
}
END_TEST

START_TEST(an_unrecorded_event_has_passed) {
    cu_event event = new_event(CU__EVENT_BLOCKING_SYNC);
    OK(cu->EventQuery(event));
    OK(cu->EventSynchronize(event));
    OK(cu->StreamWaitEvent(stream, event, 0));
    OK(cu->StreamSynchronize(stream));
    OK(cu->StreamQuery(stream));
}
END_TEST

START_TEST(only_recorded_timing_events_have_times) {
    cu_event start = new_event(0), end = new_event(0), untimed = new_event(CU__EVENT_DISABLE_TIMING);
    float milliseconds;
    EXPECT(INVALID_HANDLE, cu->EventElapsedTime(&milliseconds, start, end));
    OK(cu->EventRecord(start, stream));
    OK(cu->EventRecord(end, stream));
    OK(cu->EventRecord(untimed, stream));
    OK(cu->StreamSynchronize(stream));
    OK(cu->EventElapsedTime(&milliseconds, start, end));
    ck_assert_float_ge(milliseconds, 0);
    EXPECT(INVALID_HANDLE, cu->EventElapsedTime(&milliseconds, start, untimed));
}
END_TEST

START_TEST(work_outlives_its_stream_and_event) {
    cu_address memory = device_words(1);
    uint32_t *seen = pinned_words(1);
    cu_stream doomed;
    cu_event event;
    OK(cu->StreamCreateWithPriority(&doomed, CU__STREAM_NON_BLOCKING, -100));
    OK(cu->EventCreate(&event, 0));
    for (uint32_t i = 1; i <= 500; i++) OK(cu->MemsetD32Async(memory, i, 1, doomed));
    OK(cu->EventRecord(event, doomed));
    OK(cu->StreamDestroy(doomed));
    OK(cu->StreamWaitEvent(stream, event, 0));
    OK(cu->EventDestroy(event));
    OK(cu->MemcpyAsync(address_of(seen), memory, WORD, stream));
    OK(cu->StreamSynchronize(stream));
    ck_assert_uint_eq(*seen, 500);
}
END_TEST

START_TEST(the_default_stream_works) {
    uint32_t *flag = pinned_words(1);
    OK(cu->StreamWriteValue32(NULL, address_of(flag), 1, 0));
    OK(cu->StreamSynchronize(NULL));
    ck_assert_uint_eq(*flag, 1);
}
END_TEST

void add_stream_tests(Suite *suite) {
    TCase *tests = add_case(suite, "streams");
    tcase_add_test(tests, a_value_write_publishes_earlier_work);
    tcase_add_test(tests, events_order_two_streams);
    tcase_add_test(tests, an_unrecorded_event_has_passed);
    tcase_add_test(tests, only_recorded_timing_events_have_times);
    tcase_add_test(tests, work_outlives_its_stream_and_event);
    tcase_add_test(tests, the_default_stream_works);
}
