/* Adds up a million numbers in two launches. With no atomics, every run gives the same bits. */
#include "reduce.h" /* generated from reduction_kernels.c */

#include <weir/core.h>

#include <stdio.h>

enum { N = 1000003, BLOCKS = 128, THREADS = 256 };

int main(void) {
    static float x[N];
    double expected = 0; /* quarters this small add up exactly, in any order */
    for (int i = 0; i < N; i++) {
        x[i] = (float)(i % 7) / 4;
        expected += x[i];
    }

    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_module *module = reduce_load(context, &error);
    WEIR_AUTO weir_stream *stream = weir_stream_new(context, &error);
    WEIR_AUTO weir_buffer *device_x = weir_buffer_from_host(context, WEIR_F32, x, N, &error);
    WEIR_AUTO weir_buffer *sums = weir_buffer_new(context, WEIR_F32, BLOCKS, &error);
    WEIR_AUTO weir_buffer *total = weir_buffer_new(context, WEIR_F32, 1, &error);

    weir_launch many_blocks = {.grid = {BLOCKS}, .block = {THREADS}};
    weir_launch one_block = {.grid = {1}, .block = {THREADS}};
    reduce_partial_sums_on(stream, module, many_blocks, N, device_x, sums, &error);
    reduce_partial_sums_on(stream, module, one_block, BLOCKS, sums, total, &error);
    weir_stream_sync(stream, &error);
    float sum = 0;
    weir_buffer_read(total, &sum, sizeof sum, &error);
    if (error.status) {
        fprintf(stderr, "reduction: %s\n", error.message);
        return 1;
    }

    printf("device: %s\n", weir_context_name(context));
    if (sum != expected) {
        fprintf(stderr, "reduction: the sum is %.2f, not %.2f\n", sum, expected);
        return 1;
    }
    printf("the sum of %d numbers is right: %.2f\n", N, sum);
    return 0;
}
