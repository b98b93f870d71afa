/* Serves relu((input W0) W1) for four batches at once from a libuv loop: first eagerly, then as replays of
 * the same op, frozen into a graph. With --dot, it prints that graph for Graphviz instead. */
#include "mlp.h" /* generated from mlp_kernels.c */

#include <weir/weir.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { N = 64, MATRIX = N * N, BATCHES = 4, ROUNDS = 100 };

struct batch {
    float input[MATRIX], output[N];
    double expected[N];
};

static float w0[MATRIX], w1[N];
static struct batch batches[BATCHES];
static weir_error error; /* keeps the first failure */

static void make_data(void) {
    for (int i = 0; i < MATRIX; i++) w0[i] = (float)(i % 7 - 3) * 0.01f;
    for (int i = 0; i < N; i++) w1[i] = (float)(i % 5 - 2) * 0.01f;
    for (int b = 0; b < BATCHES; b++)
        for (int i = 0; i < MATRIX; i++) batches[b].input[i] = (float)((i + 37 * b) % 13) * 0.1f;
}

static void compute_on_host(struct batch *batch) {
    for (int row = 0; row < N; row++) {
        double sum = 0;
        for (int column = 0; column < N; column++)
            for (int k = 0; k < N; k++)
                sum += (double)batch->input[row * N + k] * w0[k * N + column] * w1[column];
        batch->expected[row] = sum > 0 ? sum : 0;
    }
}

/* Weights are uploaded once. Sealed, they are read-only, and any number of requests can share them. */
static weir_buffer *upload_weights(weir_context *context, const float *values, size_t count) {
    weir_buffer *weights = weir_buffer_from_host(context, WEIR_F32, values, count, &error);
    weir_buffer_seal(weights, &error);
    return weights;
}

/* Describes one request, and runs nothing. Each run gets its own temps, and binds the slots to its memory. */
static weir_device_op *describe_model(weir_context *context) {
    WEIR_AUTO weir_module *module = mlp_load(context, &error);
    WEIR_AUTO weir_buffer *first = upload_weights(context, w0, MATRIX);
    WEIR_AUTO weir_buffer *second = upload_weights(context, w1, N);
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_F32, MATRIX), *out = weir_slot("out", WEIR_F32, N);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, MATRIX), *hidden = weir_temp(WEIR_F32, MATRIX);
    WEIR_AUTO weir_buffer *y = weir_temp(WEIR_F32, N);
    return WEIR_ALL(weir_op_copy(x, in), mlp_matmul(module, weir_launch_1d(MATRIX), N, x, first, hidden),
                    mlp_matvec(module, weir_launch_1d(N), N, hidden, second, y),
                    mlp_relu(module, weir_launch_1d(N), N, y), weir_op_copy(out, y));
}

static void on_reply(weir_future *future, const weir_error *failure, void *data) {
    (void)future;
    const struct batch *batch = data;
    if (failure) weir_fail(&error, failure->status, "%s", failure->message);
    for (int i = 0; i < N; i++) {
        bool close_enough = fabs(batch->output[i] - batch->expected[i]) < 1e-6; /* false for NaN */
        if (!close_enough)
            weir_fail(&error, WEIR_ERR_USER, "batch %td: output %d is %g, not %g", batch - batches, i,
                      batch->output[i], batch->expected[i]);
    }
}

/* Submits every batch, and runs the loop until all have replied. */
static void serve_batches(weir_runtime *runtime, weir_device_op *model) {
    for (struct batch *batch = batches; batch < batches + BATCHES; batch++) {
        for (int i = 0; i < N; i++)
            batch->output[i] = NAN; /* so that an earlier reply cannot pass for this */
        weir_device_op *request =
            WEIR_BIND(weir_ref(model), weir_bind_host_const("in", batch->input, sizeof batch->input),
                      weir_bind_host("out", batch->output, sizeof batch->output));
        weir_unref(
            weir_submit(runtime, request, WEIR_SUBMIT_OPTIONS(.on_done = on_reply, .data = batch), &error));
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

/* Consumes the op, and returns the microseconds per request. */
static double time_requests(weir_runtime *runtime, weir_device_op *model) {
    for (int round = 0; round < ROUNDS / 5 && !error.status; round++)
        serve_batches(runtime, model); /* warm up */
    uint64_t start = uv_hrtime();
    for (int round = 0; round < ROUNDS && !error.status; round++) serve_batches(runtime, model);
    uint64_t nanoseconds = uv_hrtime() - start;
    weir_unref(model);
    return (double)nanoseconds / 1e3 / (ROUNDS * BATCHES);
}

static int report_failure(void) {
    fprintf(stderr, "async_mlp: %s\n", error.message);
    return 1;
}

/* Consumes the op, and returns main's result. */
static int print_drawing(weir_runtime *runtime, weir_device_op *model) {
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(runtime, model, NULL, &error);
    char *dot = weir_graph_dot(graph, &error);
    if (dot && (fputs(dot, stdout) < 0 || fflush(stdout)))
        weir_fail(&error, WEIR_ERR_USER, "the drawing could not be written");
    free(dot);
    return error.status ? report_failure() : 0;
}

int main(int argc, char **argv) {
    bool draw = argc == 2 && !strcmp(argv[1], "--dot");
    if (argc > 1 && !draw) {
        fputs("usage: async_mlp [--dot]\n", stderr);
        return 2;
    }
    make_data();
    for (int b = 0; b < BATCHES; b++) compute_on_host(&batches[b]);

    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(uv_default_loop(), context, NULL, &error);
    weir_device_op *model = describe_model(context);
    if (draw) return print_drawing(runtime, model);

    double eager = time_requests(runtime, weir_ref(model));
    WEIR_AUTO weir_graph *graph =
        weir_graph_freeze(runtime, model, WEIR_GRAPH_OPTIONS(.instances = BATCHES), &error);
    double replayed = time_requests(runtime, weir_op_replay(graph));
    if (error.status) return report_failure();

    printf("device: %s\n", weir_context_name(context));
    for (int b = 0; b < BATCHES; b++) {
        printf("batch %d:", b);
        for (int i = 0; i < 8; i++) printf(" %.5f", batches[b].output[i]);
        putchar('\n');
    }
    printf("eager:  %.1f us per request\nreplay: %.1f us per request\n", eager, replayed);
    return 0;
}
