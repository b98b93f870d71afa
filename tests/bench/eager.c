/* Rows that launch kernels eagerly: roundtrip, chain, chain_fresh, inflight and fanout. */
#include "bare.h"
#include "bench.h"

enum { MAX_CHAIN = 1000 };

typedef struct {
    struct session *session;
    size_t length;
    weir_buffer *x;
    cu_address bare_x;
    uint64_t random;
    bool uses_other_kernel[MAX_CHAIN]; /* in a fresh chain */
} chain;

static double roundtrip_with_weir(void *state) {
    chain *row = state;
    double start = now_us();
    return run_op(row->session, bench_kernels_touch(row->session->module, one_warp, row->x)) - start;
}

static double chain_with_weir(void *state) {
    chain *row = state;
    double start = now_us();
    return run_op(row->session, build_chain(row->session, row->x, row->length)) - start;
}

static double chain_with_driver(void *state) {
    chain *row = state;
    double start = now_us();
    for (size_t i = 0; i < row->length; i++) bare_touch(bare_streams[0], row->bare_x);
    CU(StreamSynchronize(bare_streams[0]));
    return now_us() - start;
}

static void choose_kernels(chain *row) {
    for (size_t i = 0; i < row->length; i++) row->uses_other_kernel[i] = next_random(&row->random) >> 8 & 1;
}

static double fresh_chain_with_weir(void *state) {
    chain *row = state;
    weir_module *module = row->session->module;
    choose_kernels(row);
    double start = now_us();
    weir_device_op *links[MAX_CHAIN];
    for (size_t i = 0; i < row->length; i++)
        links[i] = row->uses_other_kernel[i] ? bench_kernels_touch_too(module, one_warp, row->x)
                                             : bench_kernels_touch(module, one_warp, row->x);
    return run_op(row->session, weir_op_all(links, row->length)) - start;
}

static double fresh_chain_with_driver(void *state) {
    chain *row = state;
    choose_kernels(row);
    double start = now_us();
    for (size_t i = 0; i < row->length; i++) {
        if (row->uses_other_kernel[i])
            bare_touch_too(bare_streams[0], row->bare_x);
        else
            bare_touch(bare_streams[0], row->bare_x);
    }
    CU(StreamSynchronize(bare_streams[0]));
    return now_us() - start;
}

static void compare_chains(struct session *session, struct result *result, size_t length, size_t trials,
                           trial *with_weir, trial *with_driver) {
    chain row = {.session = session, .length = length, .x = new_zeros(session, WARP)};
    bare_enter();
    row.bare_x = bare_zeros(WARP);
    bare_leave();

    compare(result, trials, with_weir, with_driver, &row);

    weir_unref(row.x);
    bare_enter();
    CU(MemFree(row.bare_x));
    bare_leave();
}

void row_roundtrip(struct session *session, struct result *result) {
    compare_chains(session, result, 1, sized(5000, 20), roundtrip_with_weir, chain_with_driver);
}

void row_chain(struct session *session, struct result *result) {
    compare_chains(session, result, sized(MAX_CHAIN, 50), sized(100, 3), chain_with_weir, chain_with_driver);
}

void row_chain_fresh(struct session *session, struct result *result) {
    uint64_t before = weir_runtime_counter(session->runtime, WEIR_RUNTIME_AS_GRAPHS);
    compare_chains(session, result, sized(MAX_CHAIN, 50), sized(300, 3), fresh_chain_with_weir,
                   fresh_chain_with_driver);
    if (weir_runtime_counter(session->runtime, WEIR_RUNTIME_AS_GRAPHS) != before)
        die("a fresh chain ran as a graph");
}

enum { IN_FLIGHT = 64, INFLIGHT_STREAMS = 4 };

/* Each client has a buffer of its own, and starts its next op when the last one has ended. */
struct client {
    struct inflight *row;
    weir_buffer *x;
    size_t ops_left;
    cu_address bare_x;
    cu_event done;
};

typedef struct inflight {
    struct session *session;
    size_t ops_per_client, weir_ops, bare_ops; /* the last two: of each client, over all trials */
    double last_callback;
    struct client clients[IN_FLIGHT];
} inflight;

static void start_next(weir_future *previous, const weir_error *error, void *data) {
    (void)previous;
    require_ok(error);
    struct client *client = data;
    struct session *session = client->row->session;
    if (client->ops_left--)
        submit(session, bench_kernels_increment(session->module, one_warp, WARP, client->x), start_next,
               client);
    else
        client->row->last_callback = now_us();
}

static double inflight_with_weir(void *state) {
    inflight *row = state;
    double start = now_us();
    for (size_t i = 0; i < IN_FLIGHT; i++) {
        row->clients[i].ops_left = row->ops_per_client;
        start_next(NULL, NULL, &row->clients[i]);
    }
    uv_run(&row->session->loop, UV_RUN_DEFAULT);

    row->weir_ops += row->ops_per_client;
    for (size_t i = 0; i < IN_FLIGHT; i++) require_buffer_holds(row->clients[i].x, (float)row->weir_ops);
    return (row->last_callback - start) / (double)(row->ops_per_client * IN_FLIGHT);
}

static void poll_event(cu_event event) {
    cu_result result;
    do result = cu->EventQuery(event);
    while (result == CU__ERROR_NOT_READY);
    bare_require(result, "EventQuery");
}

static double inflight_with_driver(void *state) {
    inflight *row = state;
    size_t ops = row->ops_per_client * IN_FLIGHT;
    double start = now_us();
    for (size_t i = 0; i < ops; i++) {
        struct client *client = &row->clients[i % IN_FLIGHT];
        cu_stream stream = bare_streams[i % INFLIGHT_STREAMS];
        if (i >= IN_FLIGHT) poll_event(client->done);
        bare_increment(stream, WARP, client->bare_x);
        CU(EventRecord(client->done, stream));
    }
    for (size_t i = 0; i < IN_FLIGHT; i++) poll_event(row->clients[i].done);
    double elapsed = now_us() - start;

    row->bare_ops += row->ops_per_client;
    for (size_t i = 0; i < IN_FLIGHT; i++)
        bare_require_holds(row->clients[i].bare_x, WARP, (float)row->bare_ops);
    return elapsed / (double)ops;
}

void row_inflight(struct session *session, struct result *result) {
    inflight row = {.session = session, .ops_per_client = sized(100, 3)};
    for (size_t i = 0; i < IN_FLIGHT; i++)
        row.clients[i] = (struct client){.row = &row, .x = new_zeros(session, WARP)};
    bare_enter();
    for (size_t i = 0; i < IN_FLIGHT; i++) {
        row.clients[i].bare_x = bare_zeros(WARP);
        CU(EventCreate(&row.clients[i].done, CU__EVENT_DISABLE_TIMING));
    }
    bare_leave();

    compare(result, sized(20, 2), inflight_with_weir, inflight_with_driver, &row);

    bare_enter();
    for (size_t i = 0; i < IN_FLIGHT; i++) {
        weir_unref(row.clients[i].x);
        CU(MemFree(row.clients[i].bare_x));
        CU(EventDestroy(row.clients[i].done));
    }
    bare_leave();
}

enum { BRANCHES = 8, BRANCH_NS = 200000 };

typedef struct {
    struct session *session;
    weir_buffer *launches[BRANCHES];
    cu_address bare_launches;
    size_t weir_trials, bare_trials;
} fanout;

static double fanout_with_weir(void *state) {
    fanout *row = state;
    row->weir_trials++;
    double start = now_us();
    weir_device_op *branches[BRANCHES];
    for (size_t i = 0; i < BRANCHES; i++)
        branches[i] = bench_kernels_spin(row->session->module, one_thread, BRANCH_NS, row->launches[i]);
    return run_op(row->session, weir_op_all(branches, BRANCHES)) - start;
}

static double one_branch_with_driver(void *state) {
    fanout *row = state;
    row->bare_trials++;
    double start = now_us();
    bare_spin(bare_streams[0], BRANCH_NS, row->bare_launches);
    CU(StreamSynchronize(bare_streams[0]));
    return now_us() - start;
}

void row_fanout(struct session *session, struct result *result) {
    fanout row = {.session = session};
    for (size_t i = 0; i < BRANCHES; i++) row.launches[i] = new_zeros(session, 1);
    bare_enter();
    row.bare_launches = bare_zeros(1);
    bare_leave();

    compare(result, sized(500, 3), fanout_with_weir, one_branch_with_driver, &row);

    for (size_t i = 0; i < BRANCHES; i++) {
        require_buffer_holds(row.launches[i], (float)row.weir_trials);
        weir_unref(row.launches[i]);
    }
    bare_enter();
    bare_require_holds(row.bare_launches, 1, (float)row.bare_trials);
    CU(MemFree(row.bare_launches));
    bare_leave();
}
