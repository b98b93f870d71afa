/* A low-pass filter that is captured with CUDA's runtime API, from cuFFT and a kernel. weir imports that
 * graph, and a libuv loop replays it for one frame after another. */
#include "filter.h" /* generated from filter_kernels.c; only its PTX is used */

#include <weir/weir.h>

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { SAMPLES = 4096, BINS = SAMPLES / 2 + 1, KEPT_BINS = 100, FRAMES = 20, EXIT_SKIPPED = 77 };

/* What the graph's nodes need, and weir knows nothing of. */
struct filter {
    cudaLibrary_t library;
    cudaKernel_t low_pass;
    cufftHandle forward, inverse;
    cufftComplex *spectrum;
};

static void destroy_filter(void *data) {
    struct filter *filter = data;
    if (filter->inverse) cufftDestroy(filter->inverse);
    if (filter->forward) cufftDestroy(filter->forward);
    if (filter->library) cudaLibraryUnload(filter->library);
    cudaFree(filter->spectrum);
}

static bool set_up(struct filter *filter) {
    return !cudaLibraryLoadData(&filter->library, filter_image.ptx[0].text, NULL, NULL, 0, NULL, NULL, 0) &&
           !cudaLibraryGetKernel(&filter->low_pass, filter->library, "low_pass") &&
           !cudaMalloc((void **)&filter->spectrum, BINS * sizeof(cufftComplex)) &&
           !cufftPlan1d(&filter->forward, SAMPLES, CUFFT_R2C, 1) &&
           !cufftPlan1d(&filter->inverse, SAMPLES, CUFFT_C2R, 1);
}

static bool enqueue(struct filter *filter, cudaStream_t stream, float *in, float *out) {
    uint32_t bins = BINS, kept = KEPT_BINS;
    float scale = 1.0F / SAMPLES; /* cuFFT does not normalise */
    void *arguments[] = {&bins, &kept, &scale, (void *)&filter->spectrum};
    const dim3 block = {256, 1, 1}, grid = {(2 * BINS + 255) / 256, 1, 1};
    return !cufftSetStream(filter->forward, stream) && !cufftSetStream(filter->inverse, stream) &&
           !cufftExecR2C(filter->forward, in, filter->spectrum) &&
           !cudaLaunchKernel(filter->low_pass, grid, block, arguments, 0, stream) &&
           !cufftExecC2R(filter->inverse, filter->spectrum, out);
}

/* An ordinary capture, with nothing of weir in it. Returns NULL on failure. */
static cudaGraph_t capture(struct filter *filter, float *in, float *out) {
    cudaStream_t stream;
    if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)) return NULL;
    cudaGraph_t graph = NULL;
    if (!cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal)) {
        bool enqueued = enqueue(filter, stream, in, out);
        if (!cudaStreamEndCapture(stream, &graph) && !enqueued) {
            cudaGraphDestroy(graph);
            graph = NULL;
        }
    }
    cudaStreamDestroy(stream);
    return graph;
}

static weir_graph *import_filter(weir_runtime *runtime, weir_buffer *in, weir_buffer *out,
                                 weir_error *error) {
    static struct filter filter;
    cudaGraph_t captured =
        set_up(&filter) ? capture(&filter, weir_buffer_raw(in), weir_buffer_raw(out)) : NULL;
    if (!captured) {
        weir_fail(error, WEIR_ERR_USER, "cannot capture the filter; CUDA's last error is '%s'",
                  cudaGetErrorString(cudaGetLastError()));
        destroy_filter(&filter);
        return NULL;
    }
    /* Only the graph uses the spectrum and cuFFT's work areas, so they need no declaration. */
    weir_graph *graph =
        weir_graph_import(runtime, captured,
                          WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_reads(in), weir_writes(out)),
                                              .data = &filter, .destroy_data = destroy_filter),
                          error);
    cudaGraphDestroy(captured);
    return graph;
}

struct frame {
    int tone; /* in cycles per frame */
    float noisy[SAMPLES], filtered[SAMPLES];
    weir_error *error;
};

static float wave(int cycles, int sample) {
    return (float)sin(2 * M_PI * cycles * sample / SAMPLES);
}

static void on_filtered(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    struct frame *frame = data;
    if (error) {
        weir_fail(frame->error, error->status, "%s", error->message);
        return;
    }
    for (int i = 0; i < SAMPLES; i++)
        if (!(fabsf(frame->filtered[i] - wave(frame->tone, i)) < 1e-4F))
            weir_fail(frame->error, WEIR_ERR_USER, "sample %d of tone %d is wrong", i, frame->tone);
}

/* Every frame passes through the same two buffers. The declarations keep them in order. */
static void submit_frame(weir_runtime *runtime, weir_graph *graph, weir_buffer *in, weir_buffer *out,
                         struct frame *frame) {
    for (int i = 0; i < SAMPLES; i++) frame->noisy[i] = wave(frame->tone, i) + wave(1000 + frame->tone, i);
    WEIR_AUTO weir_buffer *noisy = weir_host_const(WEIR_F32, frame->noisy, SAMPLES);
    WEIR_AUTO weir_buffer *filtered = weir_host(WEIR_F32, frame->filtered, SAMPLES);
    weir_device_op *op =
        WEIR_ALL(weir_op_copy(in, noisy), weir_op_replay(graph), weir_op_copy(filtered, out));
    weir_unref(
        weir_submit(runtime, op, WEIR_SUBMIT_OPTIONS(.on_done = on_filtered, .data = frame), frame->error));
}

static void filter_frames(weir_context *context, weir_error *error) {
    static struct frame frames[FRAMES];
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(uv_default_loop(), context, NULL, error);
    WEIR_AUTO weir_buffer *in = weir_buffer_new(context, WEIR_F32, SAMPLES, error);
    WEIR_AUTO weir_buffer *out = weir_buffer_new(context, WEIR_F32, SAMPLES, error);
    if (error->status) return;
    WEIR_AUTO weir_graph *graph = import_filter(runtime, in, out, error);
    for (int i = 0; i < FRAMES && !error->status; i++) {
        frames[i].tone = i + 1;
        frames[i].error = error;
        submit_frame(runtime, graph, in, out, &frames[i]);
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    if (!error->status)
        printf("all %d frames are right\n", (int)weir_graph_counter(graph, WEIR_GRAPH_REPLAYS));
}

int main(void) {
    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    if (!context) {
        fprintf(stderr, "cufft_filter: %s\n", error.message);
        return 1;
    }
    if (weir_context_is_cpu(context)) {
        puts("skipped cufft_filter: cuFFT needs a GPU, and this is the CPU device");
        return EXIT_SKIPPED;
    }
    printf("device: %s\n", weir_context_name(context));

    /* weir and CUDA's runtime both use the device's primary context, so they share its memory and graphs. */
    int device = (int)strtol(weir_context_name(context) + strlen("cuda:"), NULL, 10);
    if (cudaSetDevice(device)) {
        fputs("cufft_filter: cannot start CUDA's runtime\n", stderr);
        return 1;
    }
    filter_frames(context, &error);
    weir_context_trim(context, &error); /* it waits for destroy_filter(), which must not race with the exit */
    if (error.status) fprintf(stderr, "cufft_filter: %s\n", error.message);
    return error.status ? 1 : 0;
}
