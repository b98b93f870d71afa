/* Adds two vectors on an explicit stream. It uses weir's core alone, with no event loop. */
#include "vector.h" /* generated from vecadd_kernels.c */

#include <weir/core.h>

#include <stdio.h>

enum { N = 100000 };

int main(void) {
    static float x[N], y[N], sum[N];
    for (int i = 0; i < N; i++) {
        x[i] = (float)i;
        y[i] = (float)(2 * i);
    }

    /* An error keeps its first failure, and a NULL handle is refused, so one check covers all these calls. */
    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_module *module = vector_load(context, &error);
    WEIR_AUTO weir_stream *stream = weir_stream_new(context, &error);
    WEIR_AUTO weir_buffer *device_x = weir_buffer_from_host(context, WEIR_F32, x, N, &error);
    WEIR_AUTO weir_buffer *device_y = weir_buffer_from_host(context, WEIR_F32, y, N, &error);
    WEIR_AUTO weir_buffer *device_sum = weir_buffer_new(context, WEIR_F32, N, &error);

    vector_add_on(stream, module, weir_launch_1d(N), N, device_x, device_y, device_sum, &error);
    weir_stream_sync(stream, &error);
    weir_buffer_read(device_sum, sum, sizeof sum, &error);
    if (error.status) {
        fprintf(stderr, "vecadd: %s\n", error.message);
        return 1;
    }

    printf("device: %s\n", weir_context_name(context));
    for (int i = 0; i < N; i++) {
        if (sum[i] == x[i] + y[i]) continue;
        fprintf(stderr, "vecadd: sum %d is %g, not %g\n", i, sum[i], x[i] + y[i]);
        return 1;
    }
    printf("all %d sums are right\n", N);
    return 0;
}
