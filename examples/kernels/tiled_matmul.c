/* Multiplies two matrices through tiles in shared memory. No size need be a multiple of the tile. */
#include "tiled.h" /* generated from tiled_matmul_kernels.c */

#include <weir/core.h>

#include <stdio.h>

enum { M = 70, N = 90, K = 50, TILE = 16 };

static float a[M * K], b[K * N], c[M * N];

static int check(void) {
    for (int i = 0; i < M * N; i++) {
        float expected = 0;
        for (int j = 0; j < K; j++) expected += a[i / N * K + j] * b[j * N + i % N];
        if (c[i] == expected) continue;
        fprintf(stderr, "tiled_matmul: row %d, column %d is %g, not %g\n", i / N, i % N, c[i], expected);
        return 1;
    }
    printf("the %d by %d product is right\n", M, N);
    return 0;
}

int main(void) {
    /* Small whole numbers, so the product is exact. */
    for (int i = 0; i < M * K; i++) a[i] = (float)(i % 13 - 6);
    for (int i = 0; i < K * N; i++) b[i] = (float)(i % 17 - 8);

    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_module *module = tiled_load(context, &error);
    WEIR_AUTO weir_stream *stream = weir_stream_new(context, &error);
    WEIR_AUTO weir_buffer *device_a = weir_buffer_from_host(context, WEIR_F32, a, M * K, &error);
    WEIR_AUTO weir_buffer *device_b = weir_buffer_from_host(context, WEIR_F32, b, K * N, &error);
    WEIR_AUTO weir_buffer *device_c = weir_buffer_new(context, WEIR_F32, M * N, &error);

    weir_launch launch = {.grid = {(N + TILE - 1) / TILE, (M + TILE - 1) / TILE}, .block = {TILE, TILE}};
    tiled_multiply_on(stream, module, launch, M, N, K, device_a, device_b, device_c, &error);
    weir_stream_sync(stream, &error);
    weir_buffer_read(device_c, c, sizeof c, &error);
    if (error.status) {
        fprintf(stderr, "tiled_matmul: %s\n", error.message);
        return 1;
    }
    printf("device: %s\n", weir_context_name(context));
    return check();
}
