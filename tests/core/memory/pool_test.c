/* Each test runs for both pools, in a context of its own. weir keeps a little there itself. */
#include "expect.h"

static weir_buffer *take(weir_context *context, weir_memory memory, size_t bytes) {
    return new_either(memory != WEIR_MEMORY_DEVICE, context, WEIR_U8, bytes);
}

START_TEST(a_released_block_is_reused_at_once) {
    WEIR_AUTO weir_context *own = open_context((weir_context_options){0});
    size_t idle = weir_context_in_use(own, _i);
    weir_unref(take(own, _i, 4 * MIB));
    size_t reserved = weir_context_reserved(own, _i);
    for (int i = 0; i < 20; i++) {
        WEIR_AUTO weir_buffer *x = take(own, _i, 4 * MIB);
        ck_assert_uint_eq(weir_context_in_use(own, _i), idle + 4 * MIB);
    }
    ck_assert_uint_eq(weir_context_in_use(own, _i), idle);
    ck_assert_uint_eq(weir_context_reserved(own, _i), reserved);
}
END_TEST

START_TEST(reserved_memory_splits_and_merges_without_growing) {
    WEIR_AUTO weir_context *own = open_context((weir_context_options){0});
    ASSERT_OK(weir_context_reserve(own, _i, 16 * MIB, &err));
    size_t reserved = weir_context_reserved(own, _i);
    ck_assert_uint_ge(reserved, 16 * MIB);
    ASSERT_OK(weir_context_reserve(own, _i, 16 * MIB, &err));
    weir_buffer *quarters[4];
    for (int i = 0; i < 4; i++) ck_assert_ptr_nonnull(quarters[i] = take(own, _i, 4 * MIB));
    const int with_previous_then_both[] = {0, 1, 3, 2};
    for (int i = 0; i < 4; i++) weir_unref(quarters[with_previous_then_both[i]]);
    WEIR_AUTO weir_buffer *whole = take(own, _i, 16 * MIB);
    ck_assert_ptr_nonnull(whole);
    ck_assert_uint_eq(weir_context_reserved(own, _i), reserved);
}
END_TEST

START_TEST(a_pool_stays_under_its_cap) {
    WEIR_AUTO weir_context *own =
        open_context((weir_context_options){.device_cap = 12 * MIB, .pinned_cap = 12 * MIB});
    weir_buffer *first = take(own, _i, 8 * MIB);
    ck_assert_ptr_nonnull(first);
    ASSERT_NULL(take(own, _i, 8 * MIB), WEIR_ERR_NO_MEMORY,
                _i ? "8388608 bytes of pinned memory: that is past the pool's cap"
                   : "8388608 bytes of device memory: that is past the pool's cap");
    ASSERT_STATUS(weir_context_reserve(own, _i, 8 * MIB, &err), WEIR_ERR_NO_MEMORY, "cap");
    weir_unref(first);
    WEIR_AUTO weir_buffer *second = take(own, _i, 8 * MIB);
    ck_assert_ptr_nonnull(second);
    ck_assert_uint_le(weir_context_reserved(own, _i), 12 * MIB);
}
END_TEST

START_TEST(a_trim_gives_back_only_unused_chunks) {
    WEIR_AUTO weir_context *own = open_context((weir_context_options){0});
    WEIR_AUTO weir_buffer *kept = take(own, _i, 4);
    ASSERT_OK(weir_buffer_write(kept, "abc", 4, &err));
    size_t before = weir_context_reserved(own, _i);
    weir_unref(take(own, _i, 16 * MIB));
    ck_assert_uint_eq(weir_context_reserved(own, _i), before + 16 * MIB);
    ASSERT_OK(weir_context_trim(own, &err));
    ck_assert_uint_eq(weir_context_reserved(own, _i), before);
    char text[4];
    ASSERT_OK(weir_buffer_read(kept, text, sizeof text, &err));
    ck_assert_str_eq(text, "abc");
}
END_TEST

START_TEST(live_blocks_never_overlap) {
    weir_buffer *live[32] = {0};
    uint32_t marks[32], random = 1;
    for (uint32_t round = 0; round < 300; round++) {
        random = random * 1664525 + 1013904223;
        size_t which = random >> 27, count = 1 + (random >> 8) % 5000;
        if (live[which]) ASSERT_ALL(live[which], marks[which]);
        weir_unref(live[which]);
        marks[which] = round;
        live[which] = _i == WEIR_MEMORY_DEVICE ? new_u32(count, round) : new_pinned_u32(count, round);
    }
    for (size_t i = 0; i < LENGTH(live); i++) weir_unref(live[i]);
}
END_TEST

START_TEST(more_than_the_device_has_is_an_error_that_passes) {
    size_t reserved = weir_context_reserved(ctx, WEIR_MEMORY_DEVICE);
    ASSERT_NULL(take(ctx, WEIR_MEMORY_DEVICE, (size_t)1 << 44), WEIR_ERR_NO_MEMORY, "the driver has no more");
    ck_assert_uint_eq(weir_context_reserved(ctx, WEIR_MEMORY_DEVICE), reserved);
    WEIR_AUTO weir_buffer *x = new_u32(4, 1);
    ASSERT_ALL(x, 1);
}
END_TEST

void add_pool_tests(Suite *suite) {
    TCase *tests = add_case(suite, "pool");
    tcase_add_loop_test(tests, a_released_block_is_reused_at_once, 0, 2);
    tcase_add_loop_test(tests, reserved_memory_splits_and_merges_without_growing, 0, 2);
    tcase_add_loop_test(tests, a_pool_stays_under_its_cap, 0, 2);
    tcase_add_loop_test(tests, a_trim_gives_back_only_unused_chunks, 0, 2);
    tcase_add_loop_test(tests, live_blocks_never_overlap, 0, 2);
    tcase_add_test(tests, more_than_the_device_has_is_an_error_that_passes);
}
