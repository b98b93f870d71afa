/* The steps of a program's whole use of weir, for pytorch_capture.py to call through ctypes from one thread.
 */
#include "workload_kernels.h"

#include <weir/testing.h>
#include <weir/weir.h>

#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* LARGE is staged by weir's threads. The wait is long enough for a runtime to sleep on an event. */
enum { SMALL = 1024, LARGE = 1 << 20, PAGE = 4096, REPLAYS = 6, TURNS = 3, WAIT_NS = 15000000 };

static const weir_launch one_thread = {.grid = {1}, .block = {1}};

static weir_error error;
static uv_loop_t loop;
static weir_context *context;
static weir_module *module;
static weir_runtime *runtime;

static weir_device_op *add(weir_buffer *x, uint32_t amount) {
    size_t count = weir_buffer_count(x);
    return workload_kernels_add(module, weir_launch_1d(count), count, amount, x);
}

static void expect(const uint32_t *values, size_t count, uint32_t expected) {
    for (size_t i = 0; i < count && !error.status; i++)
        if (values[i] != expected)
            weir_fail(&error, WEIR_ERR_USER, "element %zu is %u, expected %u", i, values[i], expected);
}

static void set_all(uint32_t *values, size_t count, uint32_t value) {
    for (size_t i = 0; i < count; i++) values[i] = value;
}

static void open_context(void) {
    context = weir_context_new(NULL, &error);
}

static void load_module(void) {
    module = workload_kernels_load(context, &error);
}

static void make_runtime(void) {
    if (uv_loop_init(&loop)) weir_fail(&error, WEIR_ERR_USER, "there is no loop");
    if (!error.status) runtime = weir_runtime_new(&loop, context, NULL, &error);
}

/* Takes a value through the buffer, on an explicit stream. Consumes the buffer. */
static void use_on_a_stream(weir_buffer *x) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(context, &error);
    uint32_t values[SMALL];
    set_all(values, SMALL, 4);
    weir_buffer_write(x, values, sizeof values, &error);
    WEIR_AUTO weir_event *start = weir_stream_record_timed(stream, &error);
    workload_kernels_add_on(stream, module, weir_launch_1d(SMALL), SMALL, 1, x, &error);
    WEIR_AUTO weir_event *end = weir_stream_record_timed(stream, &error);
    weir_stream_query(stream, &error);
    weir_event_sync(end, &error);
    weir_event_elapsed(start, end, &(double){0}, &error);
    weir_stream_sync(stream, &error);
    weir_buffer_read(x, values, sizeof values, &error);
    expect(values, SMALL, 5);
    weir_unref(x);
}

static void use_device_memory(void) {
    use_on_a_stream(weir_buffer_new(context, WEIR_U32, SMALL, &error));
}

static void use_managed_memory(void) {
    weir_buffer *x = weir_buffer_new_managed(context, WEIR_U32, SMALL, &error);
    weir_buffer_advise(x, WEIR_ADVICE_PREFER_DEVICE, &error);
    weir_sync(runtime, weir_op_prefetch(x, WEIR_TO_DEVICE), &error);
    use_on_a_stream(x);
}

static void use_registered_memory(void) {
    void *memory = aligned_alloc(PAGE, SMALL * sizeof(uint32_t));
    use_on_a_stream(weir_buffer_register(context, WEIR_U32, memory, SMALL, free, memory, &error));
    weir_testing_live_handles(); /* which waits for releases in the background */
}

static void use_growable_memory(void) {
    weir_buffer *empty = weir_buffer_new_growable(context, WEIR_U32, LARGE, &error);
    use_on_a_stream(weir_buffer_grow(empty, SMALL, &error));
    weir_unref(empty);
    weir_testing_live_handles();
}

static void run_eagerly(void) {
    static uint32_t values[LARGE];
    set_all(values, LARGE, 1);
    WEIR_AUTO weir_buffer *host = weir_host(WEIR_U32, values, LARGE), *x = weir_temp(WEIR_U32, LARGE);
    weir_sync(runtime, WEIR_ALL(weir_op_copy(x, host), add(x, 2), weir_op_copy(host, x)), &error);
    expect(values, LARGE, 3);
}

/* Nothing opens the gate, so it ends at its time limit. */
static void wait_for_a_slow_kernel(void) {
    enum { OPEN, ENTERED, TIMED_OUT, FLAGS };
    WEIR_AUTO weir_buffer *flags = weir_buffer_new_pinned(context, WEIR_U32, FLAGS, &error);
    if (!flags) return;
    uint32_t *flag = weir_buffer_data(flags);
    set_all(flag, FLAGS, 0);
    weir_sync(runtime, workload_kernels_gate(module, one_thread, flags, WAIT_NS), &error);
    expect(&flag[TIMED_OUT], 1, 1);
}

static weir_device_op *request(bool loops) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, SMALL), *out = weir_slot("out", WEIR_U32, SMALL);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, SMALL), *turns = weir_temp(WEIR_U32, 1);
    weir_device_op *work =
        loops ? WEIR_ALL(weir_op_fill(turns, weir_arg_u32(TURNS)), weir_op_repeat(turns, add(x, 1)))
              : add(x, TURNS);
    return WEIR_ALL(weir_op_copy(x, in), work, weir_op_copy(out, x));
}

/* Replays that queue up have more instances built on weir's threads, and the one to a buffer is patched. */
static void freeze_and_replay(bool loops) {
    static uint32_t in[SMALL], out[REPLAYS][SMALL];
    set_all(in, SMALL, 10);
    memset(out, 0, sizeof out);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(runtime, request(loops), NULL, &error);
    WEIR_AUTO weir_buffer *pinned = weir_buffer_new_pinned(context, WEIR_U32, SMALL, &error);
    if (error.status) return;
    weir_future *futures[REPLAYS];
    for (int i = 0; i < REPLAYS; i++) {
        weir_device_op *op = WEIR_BIND(weir_op_replay(graph), weir_bind_host_const("in", in, sizeof in),
                                       weir_bind_host("out", out[i], sizeof in));
        futures[i] = weir_submit(runtime, op, NULL, &error);
    }
    for (int i = 0; i < REPLAYS; i++) {
        if (futures[i]) weir_future_wait(futures[i], &error);
        weir_unref(futures[i]);
        expect(out[i], SMALL, 10 + TURNS);
    }
    weir_sync(runtime,
              WEIR_BIND(weir_op_replay(graph), weir_bind_host_const("in", in, sizeof in),
                        weir_bind_buffer("out", pinned)),
              &error);
    expect(weir_buffer_data(pinned), SMALL, 10 + TURNS);
}

static void replay_a_graph(void) {
    freeze_and_replay(false);
}

static void replay_a_loop(void) {
    freeze_and_replay(true);
}

static void trim(void) {
    weir_context_trim(context, &error);
}

static void close_runtime(void) {
    if (!runtime) return;
    weir_unref(runtime);
    runtime = NULL;
    uv_run(&loop, UV_RUN_DEFAULT);
    if (uv_loop_close(&loop)) weir_fail(&error, WEIR_ERR_USER, "the loop still has handles");
}

static void close_context(void) {
    weir_unref(module);
    weir_unref(context);
    module = NULL;
    context = NULL;
    size_t left = weir_testing_live_handles();
    if (left) weir_fail(&error, WEIR_ERR_USER, "%zu handles are left", left);
}

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {{"opening a context", open_context},
             {"loading a module", load_module},
             {"making a runtime", make_runtime},
             {"using device memory on a stream", use_device_memory},
             {"using managed memory", use_managed_memory},
             {"using registered memory", use_registered_memory},
             {"using growable memory", use_growable_memory},
             {"an eager run with a temp and host copies", run_eagerly},
             {"waiting for a slow kernel", wait_for_a_slow_kernel},
             {"freezing and replaying a graph", replay_a_graph},
             {"freezing and replaying a loop", replay_a_loop},
             {"trimming", trim},
             {"closing the runtime", close_runtime},
             {"closing the context", close_context}};

/* NULL past the last step. */
const char *workload_step_name(size_t index) {
    return index < sizeof steps / sizeof *steps ? steps[index].name : NULL;
}

/* Returns the step's first failure, or "". Run the steps in order, and as many times over as you like. */
const char *workload_run_step(size_t index) {
    if (index == 0) weir_testing_reset();
    error = (weir_error){0};
    steps[index].run();
    return error.message;
}
