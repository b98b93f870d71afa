/* Copies between every two kinds of memory, flat and in two dimensions. */
#include "expect.h"

enum { DEVICE, PINNED, HOST, KINDS };

/* A buffer of one kind, and a plain array that holds, or can be given, its contents. */
typedef struct {
    weir_buffer *buffer;
    uint32_t *values;
    int kind;
} memory;

static memory memory_new(int kind, size_t count, uint32_t first, uint32_t step) {
    memory made = {.values = malloc(count * sizeof(uint32_t)), .kind = kind};
    for (size_t i = 0; i < count; i++) made.values[i] = first + (uint32_t)i * step;
    made.buffer = kind == HOST     ? weir_host(WEIR_U32, made.values, count)
                  : kind == PINNED ? weir_buffer_new_pinned(ctx, WEIR_U32, count, &err)
                                   : weir_buffer_new(ctx, WEIR_U32, count, &err);
    if (kind != HOST) ASSERT_OK(weir_buffer_write(made.buffer, made.values, count * sizeof(uint32_t), &err));
    return made;
}

static const uint32_t *memory_read(memory from) {
    if (from.kind != HOST)
        ASSERT_OK(weir_buffer_read(from.buffer, from.values, weir_buffer_bytes(from.buffer), &err));
    return from.values;
}

static void memory_free(memory unused) {
    weir_unref(unused.buffer);
    free(unused.values);
}

START_TEST(a_copy_moves_its_range_alone) {
    const size_t counts[] = {1, 3, 1000, 20000, MIB / 4, MIB / 4 + 1, 3 * MIB / 4 + 5};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        size_t count = counts[i];
        memory to = memory_new(_i / KINDS, count + 2, 0, 0), from = memory_new(_i % KINDS, count + 3, 10, 1);
        WEIR_AUTO weir_buffer *target = view(to.buffer, 1, count), *source = view(from.buffer, 3, count);
        ASSERT_RUNS(weir_op_copy(target, source));
        const uint32_t *result = memory_read(to);
        ASSERT_HOST_IOTA(result + 1, count, 13);
        ck_assert_uint_eq(result[0] | result[count + 1], 0);
        memory_free(to);
        memory_free(from);
    }
}
END_TEST

START_TEST(a_2d_copy_leaves_the_gaps_alone) {
    /* The last two take several chunks of staging: many rows in each, and several to a row. */
    const struct {
        size_t width, rows, to_pitch, from_pitch;
    } shapes[] = {{3, 4, 5, 7},
                  {4, 3, 4, 4},
                  {5, 1, 9, 5},
                  {1, 6, 1, 2},
                  {1001, 700, 1003, 1010},
                  {300001, 3, 300002, 300007}};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        size_t width = shapes[i].width, rows = shapes[i].rows, to_pitch = shapes[i].to_pitch,
               from_pitch = shapes[i].from_pitch;
        /* The source ends with its last row, short of a whole pitch. */
        memory to = memory_new(_i / KINDS, rows * to_pitch, 0, 0),
               from = memory_new(_i % KINDS, (rows - 1) * from_pitch + width, 1, 1);
        ASSERT_RUNS(weir_op_copy_2d(to.buffer, to_pitch, from.buffer, from_pitch, width, rows));
        const uint32_t *result = memory_read(to);
        for (size_t row = 0; row < rows; row++) {
            ASSERT_HOST_IOTA(result + row * to_pitch, width, (uint32_t)(1 + row * from_pitch));
            ASSERT_HOST_ALL(result + row * to_pitch + width, to_pitch - width, 0);
        }
        memory_free(to);
        memory_free(from);
    }
}
END_TEST

START_TEST(a_2d_copy_of_nothing_does_nothing) {
    WEIR_AUTO weir_buffer *to = new_u32(8, 1), *from = new_u32(8, 2);
    ASSERT_RUNS(WEIR_ALL(weir_op_copy_2d(to, 4, from, 4, 0, 2), weir_op_copy_2d(to, 4, from, 4, 4, 0)));
    ASSERT_ALL(to, 1);
}
END_TEST

START_TEST(a_wrong_copy_is_refused) {
    WEIR_AUTO weir_buffer *x = new_u32(8, 0), *y = new_u32(12, 0), *floats = weir_temp(WEIR_F32, 8);
    WEIR_AUTO weir_buffer *fixed = weir_host_const(WEIR_U32, (uint32_t[8]){0}, 8);
    ASSERT_REFUSED(weir_op_copy(x, y), WEIR_ERR_INVALID,
                   "the destination is u32[8], but the source is u32[12]");
    ASSERT_REFUSED(weir_op_copy(floats, x), WEIR_ERR_INVALID,
                   "the destination is f32[8], but the source is u32[8]");
    ASSERT_REFUSED(weir_op_copy(x, x), WEIR_ERR_INVALID, "overlap");
    ASSERT_REFUSED(weir_op_copy(fixed, x), WEIR_ERR_INVALID, "the destination is const");
    ASSERT_REFUSED(weir_op_copy_2d(x, 4, y, 4, 4, 3), WEIR_ERR_INVALID, "destination");
    ASSERT_REFUSED(weir_op_copy_2d(y, 4, x, 4, 4, 3), WEIR_ERR_INVALID, "source");
    ASSERT_REFUSED(weir_op_copy_2d(x, 2, y, 4, 3, 2), WEIR_ERR_INVALID, "pitch");
    ASSERT_REFUSED(weir_op_copy_2d(x, SIZE_MAX / 2 + 1, y, 1, 1, 3), WEIR_ERR_INVALID, "destination");
    ASSERT_REFUSED(weir_op_copy_2d(floats, 4, x, 4, 4, 2), WEIR_ERR_INVALID, "f32");
    ASSERT_REFUSED(weir_op_copy_2d(x, 4, x, 4, 4, 2), WEIR_ERR_INVALID, "overlap");
    WEIR_AUTO weir_buffer *wide = weir_temp(WEIR_U32, (1 << 29) + 1);
    ASSERT_REFUSED(weir_op_copy_2d(wide, 1 << 29, x, 1, 1, 2), WEIR_ERR_LIMIT,
                   "a pitch of 2147483648 bytes is past the device's limit");
}
END_TEST

START_TEST(copies_larger_than_the_staging_memory_share_it) {
    enum { COPIES = 3, COUNT = 9 * MIB / 4 + 3 };
    remake_runtime(WEIR_RUNTIME_OPTIONS(.staging_bytes = 3 * MIB));
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, COUNT);
    uint64_t pinned = counter(WEIR_RUNTIME_PINNED_RESERVED);
    memory data[COPIES];
    for (uint32_t i = 0; i < COPIES; i++) {
        data[i] = memory_new(HOST, COUNT, 1000 * i, 1);
        start(WEIR_ALL(weir_op_copy(temp, data[i].buffer), add(temp, 7), weir_op_copy(data[i].buffer, temp)),
              NULL);
    }
    drain();
    for (uint32_t i = 0; i < COPIES; i++) {
        ASSERT_HOST_IOTA(data[i].values, COUNT, 1000 * i + 7);
        memory_free(data[i]);
    }
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PINNED_RESERVED), pinned);
}
END_TEST

START_TEST(a_cancelled_large_copy_lets_go_of_its_host_memory) {
    enum { COUNT = 32 * MIB / 4 };
    WEIR_AUTO weir_buffer *x = new_u32(COUNT, 1), *small = new_u32(4, 0);
    uint32_t *host = calloc(COUNT, sizeof *host);
    outcome seen = {0};
    gate held = gate_new();
    WEIR_AUTO weir_future *future = submit(gated(held, _i ? download(host, x) : upload(x, host)), &seen);
    RUN_UNTIL(gate_entered(held));
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(seen.calls);
    free(host); /* large enough to be unmapped, so a later touch crashes */
    gate_free(held);
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_RUNS(upload(small, (const uint32_t[]){1, 2, 3, 4}));
    ASSERT_IOTA(small, 1);
}
END_TEST

void add_copy_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "copy");
    tcase_add_loop_test(tests, a_copy_moves_its_range_alone, 0, KINDS * KINDS);
    tcase_add_loop_test(tests, a_2d_copy_leaves_the_gaps_alone, 0, KINDS * KINDS);
    tcase_add_test(tests, a_2d_copy_of_nothing_does_nothing);
    tcase_add_test(tests, a_wrong_copy_is_refused);
    tcase_add_test(tests, copies_larger_than_the_staging_memory_share_it);
    tcase_add_loop_test(tests, a_cancelled_large_copy_lets_go_of_its_host_memory, 0, 2);
}
