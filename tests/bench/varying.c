/* The varying row: an op that is built for each image, against one driver graph that is patched by hand. */
#include "bare.h"
#include "bench.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_SIDE = 130, MAX_SIDE = 190, MAX_PIXELS = MAX_SIDE * MAX_SIDE };
enum { UPLOAD, WIDEN, SUM_ROWS, SUM_COLUMNS, NARROW, DOWNLOAD, NODES };

typedef struct {
    struct session *session;
    weir_template *through; /* or NULL */
    uint64_t random;
    uint32_t width, height;
    uint8_t in[MAX_PIXELS], out[MAX_PIXELS];

    cu_function kernels[NODES];
    cu_graph graph;
    cu_exec exec;
    cu_node nodes[NODES];
    cu_address bytes, floats[2];
    uint8_t *pinned_in, *pinned_out;
} images;

static void make_image(images *row) {
    row->width = MIN_SIDE + next_random(&row->random) % (MAX_SIDE - MIN_SIDE + 1);
    row->height = MIN_SIDE + next_random(&row->random) % (MAX_SIDE - MIN_SIDE + 1);
    uint32_t first = next_random(&row->random);
    for (uint32_t i = 0; i < row->width * row->height; i++) row->in[i] = (uint8_t)(first + i * 7);
}

/* Each pixel is the mean of itself and the three before it in a square. Those outside the image count as 0.
 */
static void check_image(const images *row) {
    for (uint32_t y = 0, i = 0; y < row->height; y++) {
        for (uint32_t x = 0; x < row->width; x++, i++) {
            unsigned sum = row->in[i] + (x ? row->in[i - 1] : 0);
            if (y) sum += row->in[i - row->width] + (x ? row->in[i - row->width - 1] : 0);
            if (row->out[i] != sum / 4) die("wrong result: pixel %u of %u by %u", i, row->width, row->height);
        }
    }
}

static weir_device_op *build_filter(images *row) {
    weir_module *module = row->session->module;
    uint32_t n = row->width * row->height;
    weir_launch shape = weir_launch_1d(n);
    WEIR_AUTO weir_buffer *in = weir_host_const(WEIR_U8, row->in, n), *out = weir_host(WEIR_U8, row->out, n);
    WEIR_AUTO weir_buffer *bytes = weir_temp(WEIR_U8, n), *a = weir_temp(WEIR_F32, n),
                          *b = weir_temp(WEIR_F32, n);
    return WEIR_ALL(weir_op_copy(bytes, in), bench_kernels_widen(module, shape, n, bytes, a),
                    bench_kernels_sum_rows(module, shape, n, row->width, a, b),
                    bench_kernels_sum_columns(module, shape, n, row->width, b, a),
                    bench_kernels_narrow(module, shape, n, a, bytes), weir_op_copy(out, bytes));
}

static double filter_with_weir(void *state) {
    images *row = state;
    make_image(row);
    double start = now_us();
    weir_device_op *op = build_filter(row);
    double elapsed = run_op(row->session, row->through ? weir_op_through(row->through, op) : op) - start;
    check_image(row);
    return elapsed;
}

/* Adds the node, or patches it once there is an executable graph. */
static void set_node(images *row, int index, cu_node_params *params) {
    if (row->exec)
        CU(GraphExecNodeSetParams(row->exec, row->nodes[index], params));
    else
        CU(GraphAddNode(&row->nodes[index], row->graph, index ? &row->nodes[index - 1] : NULL, NULL,
                        index > 0, params));
}

static void set_copy(images *row, int index, cu_address to, cu_address from, size_t bytes) {
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_MEMCPY};
    params.memcpy.copyCtx = bare_context;
    params.memcpy.copyParams = (cu_copy_3d){.srcMemoryType = CU__MEMORYTYPE_UNIFIED,
                                            .srcDevice = from,
                                            .dstMemoryType = CU__MEMORYTYPE_UNIFIED,
                                            .dstDevice = to,
                                            .WidthInBytes = bytes,
                                            .Height = 1,
                                            .Depth = 1};
    set_node(row, index, &params);
}

static void set_kernel(images *row, int index, weir_launch shape, void **arguments) {
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_KERNEL};
    params.kernel = (cu_kernel_params){.func = row->kernels[index],
                                       .gridDimX = shape.grid[0],
                                       .gridDimY = 1,
                                       .gridDimZ = 1,
                                       .blockDimX = shape.block[0],
                                       .blockDimY = 1,
                                       .blockDimZ = 1,
                                       .kernelParams = arguments};
    set_node(row, index, &params);
}

static void set_nodes(images *row) {
    uint32_t n = row->width * row->height;
    weir_launch shape = weir_launch_1d(n);
    set_copy(row, UPLOAD, row->bytes, address_of(row->pinned_in), n);
    set_kernel(row, WIDEN, shape, (void *[]){&n, &row->bytes, &row->floats[0]});
    set_kernel(row, SUM_ROWS, shape, (void *[]){&n, &row->width, &row->floats[0], &row->floats[1]});
    set_kernel(row, SUM_COLUMNS, shape, (void *[]){&n, &row->width, &row->floats[1], &row->floats[0]});
    set_kernel(row, NARROW, shape, (void *[]){&n, &row->floats[0], &row->bytes});
    set_copy(row, DOWNLOAD, address_of(row->pinned_out), row->bytes, n);
}

static double filter_with_driver(void *state) {
    images *row = state;
    make_image(row);
    size_t pixels = (size_t)row->width * row->height;
    double start = now_us();
    memcpy(row->pinned_in, row->in, pixels);
    set_nodes(row);
    CU(GraphLaunch(row->exec, bare_streams[0]));
    CU(StreamSynchronize(bare_streams[0]));
    memcpy(row->out, row->pinned_out, pixels);
    double elapsed = now_us() - start;
    check_image(row);
    return elapsed;
}

static void open_baseline(images *row) {
    bare_enter();
    row->kernels[WIDEN] = bare_function("widen");
    row->kernels[SUM_ROWS] = bare_function("sum_rows");
    row->kernels[SUM_COLUMNS] = bare_function("sum_columns");
    row->kernels[NARROW] = bare_function("narrow");
    row->bytes = bare_zeros(MAX_PIXELS / sizeof(float));
    for (size_t i = 0; i < 2; i++) row->floats[i] = bare_zeros(MAX_PIXELS);
    row->pinned_in = bare_pinned(MAX_PIXELS);
    row->pinned_out = bare_pinned(MAX_PIXELS);
    CU(GraphCreate(&row->graph, 0));
    set_nodes(row);
    CU(GraphInstantiateWithFlags(&row->exec, row->graph, 0));
    bare_leave();
}

static void close_baseline(images *row) {
    bare_enter();
    CU(GraphExecDestroy(row->exec));
    CU(GraphDestroy(row->graph));
    CU(MemFree(row->bytes));
    for (size_t i = 0; i < 2; i++) CU(MemFree(row->floats[i]));
    CU(MemFreeHost(row->pinned_in));
    CU(MemFreeHost(row->pinned_out));
    bare_leave();
}

static void time_template(images *row, struct result *result, size_t trials) {
    weir_error error = {0};
    row->width = row->height = MAX_SIDE;
    row->through = weir_template_new(row->session->runtime, build_filter(row), NULL, &error);
    require_ok(&error);
    add_detail(result, filter_with_weir(row), "template_first_us");
    struct samples times = {0};
    for (size_t i = 0; i < trials; i++) samples_add(&times, filter_with_weir(row));
    add_detail(result, summarize(&times).value, "template_us");
    weir_unref(row->through);
}

void row_varying(struct session *session, struct result *result) {
    size_t trials = sized(3000, 10);
    images *row = allocate(sizeof *row);
    row->session = session;
    row->width = row->height = MAX_SIDE;
    open_baseline(row);
    compare(result, trials, filter_with_weir, filter_with_driver, row);
    time_template(row, result, trials / 3);
    close_baseline(row);
    free(row);
}
