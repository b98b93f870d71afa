/* The loop_lag row: how late a 1 ms timer gets while a long kernel runs and the program does all that would
 * stall on a bare driver. */
#include "ticker.h"

#include <stdlib.h>
#include <string.h>

enum { GROUPS_PER_TICK = 4, OPS_PER_GROUP = 4, TICKS_PER_MODULE = 64, MODULES = 8 };
enum { LOOP_REPLAYS = 8, LOOP_TURNS = 3, RUNS_OF_STRUCTURE = 40 };

struct load {
    struct session *session;
    struct ticker ticker;
    size_t turns, groups_left, late_launches, pending;
    bool spinning;

    weir_buffer *behind, *beside; /* counters: one that the long kernel holds, and one that is free */
    weir_future *to_cancel;
    size_t cancels_unreported;
    weir_module *modules[MODULES];
    weir_buffer *big, *upload, *download;
    weir_buffer *churned;
    float churned_sum;
    weir_graph *looping;
    float looped[LOOP_REPLAYS];
};

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    struct load *load = data;
    load->pending--;
    if (error && error->status == WEIR_ERR_CANCELLED)
        load->cancels_unreported--;
    else
        require_ok(error);
}

static void on_spun(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    require_ok(error);
    ((struct load *)data)->spinning = false;
}

static void start(struct load *load, weir_device_op *op) {
    load->pending++;
    submit(load->session, op, on_done, load);
}

static weir_device_op *count_in(weir_module *module, weir_buffer *counter) {
    return bench_kernels_increment(module, one_thread, 1, counter);
}

/* Starts an op that has to wait for the long kernel, and cancels the one before it. */
static void replace_abandoned_op(struct load *load) {
    load->cancels_unreported += weir_future_cancel(load->to_cancel);
    weir_unref(load->to_cancel);

    weir_error error = {0};
    WEIR_AUTO weir_buffer *copy = weir_buffer_new(load->session->context, WEIR_F32, 1, &error);
    load->pending++;
    load->to_cancel = weir_submit(load->session->runtime, weir_op_copy(copy, load->behind),
                                  WEIR_SUBMIT_OPTIONS(.on_done = on_done, .data = load), &error);
    require_ok(&error);
}

/* Four ops. The first kind piles up behind the long kernel, far past the depth of a driver's queue. */
static void start_group(struct load *load) {
    weir_module *module = load->session->module;
    start(load, count_in(module, load->behind));
    start(load, count_in(module, load->beside));
    replace_abandoned_op(load);

    weir_error error = {0};
    WEIR_AUTO weir_buffer *released_in_flight =
        weir_buffer_new(load->session->context, WEIR_F32, KIB, &error);
    require_ok(&error);
    start(load, weir_op_fill(released_in_flight, weir_arg_f32(1)));
}

/* Each structure repeats for long enough to be built, and to evict another once the graph cache is full. */
static void start_churn(struct load *load) {
    static size_t runs;
    float added;
    start(load,
          build_structure(load->session, runs++ / RUNS_OF_STRUCTURE % STRUCTURES, load->churned, &added));
    load->churned_sum += added;
}

static void start_big_copies(struct load *load) {
    start(load, weir_op_copy(load->big, load->upload));
    start(load, weir_op_copy(load->download, load->big));
    weir_unref(load->big);
    load->big = NULL;
}

static void use_and_release_module(struct load *load, size_t index) {
    start(load, bench_kernels_look(load->modules[index], one_thread, load->beside));
    weir_unref(load->modules[index]);
    load->modules[index] = NULL;
}

/* It has one instance at first, and counts to LOOP_TURNS in its slot. */
static weir_graph *freeze_loop(struct session *session) {
    WEIR_AUTO weir_buffer *turns = weir_temp(WEIR_U32, 1), *sum = weir_temp(WEIR_F32, 1);
    WEIR_AUTO weir_buffer *out = weir_slot("out", WEIR_F32, 1);
    weir_device_op *op =
        WEIR_ALL(weir_op_fill(turns, weir_arg_u32(LOOP_TURNS)), weir_op_fill(sum, weir_arg_f32(0)),
                 weir_op_repeat(turns, count_in(session->module, sum)), weir_op_copy(out, sum));
    return freeze(session, op, 0);
}

/* The replays need more instances. Building or destroying one can hold back the device's other work until the
 * long kernel ends, so this comes last: the rest of the load must reach the driver. */
static void replay_and_release_loop(struct load *load) {
    for (size_t i = 0; i < LOOP_REPLAYS; i++)
        start(load, WEIR_BIND(weir_op_replay(load->looping),
                              weir_bind_host("out", &load->looped[i], sizeof(float))));
    weir_unref(load->looping);
    load->looping = NULL;
}

static void on_tick(void *data) {
    struct load *load = data;
    size_t turn = load->turns++;
    for (size_t i = 0; i < GROUPS_PER_TICK && load->groups_left; i++, load->groups_left--) {
        start_group(load);
        start_churn(load);
    }
    if (load->big) start_big_copies(load);
    if (turn % TICKS_PER_MODULE == 0 && turn / TICKS_PER_MODULE < MODULES)
        use_and_release_module(load, turn / TICKS_PER_MODULE);
    if (!load->groups_left && load->looping) replay_and_release_loop(load);
    if (load->groups_left) return;
    if (load->spinning) {
        /* A launch is what such a build would block. */
        start(load, count_in(load->session->module, load->beside));
        load->late_launches++;
    } else if (!load->pending) {
        ticker_stop(&load->ticker);
    }
}

static void run_load(struct session *session, weir_buffer *upload, weir_buffer *download,
                     struct samples *lateness_ms) {
    weir_error error = {0};
    size_t groups = sized(10000, 200) / OPS_PER_GROUP;
    struct load load = {.session = session,
                        .ticker = {.lateness_ms = lateness_ms, .on_tick = on_tick, .data = &load},
                        .groups_left = groups,
                        .spinning = true,
                        .behind = new_zeros(session, 1),
                        .beside = new_zeros(session, 1),
                        .churned = new_zeros(session, WARP),
                        .big = weir_buffer_new(session->context, WEIR_U32, weir_buffer_count(upload), &error),
                        .upload = upload,
                        .download = download,
                        .looping = freeze_loop(session)};
    /* Loading a module is set-up: it waits for the device. */
    for (size_t i = 0; i < MODULES; i++) load.modules[i] = bench_kernels_load(session->context, &error);
    require_ok(&error);

    ticker_start(&load.ticker, &session->loop);
    submit(session, bench_kernels_spin(session->module, one_thread, sized(1000, 30) * TICK_NS, load.behind),
           on_spun, &load);
    uv_run(&session->loop, UV_RUN_DEFAULT);

    if (load.cancels_unreported) die("wrong result: cancels and their callbacks do not match");
    require_buffer_holds(load.behind, (float)groups + 1);
    require_buffer_holds(load.beside, (float)(groups + load.late_launches));
    require_buffer_holds(load.churned, load.churned_sum);
    require_all_equal(load.looped, LOOP_REPLAYS, LOOP_TURNS);
    for (size_t i = 0; i < MODULES; i++) weir_unref(load.modules[i]);
    weir_unref(load.to_cancel);
    weir_unref(load.behind);
    weir_unref(load.beside);
    weir_unref(load.churned);
}

void row_loop_lag(struct session *session, struct result *result) {
    size_t bytes = sized(256, 2) * MIB, count = bytes / sizeof(uint32_t);
    uint32_t *sent = allocate(bytes), *received = allocate(bytes);
    WEIR_AUTO weir_buffer *upload = weir_host_const(WEIR_U32, sent, count);
    WEIR_AUTO weir_buffer *download = weir_host(WEIR_U32, received, count);

    struct samples lateness_ms = {0};
    for (size_t run = 0; run <= sized(3, 1); run++) {
        for (size_t i = 0; i < count; i++) sent[i] = (uint32_t)(i + run);
        run_load(session, upload, download, &lateness_ms);
        if (memcmp(sent, received, bytes) != 0) die("wrong result: the copies changed the data");
        if (run > 0) continue;
        add_detail(result, samples_quantile(&lateness_ms, 1), "warm_up_max_ms");
        lateness_ms.count = 0;
    }
    result->weir.value = samples_quantile(&lateness_ms, 0.999);
    add_detail(result, samples_quantile(&lateness_ms, 0.5), "median_ms");
    add_detail(result, samples_quantile(&lateness_ms, 0.99), "p99_ms");
    add_detail(result, samples_quantile(&lateness_ms, 1), "max_ms");
    add_detail(result, (double)lateness_ms.count, "ticks");
    add_detail(result, (double)weir_runtime_counter(session->runtime, WEIR_RUNTIME_GRAPH_BUILDS), "builds");
    add_detail(result, (double)weir_runtime_counter(session->runtime, WEIR_RUNTIME_GRAPH_EVICTIONS),
               "evictions");
    samples_free(&lateness_ms);
    free(sent);
    free(received);
}
