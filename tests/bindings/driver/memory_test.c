/* Devices, contexts, memory, copies and fills, on either provider. */
#include "fixture.h"

#include <pthread.h>

START_TEST(errors_have_names) {
    const char *text;
    OK(cu->GetErrorName(CU__ERROR_NOT_READY, &text));
    ck_assert_str_eq(text, "CUDA_ERROR_NOT_READY");
    OK(cu->GetErrorString(CU__ERROR_OUT_OF_MEMORY, &text));
    ck_assert_str_eq(text, "out of memory");
    EXPECT(INVALID_VALUE, cu->GetErrorName(123456, &text));
    ck_assert_ptr_null(text);
}
END_TEST

START_TEST(devices_describe_themselves) {
    int version, count, threads, lowest, highest;
    cu_device device;
    OK(cu->DriverGetVersion(&version));
    ck_assert_int_ge(version, 12040);
    OK(cu->DeviceGetCount(&count));
    EXPECT(INVALID_DEVICE, cu->DeviceGet(&device, count));
    OK(cu->DeviceGet(&device, count - 1));
    OK(cu->DeviceGetAttribute(&threads, CU__DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device));
    ck_assert_int_eq(threads, 1024);
    OK(cu->CtxGetStreamPriorityRange(&lowest, &highest));
    ck_assert_int_lt(highest, lowest);
}
END_TEST

static void *allocate_without_context(void *result) {
    cu_address address;
    *(cu_result *)result = cu->MemAlloc(&address, WORD);
    return NULL;
}

START_TEST(the_current_context_belongs_to_a_thread) {
    pthread_t thread;
    cu_result result;
    ck_assert_int_eq(pthread_create(&thread, NULL, allocate_without_context, &result), 0);
    pthread_join(thread, NULL);
    EXPECT(INVALID_CONTEXT, result);

    cu_context current;
    OK(cu->CtxGetCurrent(&current));
    ck_assert_ptr_eq(current, context);
}
END_TEST

START_TEST(allocations_are_aligned_and_bounded) {
    ck_assert_uint_eq(device_words(1) % 256, 0);
    size_t free_bytes, total_bytes;
    cu_address address;
    OK(cu->MemGetInfo(&free_bytes, &total_bytes));
    ck_assert_uint_lt(free_bytes, total_bytes);
    EXPECT(OUT_OF_MEMORY, cu->MemAlloc(&address, total_bytes + 1));
    EXPECT(INVALID_VALUE, cu->MemAlloc(&address, 0));
}
END_TEST

START_TEST(only_the_start_of_an_allocation_can_be_freed) {
    EXPECT(INVALID_VALUE, cu->MemFree(device_words(1024) + 256));
}
END_TEST

START_TEST(fills_have_three_widths) {
    cu_address memory = device_words(3);
    uint32_t *seen = pinned_words(3);
    OK(cu->MemsetD32Async(memory, 0x01020304, 3, stream));
    OK(cu->MemsetD16Async(memory, 0x0506, 4, stream));
    OK(cu->MemsetD8Async(memory, 0x07, 4, stream));
    OK(cu->MemcpyAsync(address_of(seen), memory, sizeof(uint32_t[3]), stream));
    OK(cu->StreamSynchronize(stream));
    ck_assert_uint_eq(seen[0], 0x07070707);
    ck_assert_uint_eq(seen[1], 0x05060506);
    ck_assert_uint_eq(seen[2], 0x01020304);
    EXPECT(INVALID_VALUE, cu->MemsetD32Async(memory + 1, 0, 1, stream));
}
END_TEST

START_TEST(a_pageable_copy_is_over_when_it_returns) {
    cu_address memory = device_words(1);
    uint32_t in = 7, out = 0;
    OK(cu->MemcpyAsync(memory, address_of(&in), WORD, stream));
    in = 8;
    OK(cu->MemcpyAsync(address_of(&out), memory, WORD, stream));
    ck_assert_uint_eq(out, 7);
}
END_TEST

START_TEST(a_pitched_copy_skips_the_gaps) {
    uint32_t *from = pinned_words(12), *seen = pinned_words(6);
    for (uint32_t i = 0; i < 12; i++) from[i] = i;
    cu_address packed = device_words(6);
    cu_copy_3d copy = copy_of(packed, address_of(from + 1), sizeof(uint32_t[2]));
    copy.srcPitch = sizeof(uint32_t[4]);
    copy.dstPitch = sizeof(uint32_t[2]);
    copy.Height = copy.srcHeight = copy.dstHeight = 3;
    OK(cu->Memcpy3DAsync(&copy, stream));

    const uint32_t expected[] = {1, 2, 5, 6, 9, 10};
    OK(cu->MemcpyAsync(address_of(seen), packed, sizeof expected, stream));
    OK(cu->StreamSynchronize(stream));
    ck_assert_mem_eq(seen, expected, sizeof expected);

    copy.dstPitch = WORD;
    EXPECT(INVALID_VALUE, cu->Memcpy3DAsync(&copy, stream));
}
END_TEST

START_TEST(running_past_an_allocation_is_refused) {
    const size_t words = 1 << 20, bytes = words * WORD;
    cu_address small = device_words(words), large = device_words(2 * words);
    EXPECT(INVALID_VALUE, cu->MemcpyAsync(small + 1, large, bytes, stream));
    EXPECT(INVALID_VALUE, cu->MemcpyAsync(large, small, bytes + 1, stream));
    EXPECT(INVALID_VALUE, cu->MemsetD32Async(small, 0, words + 1, stream));
    OK(cu->MemcpyAsync(small, large, 0, stream));
}
END_TEST

void add_memory_tests(Suite *suite) {
    TCase *tests = add_case(suite, "memory");
    tcase_add_test(tests, errors_have_names);
    tcase_add_test(tests, devices_describe_themselves);
    tcase_add_test(tests, the_current_context_belongs_to_a_thread);
    tcase_add_test(tests, allocations_are_aligned_and_bounded);
    tcase_add_test(tests, only_the_start_of_an_allocation_can_be_freed);
    tcase_add_test(tests, fills_have_three_widths);
    tcase_add_test(tests, a_pageable_copy_is_over_when_it_returns);
    tcase_add_test(tests, a_pitched_copy_skips_the_gaps);
    tcase_add_test(tests, running_past_an_allocation_is_refused);
}
