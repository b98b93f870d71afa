/* Rows that replay a frozen op against a captured graph: replay_chain, replay_request and replay_inflight. */
#include "request.h"

#include <stdlib.h>

enum { CHAIN_LENGTH = 100 };

/* Each trial's output is the next one's input, so a stale result shows. */
typedef struct {
    struct session *session;
    weir_buffer *x, *read_back;
    weir_graph *graph;
    cu_address bare_x;
    cu_exec bare_graph;
    float weir_total, bare_total;
} chain;

static double chain_with_weir(void *state) {
    chain *row = state;
    double start = now_us();
    double elapsed = run_op(row->session, weir_op_replay(row->graph)) - start;

    row->weir_total += CHAIN_LENGTH;
    run_op(row->session, weir_op_copy(row->read_back, row->x));
    require_all_equal(weir_buffer_data(row->read_back), WARP, row->weir_total);
    return elapsed;
}

static double chain_with_driver(void *state) {
    chain *row = state;
    double start = now_us();
    CU(GraphLaunch(row->bare_graph, bare_streams[0]));
    CU(StreamSynchronize(bare_streams[0]));
    double elapsed = now_us() - start;

    row->bare_total += CHAIN_LENGTH;
    bare_require_holds(row->bare_x, WARP, row->bare_total);
    return elapsed;
}

void row_replay_chain(struct session *session, struct result *result) {
    float read_back[WARP];
    chain row = {
        .session = session, .x = new_zeros(session, WARP), .read_back = weir_host(WEIR_F32, read_back, WARP)};
    weir_device_op *links[CHAIN_LENGTH];
    for (size_t i = 0; i < CHAIN_LENGTH; i++)
        links[i] = bench_kernels_increment(session->module, one_warp, WARP, row.x);
    row.graph = freeze(session, weir_op_all(links, CHAIN_LENGTH), 0);

    bare_enter();
    row.bare_x = bare_zeros(WARP);
    bare_begin_capture(bare_streams[0]);
    for (size_t i = 0; i < CHAIN_LENGTH; i++) bare_increment(bare_streams[0], WARP, row.bare_x);
    row.bare_graph = bare_end_capture(bare_streams[0]);
    bare_leave();

    compare(result, sized(1000, 3), chain_with_weir, chain_with_driver, &row);

    weir_unref(row.graph);
    weir_unref(row.read_back);
    weir_unref(row.x);
    bare_enter();
    CU(GraphExecDestroy(row.bare_graph));
    CU(MemFree(row.bare_x));
    bare_leave();
}

enum { CLIENTS = 64 };

struct client {
    struct server *server;
    struct payload *payload; /* plain memory */
};

struct server {
    struct session *session;
    weir_graph *graph;
    struct client clients[CLIENTS];
    struct lane lanes[BARE_STREAMS];
    size_t requests; /* so far, on both sides */
    size_t per_trial, left_to_start;
    double last_callback;
};

static weir_graph *freeze_request(struct session *session) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_F32, FLOATS), *out = weir_slot("out", WEIR_F32, FLOATS);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, FLOATS);
    weir_device_op *kernels[KERNELS];
    for (size_t i = 0; i < KERNELS; i++)
        kernels[i] = bench_kernels_increment(session->module, weir_launch_1d(CHANGED), CHANGED, x);
    return freeze(session, WEIR_ALL(weir_op_copy(x, in), weir_op_all(kernels, KERNELS), weir_op_copy(out, x)),
                  0);
}

void enqueue_request(const struct lane *lane) {
    CU(MemcpyAsync(lane->x, address_of(lane->payload->in), sizeof lane->payload->in, lane->stream));
    for (size_t i = 0; i < KERNELS; i++) bare_increment(lane->stream, CHANGED, lane->x);
    CU(MemcpyAsync(address_of(lane->payload->out), lane->x, sizeof lane->payload->out, lane->stream));
}

struct lane capture_request(cu_stream stream) {
    struct lane lane = {
        .stream = stream, .x = bare_zeros(FLOATS), .payload = bare_pinned(sizeof(struct payload))};
    bare_begin_capture(stream);
    enqueue_request(&lane);
    lane.graph = bare_end_capture(stream);
    return lane;
}

void free_lane(const struct lane *lane) {
    CU(GraphExecDestroy(lane->graph));
    CU(MemFree(lane->x));
    CU(MemFreeHost(lane->payload));
}

static void server_open(struct server *server, struct session *session) {
    server->session = session;
    server->graph = freeze_request(session);
    for (size_t i = 0; i < CLIENTS; i++)
        server->clients[i] = (struct client){server, allocate(sizeof(struct payload))};
    bare_enter();
    for (size_t i = 0; i < BARE_STREAMS; i++) server->lanes[i] = capture_request(bare_streams[i]);
    bare_leave();
}

static void server_close(struct server *server) {
    weir_unref(server->graph);
    for (size_t i = 0; i < CLIENTS; i++) free(server->clients[i].payload);
    bare_enter();
    for (size_t i = 0; i < BARE_STREAMS; i++) free_lane(&server->lanes[i]);
    bare_leave();
}

static weir_device_op *request_op(const struct server *server, struct payload *payload) {
    return WEIR_BIND(weir_op_replay(server->graph),
                     weir_bind_host_const("in", payload->in, sizeof payload->in),
                     weir_bind_host("out", payload->out, sizeof payload->out));
}

static double request_with_weir(void *state) {
    struct server *server = state;
    struct payload *payload = server->clients[server->requests % CLIENTS].payload;
    write_input(payload, server->requests++);
    double start = now_us();
    double elapsed = run_op(server->session, request_op(server, payload)) - start;
    check_output(payload);
    return elapsed;
}

double time_request(const struct lane *lane, size_t request) {
    write_input(lane->payload, request);
    double start = now_us();
    CU(GraphLaunch(lane->graph, lane->stream));
    CU(StreamSynchronize(lane->stream));
    double elapsed = now_us() - start;
    check_output(lane->payload);
    return elapsed;
}

static double request_with_driver(void *state) {
    struct server *server = state;
    return time_request(&server->lanes[0], server->requests++);
}

void row_replay_request(struct session *session, struct result *result) {
    struct server server = {0};
    server_open(&server, session);
    compare(result, sized(5000, 20), request_with_weir, request_with_driver, &server);
    server_close(&server);
}

static weir_callback on_reply;

static void start_request(struct client *client) {
    struct server *server = client->server;
    server->left_to_start--;
    write_input(client->payload, server->requests++);
    submit(server->session, request_op(server, client->payload), on_reply, client);
}

static void on_reply(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    require_ok(error);
    struct client *client = data;
    check_output(client->payload);
    if (client->server->left_to_start)
        start_request(client);
    else
        client->server->last_callback = now_us();
}

static double stream_with_weir(void *state) {
    struct server *server = state;
    server->left_to_start = server->per_trial;
    double start = now_us();
    for (size_t i = 0; i < CLIENTS; i++) start_request(&server->clients[i]);
    uv_run(&server->session->loop, UV_RUN_DEFAULT);
    return (server->last_callback - start) / (double)server->per_trial;
}

/* A lane's memory holds one request, so the lanes take turns and each is relaunched as soon as it is free. */
static double stream_with_driver(void *state) {
    struct server *server = state;
    double start = now_us();
    for (size_t i = 0; i < server->per_trial + BARE_STREAMS; i++) {
        const struct lane *lane = &server->lanes[i % BARE_STREAMS];
        if (i >= BARE_STREAMS) {
            CU(StreamSynchronize(lane->stream));
            check_output(lane->payload);
        }
        if (i < server->per_trial) {
            write_input(lane->payload, server->requests++);
            CU(GraphLaunch(lane->graph, lane->stream));
        }
    }
    return (now_us() - start) / (double)server->per_trial;
}

void row_replay_inflight(struct session *session, struct result *result) {
    struct server server = {.per_trial = sized(50, 2) * CLIENTS};
    server_open(&server, session);
    compare(result, sized(20, 2), stream_with_weir, stream_with_driver, &server);
    add_detail(result, (double)weir_graph_counter(server.graph, WEIR_GRAPH_INSTANCES), "instances");
    server_close(&server);
}
