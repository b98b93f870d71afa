/* Rows that time one op frozen with different passes: passes, copy_limit and large_kernels. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

/* Weak, since a shared build of weir does not export it. */
extern size_t weir__max_bytes_by_kernel __attribute__((weak));

enum { ROUNDS = 5, LAYERS = 100, LARGE_CHAIN = 20, REQUEST_FLOATS = 1024, REQUEST_KERNELS = 3 };

/* An op that adds `gain` to every element: of `x` in place, or on the way from `in` to `out`. */
struct workload {
    struct session *session;
    weir_device_op *op;
    float gain;
    size_t trials, replays;
    weir_buffer *x;
    float *in, *out;
    size_t count; /* of `in` and `out` */
    bool binds;   /* whether those two are bound to slots of their names */
};

static double time_replay(struct workload *work, weir_graph *graph) {
    float input = (float)++work->replays;
    for (size_t i = 0; i < work->count; i++) work->in[i] = input;
    double start = now_us();
    weir_device_op *replay = weir_op_replay(graph);
    if (work->binds)
        replay = WEIR_BIND(replay, weir_bind_host_const("in", work->in, work->count * sizeof(float)),
                           weir_bind_host("out", work->out, work->count * sizeof(float)));
    double elapsed = run_op(work->session, replay) - start;
    require_all_equal(work->out, work->count, input + work->gain);
    return elapsed;
}

/* The op frozen without some passes, and what came of that. */
struct variant {
    const char *name;
    uint64_t skip_passes;
    weir_graph *graph;
    struct samples times;
    figure time;
    double edges, arena_bytes;
};

/* The variants take turns, after a round of warming up. It releases the workload's op and `x`. */
static void time_variants(struct workload *work, struct variant *variants, size_t count) {
    struct variant *end = variants + count;
    for (struct variant *each = variants; each < end; each++)
        each->graph = freeze(work->session, weir_ref(work->op), each->skip_passes);
    for (size_t round = 0; round <= sized(ROUNDS, 1); round++) {
        for (struct variant *each = variants; each < end; each++) {
            for (size_t i = 0; i < sized(work->trials / ROUNDS, 1); i++) {
                double time = time_replay(work, each->graph);
                if (round > 0) samples_add(&each->times, time);
            }
        }
    }
    for (struct variant *each = variants; each < end; each++) {
        each->time = summarize(&each->times);
        each->edges = (double)weir_graph_counter(each->graph, WEIR_GRAPH_EDGES);
        each->arena_bytes = (double)weir_graph_counter(each->graph, WEIR_GRAPH_ARENA_BYTES);
        weir_unref(each->graph);
    }
    if (work->x) require_buffer_holds(work->x, (float)work->replays * work->gain);
    weir_unref(work->op);
    weir_unref(work->x);
}

/* The first comparison of a row is its headline. */
static void headline(struct result *result, figure with, figure without) {
    if (result->has_baseline) return;
    result->weir = with;
    result->baseline = without;
    result->has_baseline = true;
}

static void time_each_pass(struct result *result, struct workload *work, const char *name) {
    struct variant variants[] = {
        {.name = "all_on"},
        {.name = "all_off", .skip_passes = WEIR_PASS_ALL},
        {.name = "no_pruning", .skip_passes = WEIR_PASS_PRUNE_EDGES},
        {.name = "no_sharing", .skip_passes = WEIR_PASS_SHARE_TEMPS},
        {.name = "no_copy_by_kernel", .skip_passes = WEIR_PASS_COPY_BY_KERNEL},
        {.name = "no_programmatic", .skip_passes = WEIR_PASS_PROGRAMMATIC},
        {.name = "no_signal", .skip_passes = WEIR_PASS_SIGNAL_IN_GRAPH},
    };
    size_t count = sizeof variants / sizeof *variants;
    time_variants(work, variants, count);
    headline(result, variants[0].time, variants[1].time);
    for (size_t i = 0; i < count; i++)
        add_detail(result, variants[i].time.value, "%s_%s_us", name, variants[i].name);
}

static void time_one_pass(struct result *result, struct workload *work, weir_pass pass, const char *name) {
    struct variant variants[] = {{.skip_passes = 0}, {.skip_passes = pass}};
    time_variants(work, variants, 2);
    headline(result, variants[0].time, variants[1].time);
    add_detail(result, variants[0].time.value, "%s_on_us", name);
    add_detail(result, variants[1].time.value, "%s_off_us", name);
    add_detail(result, variants[0].time.value / variants[1].time.value, "%s_ratio", name);
}

static weir_device_op *increment(struct session *session, weir_buffer *x, size_t count) {
    return bench_kernels_increment(session->module, weir_launch_1d(count), (uint32_t)count, x);
}

/* Consumes the op. */
static weir_device_op *times(size_t count, weir_device_op *op) {
    weir_device_op **copies = (weir_device_op **)allocate(count * sizeof *copies);
    for (size_t i = 0; i < count; i++) copies[i] = weir_ref(op);
    weir_device_op *all = weir_op_all(copies, count);
    free((void *)copies);
    weir_unref(op);
    return all;
}

/* Uploads, increments `kernels` times, and downloads. */
static weir_device_op *round_trip(struct session *session, weir_buffer *in, weir_buffer *out,
                                  size_t kernels) {
    size_t count = weir_buffer_count(in);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, count);
    return WEIR_ALL(weir_op_copy(x, in), times(kernels, increment(session, x, count)), weir_op_copy(out, x));
}

static void time_request(struct session *session, struct result *result) {
    float input[REQUEST_FLOATS], output[REQUEST_FLOATS];
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_F32, REQUEST_FLOATS);
    WEIR_AUTO weir_buffer *out = weir_slot("out", WEIR_F32, REQUEST_FLOATS);
    struct workload work = {.session = session,
                            .op = round_trip(session, in, out, REQUEST_KERNELS),
                            .gain = REQUEST_KERNELS,
                            .trials = 2000,
                            .in = input,
                            .out = output,
                            .count = REQUEST_FLOATS,
                            .binds = true};
    time_each_pass(result, &work, "request");
}

static void time_chain(struct session *session, struct result *result) {
    struct workload work = {.session = session, .gain = LAYERS, .trials = 300, .x = new_zeros(session, WARP)};
    work.op = times(LAYERS, bench_kernels_increment(session->module, one_warp, WARP, work.x));
    time_each_pass(result, &work, "chain");
}

/* Each layer is the mean of its input and that plus 1. The last one writes `x` again. */
static weir_device_op *residual_chain(struct session *session, weir_buffer *x) {
    uint32_t count = (uint32_t)weir_buffer_count(x);
    weir_launch launch = weir_launch_1d(count);
    weir_device_op *layers[LAYERS];
    weir_buffer *in = weir_ref(x);
    for (size_t i = 0; i < LAYERS; i++) {
        WEIR_AUTO weir_buffer *branch = weir_temp(WEIR_F32, count);
        weir_buffer *out = i + 1 < LAYERS ? weir_temp(WEIR_F32, count) : weir_ref(x);
        layers[i] = WEIR_ALL(bench_kernels_successor(session->module, launch, count, in, branch),
                             bench_kernels_mean(session->module, launch, count, in, branch, out));
        weir_unref(in);
        in = out;
    }
    weir_unref(in);
    return weir_op_all(layers, LAYERS);
}

static void time_residual(struct session *session, struct result *result) {
    struct workload work = {.session = session,
                            .gain = LAYERS / 2.0f,
                            .trials = 200,
                            .x = new_zeros(session, sized(MIB / sizeof(float), WARP))};
    work.op = residual_chain(session, work.x);
    struct variant variants[] = {{.name = "all_on"},
                                 {.name = "no_pruning", .skip_passes = WEIR_PASS_PRUNE_EDGES},
                                 {.name = "no_sharing", .skip_passes = WEIR_PASS_SHARE_TEMPS}};
    size_t count = sizeof variants / sizeof *variants;
    time_variants(&work, variants, count);
    for (const struct variant *each = variants; each < variants + count; each++) {
        add_detail(result, each->time.value, "residual_%s_us", each->name);
        add_detail(result, each->edges, "residual_%s_edges", each->name);
        add_detail(result, each->arena_bytes, "residual_%s_arena_bytes", each->name);
    }
}

void row_passes(struct session *session, struct result *result) {
    time_request(session, result);
    time_chain(session, result);
    time_residual(session, result);
}

/* The host writes the input and reads the output around each replay, so both are in its caches. */
static void time_pinned_copies(struct session *session, struct result *result, size_t kib) {
    size_t count = kib * KIB / sizeof(float);
    weir_error error = {0};
    WEIR_AUTO weir_buffer *in = weir_buffer_new_pinned(session->context, WEIR_F32, count, &error);
    WEIR_AUTO weir_buffer *out = weir_buffer_new_pinned(session->context, WEIR_F32, count, &error);
    require_ok(&error);
    struct workload work = {.session = session,
                            .op = round_trip(session, in, out, 1),
                            .gain = 1,
                            .trials = kib < KIB ? 300 : 100,
                            .in = weir_buffer_data(in),
                            .out = weir_buffer_data(out),
                            .count = count};
    char name[32];
    snprintf(name, sizeof name, "pinned_%zu_KiB", kib);
    time_one_pass(result, &work, WEIR_PASS_COPY_BY_KERNEL, name);
}

static void time_device_copy(struct session *session, struct result *result, size_t kib) {
    uint32_t count = (uint32_t)(kib * KIB / sizeof(float));
    weir_launch launch = weir_launch_1d(count);
    WEIR_AUTO weir_buffer *from = weir_temp(WEIR_F32, count), *to = weir_temp(WEIR_F32, count);
    struct workload work = {.session = session, .gain = 2, .trials = 500, .x = new_zeros(session, count)};
    work.op =
        WEIR_ALL(bench_kernels_successor(session->module, launch, count, work.x, from),
                 weir_op_copy(to, from), bench_kernels_successor(session->module, launch, count, to, work.x));
    char name[32];
    snprintf(name, sizeof name, "device_%zu_KiB", kib);
    time_one_pass(result, &work, WEIR_PASS_COPY_BY_KERNEL, name);
}

void row_copy_limit(struct session *session, struct result *result) {
    static const size_t sizes_in_kib[] = {4, 16, 64, 128, 256, 512, 1024, 4096};
    size_t count = sized(sizeof sizes_in_kib / sizeof *sizes_in_kib, 2);
    size_t *limit = &weir__max_bytes_by_kernel, usual = limit ? *limit : 0;
    if (!limit && !small_run) die("copy_limit needs weir built as a static library");
    if (limit) *limit = SIZE_MAX;
    for (size_t i = 0; i < count; i++) time_pinned_copies(session, result, sizes_in_kib[i]);
    for (size_t i = 0; i < count; i++) time_device_copy(session, result, sizes_in_kib[i]);
    if (limit) *limit = usual;
}

typedef weir_device_op *large_kernel(struct session *session, weir_buffer *x, size_t count);

static weir_device_op *grind(struct session *session, weir_buffer *x, size_t count) {
    return bench_kernels_grind(session->module, weir_launch_1d(count), (uint32_t)count,
                               (uint32_t)sized(2000, 64), x);
}

/* One chain or two, each on `count` elements of its own. */
static void time_large_chains(struct session *session, struct result *result, const char *name,
                              large_kernel *kernel, size_t count, size_t chains) {
    struct workload work = {.session = session,
                            .gain = LARGE_CHAIN,
                            .trials = 30,
                            .x = new_zeros(session, chains * count),
                            .op = weir_op_empty()};
    for (size_t i = 0; i < chains; i++) {
        WEIR_AUTO weir_buffer *part = weir_buffer_view(work.x, i * count, count, NULL);
        weir_device_op *chain = times(LARGE_CHAIN, kernel(session, part, count));
        work.op = WEIR_ALL(work.op, chain);
    }
    time_one_pass(result, &work, WEIR_PASS_PROGRAMMATIC, name);
}

void row_large_kernels(struct session *session, struct result *result) {
    size_t streamed = sized((size_t)64 * MIB / sizeof(float), KIB), threads = sized(MIB, KIB);
    time_large_chains(session, result, "memory_bound", increment, streamed, 1);
    time_large_chains(session, result, "compute_bound", grind, threads, 1);
    time_large_chains(session, result, "two_memory_bound", increment, streamed, 2);
    time_large_chains(session, result, "two_compute_bound", grind, threads, 2);
}
