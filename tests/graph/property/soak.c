/* weir-soak [COUNT]: keeps mixed submissions in flight until COUNT have ended, and checks every one. It fails
 * on a wrong result, a missing or second callback, or memory that grows after the warm-up. It runs on the
 * device that WEIR_DEVICE names, and on the CPU device by default. */
#include "arithmetic.h"
#include "model_kernels.h"
#include "random.h"

#include <weir/weir.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum {
    DEFAULT_COUNT = 10 * 1000 * 1000,
    CLIENTS = 64, /* submissions in flight */
    N = 4,        /* elements in each result */
    REPORTS = 10,
    WARM_UP_REPORTS = 2,
    RSS_SLACK = 8 << 20, /* for allocators to settle: about a byte for each submission of a full soak */
    SLOW_NS = 900 * 1000,
    PATIENCE_MS = 30 * 1000,
    GRAPH_SALT = 17,
};

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* A sanitizer's own memory keeps growing, and it finds leaks by itself. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || __has_feature(address_sanitizer) || \
    __has_feature(thread_sanitizer)
enum { RSS_IS_OURS = false };
#else
enum { RSS_IS_OURS = true };
#endif

typedef uint32_t values[N];

/* One submission at a time. The next starts when weir destroys this one's data. */
typedef struct {
    weir_buffer *pinned, *host_in, *host_out;
    values in, out, expected;
    uint32_t *result;
    values at_callback;
    uint32_t salt;
    weir_future *future;
    bool cancelled, timed;
    int calls, retired;
} client;

typedef struct {
    size_t rss, device, pinned;
} footprint;

static const weir_launch one_thread = {.grid = {1}, .block = {1}};
static const values weight_values = {2, 3, 5, 7};

static struct {
    weir_context *context;
    weir_module *module;
    weir_runtime *runtime;
    weir_graph *graph;
    weir_buffer *weights, *x, *y;
    client clients[CLIENTS];
    dice dice;
    uint64_t count, started, ended, ended_at_last_look, by_status[WEIR_PENDING];
    uint64_t began_ns;
    int reports;
    footprint warm;
} soak;

static _Noreturn void fail(const char *why) {
    fprintf(stderr, "weir-soak: after %" PRIu64 " submissions: %s\n", soak.ended, why);
    _Exit(EXIT_FAILURE);
}

static weir_device_op *derive(uint32_t delay_ns, uint32_t salt, weir_buffer *y, weir_buffer *x) {
    return model_kernels_derive(soak.module, one_thread, delay_ns, salt, N, x, N, y);
}

static weir_device_op *through_temps(uint32_t salt, weir_buffer *out, weir_buffer *in) {
    return WEIR_ALL(weir_op_copy(soak.x, in), derive(0, salt, soak.y, soak.x), weir_op_copy(out, soak.y));
}

static weir_device_op *one_kernel(client *self, uint32_t delay_ns) {
    self->result = weir_buffer_data(self->pinned);
    derive_values(self->salt, N, weight_values, N, self->expected);
    return derive(delay_ns, self->salt, self->pinned, soak.weights);
}

static weir_device_op *eager_with_copies(client *self) {
    derive_values(self->salt, N, self->in, N, self->expected);
    return through_temps(self->salt, self->host_out, self->host_in);
}

static weir_device_op *replay(client *self) {
    derive_values(GRAPH_SALT, N, self->in, N, self->expected);
    return WEIR_BIND(weir_op_replay(soak.graph), weir_bind_host_const("in", self->in, sizeof self->in),
                     weir_bind_host("out", self->out, sizeof self->out));
}

static weir_status stir_on_host(void *data, void *const *memory, weir_error *error) {
    (void)error;
    const client *self = data;
    stir_values(self->salt, N, self->in, N, memory[0]);
    return WEIR_OK;
}

static weir_device_op *kernel_then_host(client *self) {
    weir_device_op *kernel = one_kernel(self, 0);
    stir_values(self->salt, N, self->in, N, self->expected);
    const weir_function_options *options =
        WEIR_FUNCTION_OPTIONS(.data = self, .uses = WEIR_USES(weir_updates(self->pinned)));
    if (chance(&soak.dice, 20)) return WEIR_ALL(kernel, weir_op_host_on_pool(stir_on_host, options));
    return WEIR_ALL(kernel, weir_op_host(stir_on_host, options));
}

/* Mostly what takes one driver call, so that a GPU gets through millions in a minute or two. */
static weir_device_op *next_op(client *self) {
    self->salt = roll(&soak.dice);
    for (int i = 0; i < N; i++) self->in[i] = roll(&soak.dice);
    self->result = self->out;
    self->timed = chance(&soak.dice, 3);
    if (!below(&soak.dice, 20000)) {
        self->timed = true;
        weir_device_op *slow = one_kernel(self, SLOW_NS); /* thrice, it outlasts its timeout */
        weir_device_op *twice = WEIR_ALL(weir_ref(slow), weir_ref(slow));
        return WEIR_ALL(twice, slow);
    }
    uint32_t choice = below(&soak.dice, 100);
    if (choice < 50) return replay(self);
    if (choice < 92) return one_kernel(self, 0);
    return choice < 96 ? eager_with_copies(self) : kernel_then_host(self);
}

static footprint measure(void) {
    footprint now = {.device = weir_context_reserved(soak.context, WEIR_MEMORY_DEVICE),
                     .pinned = weir_context_reserved(soak.context, WEIR_MEMORY_PINNED)};
    if (uv_resident_set_memory(&now.rss)) fail("cannot measure the resident memory");
    return now;
}

static void report(void) {
    footprint now = measure();
    printf("%10" PRIu64 " in %5.1f s, %" PRIu64 " cancelled, %" PRIu64
           " timed out; KiB: %zu resident, %zu device, %zu pinned\n",
           soak.ended, (double)(uv_hrtime() - soak.began_ns) / 1e9, soak.by_status[WEIR_ERR_CANCELLED],
           soak.by_status[WEIR_ERR_TIMEOUT], now.rss >> 10, now.device >> 10, now.pinned >> 10);
    fflush(stdout);
    if (++soak.reports <= WARM_UP_REPORTS) soak.warm = now;
    if (now.device > soak.warm.device) fail("the device pool grew after the warm-up");
    if (now.pinned > soak.warm.pinned) fail("the pinned pool grew after the warm-up");
    if (RSS_IS_OURS && now.rss > soak.warm.rss + RSS_SLACK) fail("the process grew after the warm-up");
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    client *self = data;
    weir_status status = error ? error->status : WEIR_OK;
    if (future != self->future || self->calls++) fail("a submission called back twice");
    bool foreseen = self->cancelled ? status == WEIR_ERR_CANCELLED
                                    : status == WEIR_OK || (self->timed && status == WEIR_ERR_TIMEOUT);
    if (!foreseen) fail(error ? error->message : "a cancelled submission succeeded");
    if (!error && memcmp(self->result, self->expected, sizeof self->expected) != 0) fail("a result is wrong");
    memcpy(self->at_callback, self->out, sizeof self->out);
    soak.by_status[status]++;
}

static void on_retired(void *data) {
    client *self = data;
    if (self->calls != 1 || self->retired++) fail("a submission retired twice, or before its callback");
    if (memcmp(self->at_callback, self->out, sizeof self->out) != 0)
        fail("host memory changed after the callback");
}

static void start(client *self);

static void on_destroyed(void *data) {
    client *self = data;
    if (!self->future) return; /* refused, which start() reports */
    if (self->retired != 1) fail("a submission ended without its callbacks");
    weir_unref(self->future);
    self->future = NULL;
    if (++soak.ended * REPORTS / soak.count > (uint64_t)soak.reports) report();
    start(self);
}

static void start(client *self) {
    if (soak.started == soak.count) return;
    soak.started++;
    self->calls = self->retired = 0;
    self->cancelled = false;
    weir_device_op *op = next_op(self);
    weir_priority priority = chance(&soak.dice, 10) ? WEIR_PRIORITY_HIGH : WEIR_PRIORITY_NORMAL;
    weir_error error = {0};
    self->future = weir_submit(soak.runtime, op,
                               WEIR_SUBMIT_OPTIONS(.on_done = on_done, .on_retired = on_retired, .data = self,
                                                   .destroy_data = on_destroyed,
                                                   .timeout_ms = self->timed ? 1 : 0, .priority = priority),
                               &error);
    if (!self->future) fail(error.message);
    if (chance(&soak.dice, 2)) {
        client *victim = chance(&soak.dice, 30) ? self : &soak.clients[below(&soak.dice, CLIENTS)];
        victim->cancelled |= weir_future_cancel(victim->future);
    }
}

static void set_up(uv_loop_t *loop) {
    weir_error error = {0};
    soak.context = weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "cpu"), &error);
    soak.module = model_kernels_load(soak.context, &error);
    soak.runtime = weir_runtime_new(loop, soak.context, NULL, &error);
    soak.weights = weir_buffer_from_host(soak.context, WEIR_U32, weight_values, N, &error);
    weir_buffer_seal(soak.weights, &error);
    soak.x = weir_temp(WEIR_U32, N);
    soak.y = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N), *out = weir_slot("out", WEIR_U32, N);
    soak.graph = weir_graph_freeze(soak.runtime, through_temps(GRAPH_SALT, out, in), NULL, &error);
    for (client *self = soak.clients; self < soak.clients + CLIENTS; self++) {
        self->pinned = weir_buffer_new_pinned(soak.context, WEIR_U32, N, &error);
        self->host_in = weir_host_const(WEIR_U32, self->in, N);
        self->host_out = weir_host(WEIR_U32, self->out, N);
    }
    if (error.status) fail(error.message);
}

static void tear_down(void) {
    for (client *self = soak.clients; self < soak.clients + CLIENTS; self++) {
        weir_unref(self->pinned);
        weir_unref(self->host_in);
        weir_unref(self->host_out);
    }
    weir_unref(soak.graph);
    weir_unref(soak.x);
    weir_unref(soak.y);
    weir_unref(soak.weights);
    weir_unref(soak.runtime);
    weir_unref(soak.module);
    weir_unref(soak.context);
}

static void look_for_progress(uv_timer_t *timer) {
    (void)timer;
    if (soak.ended == soak.ended_at_last_look) fail("nothing calls back any more");
    soak.ended_at_last_look = soak.ended;
}

int main(int argc, char **argv) {
    char *rest = "";
    soak.count = argc > 1 ? strtoull(argv[1], &rest, 10) : DEFAULT_COUNT;
    if (argc > 2 || *rest || !soak.count || soak.count > UINT64_MAX / REPORTS) {
        fputs("usage: weir-soak [COUNT]\n", stderr);
        return 2;
    }
    uv_loop_t *loop = uv_default_loop();
    set_up(loop);
    printf("%" PRIu64 " submissions on %s\n", soak.count, weir_context_name(soak.context));

    uv_timer_t watchdog;
    uv_timer_init(loop, &watchdog);
    uv_timer_start(&watchdog, look_for_progress, PATIENCE_MS, PATIENCE_MS);
    uv_unref((uv_handle_t *)&watchdog);

    soak.began_ns = uv_hrtime();
    for (int i = 0; i < CLIENTS; i++) start(&soak.clients[i]);
    uv_run(loop, UV_RUN_DEFAULT);
    if (soak.ended != soak.count) fail("the loop ended with callbacks missing");
    if (weir_runtime_counter(soak.runtime, WEIR_RUNTIME_COMPLETED) != soak.by_status[WEIR_OK] ||
        weir_runtime_counter(soak.runtime, WEIR_RUNTIME_FAILED) != soak.count - soak.by_status[WEIR_OK])
        fail("the runtime's counters disagree with the callbacks");

    tear_down();
    uv_close((uv_handle_t *)&watchdog, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    if (uv_loop_close(loop)) fail("the runtime left a handle on the loop");
    puts("every result was right, and memory stayed flat");
    return EXIT_SUCCESS;
}
