/* The replay_large row: large plain memory in and out around a long kernel, frozen against eager. */
#include "bench.h"

#include <stdlib.h>

typedef struct {
    struct session *session;
    size_t count, bytes;
    float *input, *output;
    uint32_t trials;
    weir_device_op *op;
    weir_graph *graph;
} large_request;

/* out = in + 1, and the spin adds 1 more to the first element. It takes all of y, so no copy overlaps it. */
static weir_device_op *build_request(const large_request *row) {
    weir_module *module = row->session->module;
    uint32_t n = (uint32_t)row->count;
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_F32, n), *out = weir_slot("out", WEIR_F32, n);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, n), *y = weir_temp(WEIR_F32, n);
    return WEIR_ALL(weir_op_copy(x, in), bench_kernels_successor(module, weir_launch_1d(n), n, x, y),
                    bench_kernels_spin(module, one_thread, sized(2000, 100) * 1000, y), weir_op_copy(out, y));
}

/* Consumes the op. */
static double time_request(large_request *row, weir_device_op *op) {
    row->trials++;
    for (size_t i = 0; i < row->count; i++) row->input[i] = (float)(row->trials + i);

    double start = now_us();
    weir_device_op *bound = WEIR_BIND(op, weir_bind_host_const("in", row->input, row->bytes),
                                      weir_bind_host("out", row->output, row->bytes));
    double elapsed = run_op(row->session, bound) - start;

    for (size_t i = 0; i < row->count; i++) {
        float expected = row->input[i] + (i ? 1.0F : 2.0F);
        if (row->output[i] != expected)
            die("wrong result: element %zu is %g, not %g", i, row->output[i], expected);
    }
    return elapsed;
}

static double as_replay(void *state) {
    large_request *row = state;
    return time_request(row, weir_op_replay(row->graph));
}

static double eagerly(void *state) {
    large_request *row = state;
    uint64_t before = weir_runtime_counter(row->session->runtime, WEIR_RUNTIME_AS_GRAPHS);
    double elapsed = time_request(row, weir_ref(row->op));
    if (weir_runtime_counter(row->session->runtime, WEIR_RUNTIME_AS_GRAPHS) != before)
        die("the baseline ran as a graph");
    return elapsed;
}

void row_replay_large(struct session *session, struct result *result) {
    size_t bytes = sized(16, 5) * MIB;
    large_request row = {.session = session,
                         .count = bytes / sizeof(float),
                         .bytes = bytes,
                         .input = allocate(bytes),
                         .output = allocate(bytes)};
    row.op = build_request(&row);
    row.graph = freeze(session, weir_ref(row.op), 0);

    compare(result, sized(100, 2), as_replay, eagerly, &row);

    weir_unref(row.graph);
    weir_unref(row.op);
    free(row.input);
    free(row.output);
}
