#include "bench.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const weir_launch one_thread = {.grid = {1}, .block = {1}};
const weir_launch one_warp = {.grid = {1}, .block = {WARP}};

const weir_runtime_options *const no_graph_cache =
    WEIR_RUNTIME_OPTIONS(.graph_cache_entries = WEIR_GRAPH_CACHE_OFF);

bool small_run;

size_t sized(size_t full, size_t small) {
    return small_run ? small : full;
}

void die(const char *format, ...) {
    fflush(stdout);
    fputs("weir-bench: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(EXIT_FAILURE); /* the driver's exit handlers would wait for work in flight */
}

void require_ok(const weir_error *error) {
    if (error && error->status) die("%s", error->message);
}

void require_all_equal(const float *values, size_t count, float expected) {
    for (size_t i = 0; i < count; i++)
        if (values[i] != expected) die("wrong result: element %zu is %g, not %g", i, values[i], expected);
}

void *allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory) die("out of memory");
    return memory;
}

uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

weir_context *open_context(size_t device_cap) {
    weir_error error = {0};
    weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto", .device_cap = device_cap), &error);
    require_ok(&error);
    return context;
}

void session_open(struct session *session, weir_context *context) {
    session_open_with(session, context, NULL);
}

void session_open_with(struct session *session, weir_context *context, const weir_runtime_options *options) {
    if (uv_loop_init(&session->loop)) die("cannot make an event loop");
    weir_error error = {0};
    session->context = context;
    session->module = bench_kernels_load(context, &error);
    session->runtime = weir_runtime_new(&session->loop, context, options, &error);
    require_ok(&error);
}

void session_close(struct session *session) {
    weir_unref(session->runtime);
    weir_unref(session->module);
    weir_unref(session->context);
    uv_run(&session->loop, UV_RUN_DEFAULT);
    if (uv_loop_close(&session->loop)) die("a handle was left on the loop");
}

weir_buffer *new_zeros(struct session *session, size_t count) {
    weir_error error = {0};
    float *zeros = allocate(count * sizeof *zeros);
    weir_buffer *buffer = weir_buffer_from_host(session->context, WEIR_F32, zeros, count, &error);
    free(zeros);
    require_ok(&error);
    return buffer;
}

void require_buffer_holds(weir_buffer *buffer, float expected) {
    weir_error error = {0};
    float *values = allocate(weir_buffer_bytes(buffer));
    weir_buffer_read(buffer, values, weir_buffer_bytes(buffer), &error);
    require_ok(&error);
    require_all_equal(values, weir_buffer_count(buffer), expected);
    free(values);
}

void submit(struct session *session, weir_device_op *op, weir_callback *on_done, void *data) {
    weir_error error = {0};
    weir_unref(
        weir_submit(session->runtime, op, WEIR_SUBMIT_OPTIONS(.on_done = on_done, .data = data), &error));
    require_ok(&error);
}

static void note_time(weir_future *future, const weir_error *error, void *time) {
    (void)future;
    *(double *)time = now_us();
    require_ok(error);
}

double run_op(struct session *session, weir_device_op *op) {
    double called_back = 0;
    submit(session, op, note_time, &called_back);
    uv_run(&session->loop, UV_RUN_DEFAULT);
    if (called_back == 0) die("the loop ended before the callback");
    return called_back;
}

weir_device_op *build_chain(struct session *session, weir_buffer *x, size_t length) {
    weir_device_op **links = (weir_device_op **)allocate(length * sizeof *links);
    for (size_t i = 0; i < length; i++) links[i] = bench_kernels_touch(session->module, one_warp, x);
    weir_device_op *chain = weir_op_all(links, length);
    free((void *)links);
    return chain;
}

weir_device_op *build_structure(struct session *session, size_t structure, weir_buffer *x, float *added) {
    enum { DIGITS = 4 };
    weir_device_op *kernels[DIGITS];
    *added = 0;
    for (size_t i = 0; i < DIGITS; i++, structure /= 10) {
        char name[] = {'a', 'd', 'd', '_', (char)('0' + structure % 10), '\0'};
        weir_arg argument = weir_arg_buffer(x);
        kernels[i] = weir_op_launch_named(session->module, name, one_warp, &argument, 1);
        *added += (float)(structure % 10);
    }
    return weir_op_all(kernels, DIGITS);
}

weir_graph *freeze(struct session *session, weir_device_op *op, uint64_t skip_passes) {
    weir_error error = {0};
    weir_graph *graph =
        weir_graph_freeze(session->runtime, op, WEIR_GRAPH_OPTIONS(.skip_passes = skip_passes), &error);
    require_ok(&error);
    return graph;
}
