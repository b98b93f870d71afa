/* Passes plain data between threads in each way that weir orders, for ThreadSanitizer to judge. The argument
 * names one case. Each is free of races, apart from the case "race". */
#include "block.h"
#include "vector.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>
#include <weir/testing.h>
#include <weir/weir.h>

enum { N = 256, LARGE = 40000, ROUNDS = 20, THREADS = 3 };

static weir_context *context;
static weir_module *module;
static weir_runtime *runtime;

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char *claim) {
    if (holds) return;
    fprintf(stderr, "failed: %s\n", claim);
    abort();
}

static weir_device_op *twice(weir_buffer *x) {
    uint32_t count = (uint32_t)weir_buffer_count(x);
    return vector_twice(module, weir_launch_1d(count), count, x);
}

/* out = 2 * in, through a temp. */
static weir_device_op *doubling(weir_buffer *out, weir_buffer *in) {
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, weir_buffer_count(in));
    return WEIR_ALL(weir_op_copy(x, in), twice(x), weir_op_copy(out, x));
}

static weir_device_op *double_in_place(float *values, size_t count) {
    WEIR_AUTO weir_buffer *host = weir_host(WEIR_F32, values, count);
    return doubling(host, host);
}

static weir_device_op *double_slots(size_t count) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_F32, count), *out = weir_slot("out", WEIR_F32, count);
    return doubling(out, in);
}

static void set_all(float *values, size_t count, float value) {
    for (size_t i = 0; i < count; i++) values[i] = value;
}

static bool all_are(const float *values, size_t count, float value) {
    for (size_t i = 0; i < count; i++)
        if (values[i] != value) return false;
    return true;
}

static void run(weir_device_op *op) {
    weir_error error = {0};
    require(weir_sync(runtime, op, &error) == WEIR_OK, error.message);
}

static void run_loop(void) {
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void on_threads(void *(*function)(void *), void *const *arguments, void (*meanwhile)(void)) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) REQUIRE(pthread_create(&threads[i], NULL, function, arguments[i]) == 0);
    meanwhile();
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

/* A request that its callback checks, and that is freed afterwards. */
typedef struct {
    float values[N];
} request;

static request *new_request(void) {
    request *made = malloc(sizeof *made);
    REQUIRE(made != NULL);
    set_all(made->values, N, 1);
    return made;
}

static void check_request(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    REQUIRE(!error && all_are(((request *)data)->values, N, 2));
}

#define CHECKING(request) \
    WEIR_SUBMIT_OPTIONS(.on_done = check_request, .data = (request), .destroy_data = free)

/* Copies of more than 128 KiB go through weir's threads. */
static void copies(void) {
    static float values[LARGE];
    static const size_t counts[] = {N, LARGE};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        size_t count = counts[i];
        set_all(values, count, 1);
        run(double_in_place(values, count));
        REQUIRE(all_are(values, count, 2));
    }
}

static void pinned(void) {
    WEIR_AUTO weir_buffer *x = weir_buffer_new_pinned(context, WEIR_F32, N, NULL);
    set_all(weir_buffer_data(x), N, 1);
    run(twice(x));
    REQUIRE(all_are(weir_buffer_data(x), N, 2));
}

static void barriers(void) {
    WEIR_AUTO weir_module *block_module = block_load(context, NULL);
    WEIR_AUTO weir_buffer *x = weir_buffer_new_pinned(context, WEIR_F32, N, NULL);
    float *values = weir_buffer_data(x);
    for (size_t i = 0; i < N; i++) values[i] = (float)i;
    run(block_reverse(block_module, (weir_launch){.grid = {1}, .block = {N}}, x));
    for (size_t i = 0; i < N; i++) REQUIRE(values[i] == (float)(N - 1 - i));
}

static void callbacks(void) {
    for (int i = 0; i < 4; i++) {
        request *sent = new_request();
        weir_unref(weir_submit(runtime, double_in_place(sent->values, N), CHECKING(sent), NULL));
    }
    run_loop();
}

static void *send_requests(void *sender) {
    for (int i = 0; i < 4; i++) {
        request *sent = new_request();
        REQUIRE(weir_sender_submit(sender, double_in_place(sent->values, N), CHECKING(sent), NULL) ==
                WEIR_OK);
    }
    weir_handle_unref(sender);
    return NULL;
}

static void senders(void) {
    weir_sender *sender = weir_sender_new(runtime, NULL);
    on_threads(send_requests, (void *[THREADS]){sender, weir_ref(sender), weir_ref(sender)}, run_loop);
}

typedef struct {
    weir_promise *promise;
    request *input;
} promised_input;

static void *produce(void *data) {
    const promised_input *promised = data;
    set_all(promised->input->values, N, 1);
    weir_promise_resolve(promised->promise, NULL);
    weir_unref(promised->promise);
    return NULL;
}

static void promises(void) {
    promised_input inputs[THREADS];
    for (promised_input *each = inputs; each < inputs + THREADS; each++) {
        *each = (promised_input){weir_promise_new(NULL), new_request()};
        weir_device_op *op =
            WEIR_THEN(weir_op_wait_promise(each->promise), double_in_place(each->input->values, N));
        weir_unref(weir_submit(runtime, op, CHECKING(each->input), NULL));
    }
    on_threads(produce, (void *[THREADS]){&inputs[0], &inputs[1], &inputs[2]}, run_loop);
}

/* A graph signals its end from its last copy, from a kernel of its own, or not at all. */
static void replays(void) {
    static const uint64_t skipped[] = {0, WEIR_PASS_COPY_BY_KERNEL, WEIR_PASS_ALL};
    for (size_t i = 0; i < sizeof skipped / sizeof *skipped; i++) {
        WEIR_AUTO weir_buffer *x = weir_buffer_new_pinned(context, WEIR_F32, N, NULL);
        WEIR_AUTO weir_graph *graph = weir_graph_freeze(runtime, WEIR_THEN(twice(x), double_slots(N)),
                                                        WEIR_GRAPH_OPTIONS(.skip_passes = skipped[i]), NULL);
        float in[N], out[N];
        set_all(in, N, 1);
        set_all(weir_buffer_data(x), N, 1);
        run(WEIR_BIND(weir_op_replay(graph), weir_bind_host("in", in, sizeof in),
                      weir_bind_host("out", out, sizeof out)));
        REQUIRE(all_are(out, N, 2) && all_are(weir_buffer_data(x), N, 2));
    }
}

static weir_status add_one(void *data, void *const *memory, weir_error *error) {
    (void)data, (void)error;
    for (size_t i = 0; i < N; i++) ((float *)memory[0])[i] += 1;
    return WEIR_OK;
}

static void host_ops(void) {
    WEIR_AUTO weir_buffer *x = weir_buffer_new_pinned(context, WEIR_F32, N, NULL);
    const weir_function_options *options = WEIR_FUNCTION_OPTIONS(.uses = WEIR_USES(weir_updates(x)));
    set_all(weir_buffer_data(x), N, 1);
    run(WEIR_ALL(twice(x), weir_op_host(add_one, options), twice(x), weir_op_host_on_pool(add_one, options),
                 twice(x)));
    REQUIRE(all_are(weir_buffer_data(x), N, 14));
}

static weir_device_op *build_batch(void *data, size_t rows) {
    (void)data;
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_F32, rows * N),
                          *out = weir_slot("out", WEIR_F32, rows * N);
    return WEIR_ALL(weir_op_copy(out, in), twice(out));
}

static void batches(void) {
    const weir_batch_slot in = {"in", sizeof(request)}, out = {"out", sizeof(request)};
    WEIR_AUTO weir_batcher *batcher =
        weir_batcher_new(runtime,
                         WEIR_BATCHER_OPTIONS(.build = build_batch, .inputs = &in, .input_count = 1,
                                              .outputs = &out, .output_count = 1, .max_rows = 2),
                         NULL);
    static float ones[N];
    set_all(ones, N, 1);
    for (int i = 0; i < 7; i++) {
        request *sent = new_request();
        weir_future *future = weir_batcher_submit(batcher, 1, (const void *[]){ones},
                                                  (void *[]){sent->values}, CHECKING(sent), NULL);
        REQUIRE(future != NULL);
        weir_unref(future);
    }
    run_loop();
}

/* The event is only queried, so the stream learns from its own mark that the buffer is free. */
static void streams(void) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(context, NULL);
    for (int i = 0; i < 4; i++) {
        weir_buffer *x = weir_buffer_new_pinned(context, WEIR_F32, N, NULL);
        set_all(weir_buffer_data(x), N, 1);
        REQUIRE(vector_twice_on(stream, module, weir_launch_1d(N), N, x, NULL) == WEIR_OK);
        weir_unref(weir_stream_record(stream, NULL));
        weir_unref(x);
    }
    REQUIRE(weir_stream_sync(stream, NULL) == WEIR_OK);
}

typedef struct {
    weir_buffer *buffer;
    weir_device_op *op;
    const request *data;
} shared_handles;

/* Whichever thread is last gives the buffer's memory back to the pool, and frees the op's data. */
static void *read_and_release(void *data) {
    const shared_handles *shared = data;
    REQUIRE(all_are(weir_buffer_data(shared->buffer), N, 1) && all_are(shared->data->values, N, 1));
    weir_unref(shared->op);
    weir_unref(shared->buffer);
    return NULL;
}

static void reuse_pinned_memory(void) {
    WEIR_AUTO weir_buffer *x = weir_buffer_new_pinned(context, WEIR_F32, N, NULL);
    set_all(weir_buffer_data(x), N, 0);
}

static void releases(void) {
    request *data = new_request();
    shared_handles shared = {weir_buffer_new_pinned(context, WEIR_F32, N, NULL),
                             weir_op_host(add_one, WEIR_FUNCTION_OPTIONS(.data = data, .destroy_data = free)),
                             data};
    set_all(weir_buffer_data(shared.buffer), N, 1);
    for (int i = 1; i < THREADS; i++) {
        weir_ref(shared.buffer);
        weir_ref(shared.op);
    }
    on_threads(read_and_release, (void *[THREADS]){&shared, &shared, &shared}, reuse_pinned_memory);
}

/* The release function frees what a kernel has written, on a thread of weir's. */
static void lent_memory(void) {
    request *memory = new_request();
    weir_buffer *x = weir_buffer_register(context, WEIR_F32, memory->values, N, free, memory, NULL);
    weir_unref(weir_submit(runtime, twice(x), NULL, NULL));
    weir_unref(x);
    run_loop();
}

/* The program writes to a buffer before it has heard that the kernel has ended. */
static void race(void) {
    WEIR_AUTO weir_buffer *x = weir_buffer_new_pinned(context, WEIR_F32, N, NULL);
    weir_unref(weir_submit(runtime, twice(x), NULL, NULL));
    uv_sleep(5);
    set_all(weir_buffer_data(x), N, 1);
    run_loop();
}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    {"copies", copies},   {"pinned", pinned},     {"barriers", barriers}, {"callbacks", callbacks},
    {"senders", senders}, {"promises", promises}, {"replays", replays},   {"host_ops", host_ops},
    {"batches", batches}, {"streams", streams},   {"releases", releases}, {"lent_memory", lent_memory},
    {"race", race}};

int main(int count, char **arguments) {
    size_t chosen = 0, case_count = sizeof cases / sizeof *cases;
    while (count == 2 && chosen < case_count && strcmp(cases[chosen].name, arguments[1]) != 0) chosen++;
    require(count == 2 && chosen < case_count, "the argument names a case");

    weir_error error = {0};
    weir_testing_reset();
    context = weir_context_new(WEIR_CONTEXT_OPTIONS(.device = "cpu"), &error);
    module = vector_load(context, &error);
    /* A runtime that polls learns of the end of work with no lock that the sanitizer could see. */
    runtime = weir_runtime_new(uv_default_loop(), context, WEIR_RUNTIME_OPTIONS(.poll_us = WEIR_POLL_ALWAYS),
                               &error);
    require(!error.status, error.message);
    for (int round = 0; round < ROUNDS; round++) cases[chosen].run();
    weir_unref(runtime);
    weir_unref(module);
    weir_unref(context);
    run_loop();
    REQUIRE(weir_testing_live_handles() == 0);
    return 0;
}
