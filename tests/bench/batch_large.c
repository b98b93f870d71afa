/* The batch_large row: the time of one full batch, from small rows to large, and how long it holds the loop.
 */
#include "bench.h"

#include <stdlib.h>

enum { ROWS = 32 };

typedef struct {
    struct session *session;
    weir_batcher *batcher;
    size_t width; /* of a row, in elements */
    float *input, *output;
    uint32_t trials;
    size_t answered;
    double answered_at;
    struct samples turns; /* the length of each iteration of the loop */
} full_batch;

static weir_device_op *build(void *data, size_t rows) {
    const full_batch *row = data;
    uint32_t n = (uint32_t)(rows * row->width);
    WEIR_AUTO weir_buffer *x = weir_slot("x", WEIR_F32, n), *y = weir_slot("y", WEIR_F32, n);
    return bench_kernels_successor(row->session->module, weir_launch_1d(n), n, x, y);
}

static void on_answer(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    full_batch *row = data;
    require_ok(error);
    row->answered++;
    if (row->answered == ROWS) row->answered_at = now_us();
}

static void submit_row(full_batch *row, size_t index) {
    weir_error error = {0};
    weir_unref(weir_batcher_submit(row->batcher, 1, (const void *[]){row->input + index * row->width},
                                   (void *[]){row->output + index * row->width},
                                   WEIR_SUBMIT_OPTIONS(.on_done = on_answer, .data = row), &error));
    require_ok(&error);
}

/* The longest iteration of the loop goes into `turns`. */
static double time_batch(full_batch *row) {
    size_t count = ROWS * row->width;
    row->trials++;
    row->answered = 0;
    for (size_t i = 0; i < count; i++) row->input[i] = (float)(row->trials + i);

    double start = now_us(), longest_turn = 0;
    for (size_t i = 0; i < ROWS; i++) submit_row(row, i);
    while (row->answered < ROWS) {
        double before = now_us();
        uv_run(&row->session->loop, UV_RUN_NOWAIT);
        double turn = now_us() - before;
        if (turn > longest_turn) longest_turn = turn;
    }
    uv_run(&row->session->loop, UV_RUN_DEFAULT);
    samples_add(&row->turns, longest_turn);

    for (size_t i = 0; i < count; i++)
        if (row->output[i] != row->input[i] + 1)
            die("wrong result: element %zu is %g, not %g", i, row->output[i], row->input[i] + 1);
    return row->answered_at - start;
}

static void measure_size(struct session *session, struct result *result, size_t batch_kib, size_t trials) {
    size_t bytes = batch_kib * KIB;
    full_batch row = {.session = session,
                      .width = bytes / ROWS / sizeof(float),
                      .input = allocate(bytes),
                      .output = allocate(bytes)};
    weir_error error = {0};
    weir_batch_slot x = {"x", bytes / ROWS}, y = {"y", bytes / ROWS};
    row.batcher = weir_batcher_new(session->runtime,
                                   WEIR_BATCHER_OPTIONS(.build = build, .data = &row, .inputs = &x,
                                                        .input_count = 1, .outputs = &y, .output_count = 1,
                                                        .buckets = (size_t[]){ROWS}, .bucket_count = 1),
                                   &error);
    require_ok(&error);

    time_batch(&row); /* the warm-up */
    row.turns.count = 0;
    struct samples times = {0};
    for (size_t i = 0; i < trials; i++) samples_add(&times, time_batch(&row));
    result->weir = summarize(&times);
    figure turns = summarize(&row.turns);
    add_detail(result, result->weir.value, "%zu_kib_us", batch_kib);
    add_detail(result, turns.value, "%zu_kib_longest_turn_us", batch_kib);
    add_detail(result, turns.p99, "%zu_kib_longest_turn_p99_us", batch_kib);

    weir_unref(row.batcher);
    free(row.input);
    free(row.output);
}

/* The row's own figure is that of the last size. */
void row_batch_large(struct session *session, struct result *result) {
    static const size_t kib[] = {64, 256, 1024, 4096, 8192, 16384};
    for (size_t i = 0; i < sized(sizeof kib / sizeof *kib, 3); i++)
        measure_size(session, result, kib[i], sized(100, 2));
}
