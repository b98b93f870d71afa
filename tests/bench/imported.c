/* The row `imported`: the baseline graph of replay_request, replayed by weir against launched by hand. */
#include "request.h"

/* Both sides work straight in the same pinned memory. Each request has a new input, so a stale result shows.
 */
typedef struct {
    struct session *session;
    struct lane lane;
    weir_graph *graph;
    size_t requests; /* so far, on both sides */
} imported;

static weir_graph *import_request(struct session *session, const struct lane *lane) {
    cu_graph captured;
    bare_enter();
    bare_begin_capture(lane->stream);
    enqueue_request(lane);
    CU(StreamEndCapture(lane->stream, &captured));
    bare_leave();

    weir_error error = {0};
    weir_context *context = session->context;
    struct payload *payload = lane->payload;
    WEIR_AUTO weir_buffer *in =
        weir_buffer_borrow(context, WEIR_F32, payload->in, FLOATS, NULL, NULL, &error);
    WEIR_AUTO weir_buffer *out =
        weir_buffer_borrow(context, WEIR_F32, payload->out, FLOATS, NULL, NULL, &error);
    weir_graph *graph =
        weir_graph_import(session->runtime, captured,
                          WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(weir_reads(in), weir_writes(out))), &error);
    require_ok(&error);
    CU(GraphDestroy(captured));
    return graph;
}

static double with_weir(void *state) {
    imported *row = state;
    write_input(row->lane.payload, row->requests++);
    double start = now_us();
    double elapsed = run_op(row->session, weir_op_replay(row->graph)) - start;
    check_output(row->lane.payload);
    return elapsed;
}

static double with_driver(void *state) {
    imported *row = state;
    return time_request(&row->lane, row->requests++);
}

void row_imported(struct session *session, struct result *result) {
    imported row = {.session = session};
    bare_enter();
    row.lane = capture_request(bare_streams[0]);
    bare_leave();
    row.graph = import_request(session, &row.lane);

    compare(result, sized(5000, 20), with_weir, with_driver, &row);

    weir_unref(row.graph);
    bare_enter();
    free_lane(&row.lane);
    bare_leave();
}
