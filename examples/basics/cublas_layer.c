/* A dense layer, y = relu(x w + bias), in which cuBLAS and a kernel of our own share one graph. */
#include "layer.h" /* generated from layer_kernels.c */

#include <weir/weir.h>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 32, INPUTS = 256, OUTPUTS = 128, WORKSPACE_BYTES = 32 << 20, EXIT_SKIPPED = 77 };
enum { X_COUNT = BATCH * INPUTS, W_COUNT = INPUTS * OUTPUTS, Y_COUNT = BATCH * OUTPUTS };

/* Row-major. They hold small whole numbers, so the sums are exact in any order. */
static float host_x[X_COUNT], host_w[W_COUNT], host_bias[OUTPUTS], host_y[Y_COUNT];

/* `addresses` follows the list of uses in describe(). */
static weir_status multiply(void *cublas, struct CUstream_st *stream, void *const *addresses,
                            weir_error *error) {
    const float *x = addresses[0], *w = addresses[1], one = 1, zero = 0;
    float *y = addresses[2];
    cublasStatus_t status = cublasSetStream(cublas, stream);
    /* Without a workspace, cuBLAS would allocate inside the capture. Setting the stream resets it. */
    if (!status) status = cublasSetWorkspace(cublas, addresses[3], WORKSPACE_BYTES);
    /* cuBLAS is column-major, so it sees each matrix transposed, and the factors change places. */
    if (!status)
        status = cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, OUTPUTS, BATCH, INPUTS, &one, w, OUTPUTS, x,
                             INPUTS, &zero, y, OUTPUTS);
    return status ? weir_fail(error, WEIR_ERR_USER, "cuBLAS: %s", cublasGetStatusString(status)) : WEIR_OK;
}

/* cuBLAS sees temps alone, so new memory for "in" and "out" never needs a new capture. */
static weir_device_op *describe(cublasHandle_t cublas, weir_module *module, weir_buffer *w,
                                weir_buffer *bias) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_F32, X_COUNT),
                          *out = weir_slot("out", WEIR_F32, Y_COUNT);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, X_COUNT), *y = weir_temp(WEIR_F32, Y_COUNT);
    WEIR_AUTO weir_buffer *workspace = weir_temp(WEIR_U8, WORKSPACE_BYTES);
    weir_device_op *product = weir_op_on_stream(
        multiply,
        WEIR_FUNCTION_OPTIONS(.data = cublas, .uses = WEIR_USES(weir_reads(x), weir_reads(w), weir_writes(y),
                                                                weir_scratch(workspace))));
    return WEIR_ALL(weir_op_copy(x, in), product,
                    layer_bias_relu(module, weir_launch_1d(Y_COUNT), BATCH, OUTPUTS, bias, y),
                    weir_op_copy(out, y));
}

static float expected(int row, int column) {
    float sum = host_bias[column];
    for (int k = 0; k < INPUTS; k++) sum += host_x[row * INPUTS + k] * host_w[k * OUTPUTS + column];
    return sum > 0 ? sum : 0;
}

/* Consumes the op, and runs it on a new input. */
static weir_status run_and_check(weir_runtime *runtime, weir_device_op *layer, int request,
                                 weir_error *error) {
    for (int i = 0; i < X_COUNT; i++) host_x[i] = (float)((i + request) % 11 - 5);
    weir_device_op *bound = WEIR_BIND(layer, weir_bind_host_const("in", host_x, sizeof host_x),
                                      weir_bind_host("out", host_y, sizeof host_y));
    if (weir_sync(runtime, bound, error)) return error->status;
    for (int i = 0; i < Y_COUNT; i++)
        if (host_y[i] != expected(i / OUTPUTS, i % OUTPUTS))
            return weir_fail(error, WEIR_ERR_USER, "output %d of request %d is wrong", i, request);
    return WEIR_OK;
}

static void run_layer(weir_context *context, cublasHandle_t cublas, weir_error *error) {
    for (int i = 0; i < W_COUNT; i++) host_w[i] = (float)(i % 7 - 3);
    for (int i = 0; i < OUTPUTS; i++) host_bias[i] = (float)(i % 5 - 2);
    WEIR_AUTO weir_buffer *w = weir_buffer_from_host(context, WEIR_F32, host_w, W_COUNT, error);
    WEIR_AUTO weir_buffer *bias = weir_buffer_from_host(context, WEIR_F32, host_bias, OUTPUTS, error);
    WEIR_AUTO weir_module *module = layer_load(context, error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(NULL, context, NULL, error);

    /* The eager run comes first, and lets cuBLAS load its kernels outside a capture. */
    if (run_and_check(runtime, describe(cublas, module, w, bias), 0, error)) return;
    puts("the eager run is right");

    WEIR_AUTO weir_graph *graph = weir_graph_freeze(runtime, describe(cublas, module, w, bias), NULL, error);
    for (int request = 1; request <= 3; request++)
        if (run_and_check(runtime, weir_op_replay(graph), request, error)) return;
    puts("three replays are right");
}

int main(void) {
    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    if (!context) {
        fprintf(stderr, "cublas_layer: %s\n", error.message);
        return 1;
    }
    if (weir_context_is_cpu(context)) {
        puts("skipped cublas_layer: cuBLAS needs a GPU, and this is the CPU device");
        return EXIT_SKIPPED;
    }
    printf("device: %s\n", weir_context_name(context));

    /* weir and CUDA's runtime both use the device's primary context, so they share its memory and streams. */
    int device = (int)strtol(weir_context_name(context) + strlen("cuda:"), NULL, 10);
    cublasHandle_t cublas;
    if (cudaSetDevice(device) || cublasCreate(&cublas)) {
        fputs("cublas_layer: cannot start cuBLAS\n", stderr);
        return 1;
    }
    run_layer(context, cublas, &error);
    cublasDestroy(cublas);
    if (error.status) fprintf(stderr, "cublas_layer: %s\n", error.message);
    return error.status ? 1 : 0;
}
