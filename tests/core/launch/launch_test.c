/* A wrong launch is an error that names the parameter or the limit. */
#include "expect.h"

#include <pthread.h>

enum { N = 8 };

START_TEST(scalars_of_every_type_arrive) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_buffer *seen = weir_buffer_new_pinned(ctx, WEIR_F64, 11, &err);
    ASSERT_OK(test_kernels_echo_on(stream, mod, ONE_THREAD, true, 200, -100, 60000, -30000, 4000000000,
                                   -2000000000, 1ULL << 63, -(1LL << 40), 0.5F, 0.1, seen, &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    const double expected[] = {1, 200, -100, 60000, -30000, 4e9, -2e9, 0x1p63, -0x1p40, 0.5, 0.1};
    const double *values = weir_buffer_data(seen);
    for (size_t i = 0; i < 11; i++) ck_assert_double_eq(values[i], expected[i]);
}
END_TEST

START_TEST(a_wrong_argument_is_refused_by_name) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_kernel *kernel = weir_module_kernel(mod, "add", &err);
    WEIR_AUTO weir_context *other = open_context((weir_context_options){0});
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *small = view(x, 0, N - 1),
                          *floats = weir_buffer_view_as(x, WEIR_F32, &err);
    WEIR_AUTO weir_buffer *sealed = new_u32(N, 0), *foreign = weir_buffer_new(other, WEIR_U32, N, &err);
    ASSERT_OK(weir_buffer_seal(sealed, &err));
    weir_arg n = weir_arg_u64(N), one = weir_arg_u32(1), good = weir_arg_buffer(x);
    const struct {
        weir_arg args[4];
        size_t count;
        const char *message;
    } cases[] = {
        {{n, one}, 2, "add: parameter 'x' is missing"},
        {{n, one, good, one}, 4, "expected 3 arguments (u64 n, u32 amount, inout u32 x[n]), found 4"},
        {{n, weir_arg_f32(1), good}, 3, "'amount' expects u32, found f32"},
        {{n, good, good}, 3, "'amount' expects u32, found"},
        {{n, one, one}, 3, "'x' expects a buffer of u32, found u32"},
        {{n, one, weir_arg_buffer(NULL)}, 3, "'x' expects a buffer of u32, found NULL"},
        {{n, one, weir_arg_buffer(floats)}, 3, "'x' expects a buffer of u32, found one of f32"},
        {{n, one, weir_arg_buffer(small)}, 3, "'x' needs 8 elements, but the buffer has 7"},
        {{n, one, weir_arg_buffer(sealed)}, 3, "'x' is sealed, but would be written"},
        {{n, one, weir_arg_buffer(foreign)}, 3, "'x' belongs to another context"},
        {{weir_arg_u64(1ULL << 62), one, good}, 3, "'x' needs 4611686018427387904 elements"},
        {{weir_arg_u64(UINT64_MAX), one, good}, 3, "'x' has a count that is negative, overflows"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_STATUS(weir_stream_launch(stream, kernel, ONE_THREAD, cases[i].args, cases[i].count, &err),
                      WEIR_ERR_INVALID, cases[i].message);
    ASSERT_OK(weir_stream_launch(stream, kernel, ONE_THREAD, (weir_arg[]){n, one, good}, 3, &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_ALL(x, 1);

    WEIR_AUTO weir_stream *foreign_stream = weir_stream_new(other, &err);
    ASSERT_STATUS(test_kernels_trap_on(foreign_stream, mod, ONE_THREAD, &err), WEIR_ERR_INVALID,
                  "different contexts");
}
END_TEST

START_TEST(a_count_is_not_wrapped_to_its_parameters_width) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_buffer *x = weir_buffer_new(ctx, WEIR_F32, 65536, &err),
                          *y = weir_buffer_new(ctx, WEIR_F32, 65536, &err);
    ASSERT_STATUS(test_kernels_sum_rows_on(stream, mod, ONE_THREAD, 65536, 65536, x, y, &err),
                  WEIR_ERR_INVALID, "'x' needs 4294967296 elements");
}
END_TEST

START_TEST(a_shape_past_a_limit_is_refused) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    const struct {
        weir_launch launch;
        const char *message;
    } cases[] = {
        {{.grid = {1, 1, 65536}, .block = {1}}, "trap: grid z is 65536, past the device's limit of 65535"},
        {{.grid = {1}, .block = {1025}}, "block x is 1025, past the device's limit of 1024"},
        {{.grid = {1}, .block = {64, 32}}, "a block of 2048 threads is past the kernel's limit of 1024"},
        {{.grid = {1}, .block = {1}, .shared_bytes = MIB},
         "1048576 bytes of dynamic shared memory are past the kernel's limit"},
        {weir_launch_1d(SIZE_MAX), "limit of 2147483647"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_STATUS(test_kernels_trap_on(stream, mod, cases[i].launch, &err), WEIR_ERR_LIMIT,
                      cases[i].message);
    ASSERT_STATUS(test_kernels_trap_on(stream, mod, (weir_launch){.grid = {1}}, &err), WEIR_ERR_INVALID,
                  "block x is 0");
    ASSERT_OK(weir_stream_sync(stream, &err));
}
END_TEST

START_TEST(a_flat_launch_has_enough_threads_and_no_idle_block) {
    for (size_t threads = 1; threads < 100000; threads = threads * 3 / 2 + 1) {
        weir_launch launch = weir_launch_1d(threads);
        ck_assert_uint_le(launch.block[0], 256);
        ck_assert_uint_eq(launch.grid[0], (threads + launch.block[0] - 1) / launch.block[0]);
    }
}
END_TEST

typedef struct {
    weir_buffer *x;
    int large_turn;
    weir_error error;
} reverser;

enum { LARGE = 48 * 1024 / 4, SMALL = 16 };

/* Seven large reversals make one. The small ones come in pairs, which undo each other. */
static void *reverse_in_turns(void *data) {
    reverser *self = data;
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &self->error);
    for (int i = 0; i < 3 * 7; i++) {
        uint32_t count = i % 3 == self->large_turn ? LARGE : SMALL;
        weir_launch launch = {.grid = {1}, .block = {32}, .shared_bytes = count * 4};
        test_kernels_reverse_on(stream, mod, launch, count, self->x, &self->error);
    }
    weir_stream_sync(stream, &self->error);
    return NULL;
}

START_TEST(large_and_small_shared_memory_alternate_from_two_threads) {
    uint32_t *values = malloc(LARGE * sizeof *values);
    for (uint32_t i = 0; i < LARGE; i++) values[i] = LARGE - 1 - i;
    reverser reversers[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        reversers[i] =
            (reverser){.x = weir_buffer_from_host(ctx, WEIR_U32, values, LARGE, &err), .large_turn = 2 * i};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, reverse_in_turns, &reversers[i]), 0);
    }
    free(values);
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        ASSERT_ERROR(reversers[i].error, WEIR_OK, "");
        ASSERT_IOTA(reversers[i].x, 0);
        weir_unref(reversers[i].x);
    }
}
END_TEST

START_TEST(the_last_of_two_to_the_32_plus_one_elements_is_right) {
    if (!on_gpu() && skip("four billion threads take too long on the CPU device")) return;
    const size_t count = ((size_t)1 << 32) + 1;
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_buffer *x = weir_buffer_new(ctx, WEIR_U8, count, &err), *last = view(x, count - 1, 1);
    uint8_t value = 0;
    ASSERT_OK(weir_stream_fill(stream, x, weir_arg_u8(255), &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_OK(weir_buffer_read(last, &value, 1, &err));
    ck_assert_uint_eq(value, 255);
    ASSERT_OK(test_kernels_count_bytes_on(stream, mod, weir_launch_1d(count), count, x, &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_OK(weir_buffer_read(last, &value, 1, &err));
    ck_assert_uint_eq(value, (count - 1) % 251);
}
END_TEST

void add_launch_tests(Suite *suite) {
    TCase *tests = add_case(suite, "launch");
    tcase_add_test(tests, scalars_of_every_type_arrive);
    tcase_add_test(tests, a_wrong_argument_is_refused_by_name);
    tcase_add_test(tests, a_count_is_not_wrapped_to_its_parameters_width);
    tcase_add_test(tests, a_shape_past_a_limit_is_refused);
    tcase_add_test(tests, a_flat_launch_has_enough_threads_and_no_idle_block);
    tcase_add_test(tests, large_and_small_shared_memory_alternate_from_two_threads);
    tcase_add_test(tests, the_last_of_two_to_the_32_plus_one_elements_is_right);
}
