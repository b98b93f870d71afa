/* Estimates pi from random points that the device draws. */
#include "pi.h" /* generated from monte_carlo_kernels.c */

#include <weir/core.h>

#include <math.h>
#include <stdio.h>

enum { SEED = 1, THREADS = 4096, DARTS_EACH = 256 };

int main(void) {
    uint32_t hits = 0;
    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_module *module = pi_load(context, &error);
    WEIR_AUTO weir_stream *stream = weir_stream_new(context, &error);
    WEIR_AUTO weir_buffer *counter = weir_buffer_from_host(context, WEIR_U32, &hits, 1, &error);

    pi_throw_darts_on(stream, module, weir_launch_1d(THREADS), SEED, DARTS_EACH, counter, &error);
    weir_stream_sync(stream, &error);
    weir_buffer_read(counter, &hits, sizeof hits, &error);
    if (error.status) {
        fprintf(stderr, "monte_carlo: %s\n", error.message);
        return 1;
    }

    /* A dart hits with probability pi/4, which also gives the estimate's standard error. */
    double darts = THREADS * DARTS_EACH, estimate = 4 * (hits / darts);
    double standard_error = sqrt(M_PI * (4 - M_PI) / darts);
    printf("device: %s\n", weir_context_name(context));
    printf("pi is about %.4f +/- %.4f, from %.0f darts\n", estimate, standard_error, darts);
    if (fabs(estimate - M_PI) < 4 * standard_error) return 0;
    fprintf(stderr, "monte_carlo: the estimate is more than four standard errors from pi\n");
    return 1;
}
