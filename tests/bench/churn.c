/* The cache_churn row: a million requests over 10,000 structures, far more than the graph cache holds. */
#include "ticker.h"

#include <stdlib.h>

enum { CLIENTS = 32, BUSY_STRUCTURES = 32, REQUESTS_OF_EACH = 1000, STRAY_EVERY = 10 };

struct client {
    struct churn *row;
    float in[WARP], out[WARP], added;
};

typedef struct churn {
    struct session *session;
    struct client clients[CLIENTS];
    struct ticker ticker;
    bool is_uniform;
    size_t started, left, pending;
    uint64_t random;
} churn;

/* Either any structure; or mostly one of a few that change slowly, so that each is built, used and evicted in
 * turn.
 */
static size_t next_structure(churn *row) {
    size_t random = next_random(&row->random);
    if (row->is_uniform || row->started % STRAY_EVERY == 0) return random % STRUCTURES;
    return (row->started / REQUESTS_OF_EACH + random % BUSY_STRUCTURES) % STRUCTURES;
}

static weir_callback on_reply;

static void start_request(struct client *client) {
    churn *row = client->row;
    row->left--;
    row->started++;
    row->pending++;
    for (size_t i = 0; i < WARP; i++) client->in[i] = (float)(row->started % MIB);
    WEIR_AUTO weir_buffer *in = weir_host_const(WEIR_F32, client->in, WARP);
    WEIR_AUTO weir_buffer *out = weir_host(WEIR_F32, client->out, WARP), *x = weir_temp(WEIR_F32, WARP);
    weir_device_op *kernels = build_structure(row->session, next_structure(row), x, &client->added);
    submit(row->session, WEIR_ALL(weir_op_copy(x, in), kernels, weir_op_copy(out, x)), on_reply, client);
}

static void on_reply(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    require_ok(error);
    struct client *client = data;
    churn *row = client->row;
    require_all_equal(client->out, WARP, client->in[0] + client->added);
    row->pending--;
    if (row->left) start_request(client);
    if (!row->pending) ticker_stop(&row->ticker);
}

/* Returns the microseconds for each. */
static double serve(churn *row, size_t requests) {
    double start = now_us();
    row->left = requests;
    ticker_start(&row->ticker, &row->session->loop);
    for (size_t i = 0; i < CLIENTS; i++) {
        row->clients[i].row = row;
        start_request(&row->clients[i]);
    }
    uv_run(&row->session->loop, UV_RUN_DEFAULT);
    return (now_us() - start) / (double)requests;
}

static double counted(const churn *row, weir_runtime_counter_id counter) {
    return (double)weir_runtime_counter(row->session->runtime, counter);
}

static double pool_bytes(const churn *row) {
    return counted(row, WEIR_RUNTIME_DEVICE_RESERVED) + counted(row, WEIR_RUNTIME_PINNED_RESERVED);
}

static double resident_bytes(void) {
    size_t bytes = 0;
    if (uv_resident_set_memory(&bytes)) die("cannot read the resident memory");
    return (double)bytes;
}

static void add_counters(struct result *result, const churn *row, const char *pattern) {
    add_detail(result, counted(row, WEIR_RUNTIME_AS_GRAPHS), "%s_as_graphs", pattern);
    add_detail(result, counted(row, WEIR_RUNTIME_GRAPH_BUILDS), "%s_builds", pattern);
    add_detail(result, counted(row, WEIR_RUNTIME_GRAPH_EVICTIONS), "%s_evictions", pattern);
}

static void serve_drifting(churn *row, struct result *result) {
    size_t fifth = sized(200000, 400);
    serve(row, fifth); /* by then the cache is full */
    double resident = resident_bytes(), pools = pool_bytes(row);
    add_detail(result, serve(row, 4 * fifth), "drifting_us");
    add_counters(result, row, "drifting");
    add_detail(result, (resident_bytes() - resident) / KIB, "resident_growth_kib");
    add_detail(result, (pool_bytes(row) - pools) / KIB, "pool_growth_kib");
}

void row_cache_churn(struct session *shared, struct result *result) {
    struct session session;
    struct samples lateness_ms = {0};
    churn row = {.session = &session, .ticker.lateness_ms = &lateness_ms};
    size_t few = sized(50000, 200);
    session_open(&session, weir_ref(shared->context));
    serve_drifting(&row, result);
    session_close(&session);

    row.is_uniform = true;
    session_open(&session, weir_ref(shared->context));
    add_detail(result, serve(&row, few), "uniform_us");
    add_counters(result, &row, "uniform");
    session_close(&session);
    if (lateness_ms.count) result->weir.value = samples_quantile(&lateness_ms, 0.999);

    session_open_with(&session, weir_ref(shared->context), no_graph_cache);
    add_detail(result, serve(&row, few), "uniform_without_cache_us");
    session_close(&session);
    samples_free(&lateness_ms);
}
