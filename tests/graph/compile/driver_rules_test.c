/* Nodes that CUDA forbids, or that older drivers mishandle. The CPU device refuses them all. */
#include "freezing.h"

/* More than a kernel copies by choice. */
enum { LARGE = (300 << 10) / sizeof(uint32_t), TURNS = 2 };

static const uint64_t skipped_passes[] = {0, WEIR_PASS_ALL};

static weir_graph *freeze_in_a_loop(weir_device_op *body, uint64_t skip_passes) {
    WEIR_AUTO weir_buffer *turns = new_u32(1, TURNS);
    return freeze_with(weir_op_repeat(turns, body), WEIR_GRAPH_OPTIONS(.skip_passes = skip_passes));
}

static weir_device_op *fill_and_copy(weir_buffer *managed, weir_buffer *x, weir_buffer *filled) {
    return WEIR_THEN(fill(managed, 7), weir_op_copy(filled, managed), add(x, 1), weir_op_copy(managed, x));
}

START_TEST(a_body_copies_and_fills_managed_memory) {
    if (lacks_managed_memory()) return;
    WEIR_AUTO weir_buffer *managed = weir_buffer_new_managed(ctx, WEIR_U32, LARGE, &err);
    WEIR_AUTO weir_buffer *x = new_u32(LARGE, 0), *filled = new_u32(LARGE, 0);
    WEIR_AUTO weir_graph *graph = freeze_in_a_loop(fill_and_copy(managed, x, filled), skipped_passes[_i]);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(filled, 7);
    ASSERT_ALL(managed, TURNS);
}
END_TEST

START_TEST(a_slot_of_a_body_may_be_bound_to_managed_memory) {
    if (lacks_managed_memory()) return;
    WEIR_AUTO weir_buffer *managed = weir_buffer_new_managed(ctx, WEIR_U32, LARGE, &err);
    WEIR_AUTO weir_buffer *slot = weir_slot("m", WEIR_U32, LARGE), *device = new_u32(LARGE, 0);
    WEIR_AUTO weir_buffer *x = new_u32(LARGE, 0), *filled = new_u32(LARGE, 0);
    WEIR_AUTO weir_graph *graph = freeze_in_a_loop(fill_and_copy(slot, x, filled), skipped_passes[_i]);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("m", device)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("m", managed)));
    ASSERT_ALL(filled, 7);
    ASSERT_ALL(device, TURNS);
    ASSERT_ALL(managed, 2 * TURNS);
}
END_TEST

/* A sealed buffer is not tracked, and a binding is gone by the time of the passes. */
START_TEST(a_body_copies_managed_memory_that_is_sealed_or_bound) {
    if (lacks_managed_memory()) return;
    WEIR_AUTO weir_buffer *whole = weir_buffer_new_managed(ctx, WEIR_U32, LARGE + 1, &err);
    WEIR_AUTO weir_buffer *part = view(whole, 1, LARGE), *x = new_u32(LARGE, 0);
    WEIR_AUTO weir_buffer *slot = weir_slot("m", WEIR_U32, LARGE);
    count_from(0, weir_buffer_data(whole), LARGE + 1);
    bool sealed = _i & 1, bound = _i & 2;
    if (sealed) ASSERT_OK(weir_buffer_seal(whole, &err));
    weir_device_op *copy =
        bound ? WEIR_BIND(weir_op_copy(x, slot), weir_bind_buffer("m", part)) : weir_op_copy(x, part);
    WEIR_AUTO weir_graph *graph = freeze_in_a_loop(copy, 0);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_IOTA(x, 1);
}
END_TEST

/* In bytes. The kernel moves 16, 4 or 1 at a time. */
static const struct {
    size_t to_pitch, from_pitch, width;
} shapes[] = {{64, 48, 32}, {20, 28, 12}, {9, 7, 5}};

START_TEST(a_body_copies_rows_of_managed_memory) {
    enum { ROWS = 500, UNTOUCHED = 0xff };
    if (lacks_managed_memory()) return;
    size_t to_pitch = shapes[_i].to_pitch, from_pitch = shapes[_i].from_pitch, width = shapes[_i].width;
    WEIR_AUTO weir_buffer *from = weir_buffer_new_managed(ctx, WEIR_U8, ROWS * from_pitch, &err);
    WEIR_AUTO weir_buffer *to = weir_buffer_new_pinned(ctx, WEIR_U8, ROWS * to_pitch, &err);
    uint8_t *source = weir_buffer_data(from), *target = weir_buffer_data(to);
    for (size_t i = 0; i < ROWS * from_pitch; i++) source[i] = (uint8_t)(i % 251);
    memset(target, UNTOUCHED, ROWS * to_pitch);
    WEIR_AUTO weir_graph *graph =
        freeze_in_a_loop(weir_op_copy_2d(to, to_pitch, from, from_pitch, width, ROWS), 0);
    ASSERT_RUNS(weir_op_replay(graph));
    for (size_t i = 0; i < ROWS * to_pitch; i++) {
        size_t row = i / to_pitch, column = i % to_pitch;
        unsigned expected = column < width ? (row * from_pitch + column) % 251 : UNTOUCHED;
        if (target[i] != expected)
            ck_abort_msg("row %zu has %d at %zu, expected %u", row, target[i], column, expected);
    }
}
END_TEST

static weir_status enqueue_nothing(void *calls, struct CUstream_st *stream, void *const *addresses,
                                   weir_error *error) {
    (void)stream, (void)addresses, (void)error;
    ++*(int *)calls;
    return WEIR_OK;
}

START_TEST(a_function_that_enqueues_nothing_keeps_its_place_on_an_old_driver) {
    remake_with_profile("driver-12.4", NULL);
    int calls = 0;
    WEIR_AUTO weir_buffer *yes = new_u32(1, 1), *x = new_u32(1, 0);
    weir_device_op *nothing = weir_op_on_stream(
        enqueue_nothing, WEIR_FUNCTION_OPTIONS(.data = &calls, .uses = WEIR_USES(weir_reads(x))));
    if (_i) nothing = weir_op_if(yes, nothing);
    WEIR_AUTO weir_graph *graph =
        freeze(WEIR_THEN(test_kernels_set_late(mod, ONE_THREAD, 10, x), nothing, add(x, 1)));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(x, 11);
    ck_assert_int_eq(calls, 1);
}
END_TEST

void add_driver_rules_tests(Suite *suite) {
    TCase *tests = add_case(suite, "driver rules");
    tcase_add_loop_test(tests, a_body_copies_and_fills_managed_memory, 0, LENGTH(skipped_passes));
    tcase_add_loop_test(tests, a_slot_of_a_body_may_be_bound_to_managed_memory, 0, LENGTH(skipped_passes));
    tcase_add_loop_test(tests, a_body_copies_managed_memory_that_is_sealed_or_bound, 0, 4);
    tcase_add_loop_test(tests, a_body_copies_rows_of_managed_memory, 0, LENGTH(shapes));
    tcase_add_loop_test(tests, a_function_that_enqueues_nothing_keeps_its_place_on_an_old_driver, 0, 2);
}
