#include "shapes.h"

#include <stdlib.h>

enum { TILE_SIDE = 4, TILES_PER_ROW = 100, TEMP_COUNT = MIB / sizeof(float), CAP = 8 * MIB };

static weir_device_op **new_ops(size_t count) {
    return (weir_device_op **)allocate(count * sizeof(weir_device_op *));
}

/* Consumes the array too. */
static weir_device_op *all_of(weir_device_op **ops, size_t count) {
    weir_device_op *all = weir_op_all(ops, count);
    free((void *)ops);
    return all;
}

static void start(const struct workload *work, weir_device_op *op) {
    submit(work->session, op, work->on_done, work->data);
}

static weir_device_op *touch_element(const struct workload *work, weir_buffer *buffer, size_t index) {
    WEIR_AUTO weir_buffer *view = weir_buffer_view(buffer, index, 1, NULL);
    return bench_kernels_touch(work->session->module, one_warp, view);
}

/* Launches that write all of x, then those that each write an element of it, then readers of all of it. */
static void submit_accesses(const struct workload *work, size_t whole_writes, size_t view_writes) {
    weir_module *module = work->session->module;
    weir_device_op **ops = new_ops(work->count);
    size_t made = 0;
    for (size_t i = 0; i < whole_writes; i++) ops[made++] = bench_kernels_touch(module, one_warp, work->x);
    for (size_t i = 0; i < view_writes; i++) ops[made++] = touch_element(work, work->x, i);
    while (made < work->count) ops[made++] = bench_kernels_look(module, one_warp, work->x);
    start(work, all_of(ops, made));
}

static void submit_chain(const struct workload *work) {
    submit_accesses(work, work->count, 0);
}

static void submit_fanout(const struct workload *work) {
    submit_accesses(work, 1, 0);
}

static void submit_views(const struct workload *work) {
    submit_accesses(work, 0, work->count);
}

static void submit_writes_then_reads(const struct workload *work) {
    submit_accesses(work, 0, work->count / 2);
}

/* Copies x into an image, as square tiles. */
static weir_device_op *copy_tiles(const struct workload *work, weir_buffer *image) {
    size_t width = TILE_SIDE, rows = ELEMENTS_PER_OP / width, pitch = TILES_PER_ROW * width;
    weir_device_op **ops = new_ops(work->count);
    for (size_t i = 0; i < work->count; i++) {
        size_t corner = i / TILES_PER_ROW * rows * pitch + i % TILES_PER_ROW * width;
        WEIR_AUTO weir_buffer *to = weir_buffer_view(image, corner, (rows - 1) * pitch + width, NULL);
        WEIR_AUTO weir_buffer *from = weir_buffer_view(work->x, i * ELEMENTS_PER_OP, ELEMENTS_PER_OP, NULL);
        ops[i] = weir_op_copy_2d(to, pitch, from, width, width, rows);
    }
    return all_of(ops, work->count);
}

static void submit_tiles(const struct workload *work) {
    WEIR_AUTO weir_buffer *image = weir_temp(WEIR_F32, work->count * ELEMENTS_PER_OP);
    start(work, copy_tiles(work, image));
}

static weir_device_op *write_from(const struct workload *work, weir_buffer *from, weir_buffer *temp) {
    return bench_kernels_produce(work->session->module, one_warp, from, temp);
}

/* Each launch makes a temp from the one before. */
static void submit_temp_chain(const struct workload *work) {
    weir_device_op **ops = new_ops(work->count);
    weir_buffer *latest = weir_ref(work->x);
    for (size_t i = 0; i < work->count; i++) {
        weir_buffer *next = weir_temp(WEIR_F32, TEMP_COUNT);
        ops[i] = write_from(work, latest, next);
        weir_unref(latest);
        latest = next;
    }
    weir_unref(latest);
    start(work, all_of(ops, work->count));
}

static weir_device_op *write_and_read_temp(const struct workload *work) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_F32, TEMP_COUNT);
    return WEIR_ALL(write_from(work, work->x, temp),
                    bench_kernels_look(work->session->module, one_warp, temp));
}

static void submit_temp_fanout(const struct workload *work) {
    weir_device_op **ops = new_ops(work->count / 2);
    for (size_t i = 0; i < work->count / 2; i++) ops[i] = write_and_read_temp(work);
    start(work, all_of(ops, work->count / 2));
}

static void submit_temp_runs(const struct workload *work) {
    for (size_t i = 0; i < work->count / 2; i++) start(work, write_and_read_temp(work));
}

static weir_status do_nothing(void *data, void *const *memory, weir_error *error) {
    (void)data, (void)memory, (void)error;
    return WEIR_OK;
}

/* A host function runs on a later turn, so none of `op` is issued before the cancel. */
static weir_future *submit_held(const struct workload *work, weir_device_op *op) {
    weir_error error = {0};
    weir_future *future =
        weir_submit(work->session->runtime, WEIR_THEN(weir_op_host(do_nothing, NULL), op),
                    WEIR_SUBMIT_OPTIONS(.on_done = work->on_done, .data = work->data), &error);
    require_ok(&error);
    return future;
}

static void cancel(weir_future *future) {
    if (!weir_future_cancel(future)) die("wrong result: a submission ended before its cancel");
    weir_unref(future);
}

/* A cancel leaves what it would have written invalid, so that cannot be x. */
static weir_buffer *new_like_x(const struct workload *work) {
    weir_error error = {0};
    weir_buffer *buffer =
        weir_buffer_new(work->session->context, WEIR_F32, weir_buffer_count(work->x), &error);
    require_ok(&error);
    return buffer;
}

static void cancel_tiles(const struct workload *work) {
    WEIR_AUTO weir_buffer *image = new_like_x(work);
    cancel(submit_held(work, copy_tiles(work, image)));
}

/* Every other element is spoiled, so that the invalid ranges do not merge. The latest run goes first. */
static void cancel_runs(const struct workload *work) {
    WEIR_AUTO weir_buffer *spoiled = new_like_x(work);
    size_t runs = work->count / 2;
    weir_future **futures = (weir_future **)allocate(runs * sizeof *futures);
    for (size_t i = 0; i < runs; i++)
        futures[i] = submit_held(
            work, WEIR_ALL(touch_element(work, spoiled, 4 * i), touch_element(work, spoiled, 4 * i + 2)));
    for (size_t i = runs; i--;) cancel(futures[i]);
    free((void *)futures);
}

const struct shape shapes[] = {
    {.name = "chain", .submit = submit_chain},
    {.name = "fanout", .submit = submit_fanout},
    {.name = "views", .submit = submit_views},
    {.name = "writes_then_reads", .submit = submit_writes_then_reads},
    {.name = "tiles", .submit = submit_tiles},
    {.name = "capped_chain", .submit = submit_temp_chain, .device_cap = CAP},
    {.name = "capped_fanout", .submit = submit_temp_fanout, .device_cap = CAP},
    {.name = "capped_runs", .submit = submit_temp_runs, .device_cap = CAP},
    {.name = "cancelled_tiles", .submit = cancel_tiles, .is_cancelled = true},
    {.name = "cancelled_runs", .submit = cancel_runs, .is_cancelled = true},
    {0},
};
