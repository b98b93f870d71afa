/* The scale row: how weir's own time and memory for each op grow with the number of ops, on a driver that
 * takes no time. The clock covers building, submitting, issuing, completing and releasing. */
#include "instant_driver.h"
#include "shapes.h"

#include <malloc.h>

struct observer {
    const struct shape *shape;
    bool wants_heap; /* at the next callback */
    double peak_bytes;
};

/* 0 where malloc is not glibc's, as under a sanitizer. */
static double heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

static void raise_peak(struct observer *observer) {
    double bytes = heap_bytes();
    if (bytes > observer->peak_bytes) observer->peak_bytes = bytes;
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    struct observer *observer = data;
    if (!observer->shape->is_cancelled)
        require_ok(error);
    else if (!error || error->status != WEIR_ERR_CANCELLED)
        die("wrong result: a cancel was not reported");
    if (observer->wants_heap) raise_peak(observer);
    observer->wants_heap = false;
}

static void run_shape(struct session *session, weir_buffer *x, size_t count, struct observer *observer) {
    const struct shape *shape = observer->shape;
    shape->submit(&(struct workload){session, x, count, on_done, observer});
    if (observer->wants_heap) raise_peak(observer);
    uv_run(&session->loop, UV_RUN_DEFAULT);
    require_instant_calls(shape->is_cancelled ? 0 : count);
}

static double time_per_op(struct session *session, const struct shape *shape, weir_buffer *x, size_t count) {
    /* A run also pays for malloc's tidying after the one before, so that must have the same size. */
    run_shape(session, x, count, &(struct observer){.shape = shape});
    double start = now_us();
    run_shape(session, x, count, &(struct observer){.shape = shape});
    return (now_us() - start) / (double)count;
}

/* The larger of what is held after the submits and at the first callback. The runtime is new, so that nothing
 * that an earlier run left in its caches is free of charge. */
static double bytes_per_op(weir_context *context, const struct shape *shape, weir_buffer *x, size_t count) {
    struct session session;
    session_open(&session, weir_ref(context));
    double before = heap_bytes();
    struct observer observer = {.shape = shape, .wants_heap = true, .peak_bytes = before};
    run_shape(&session, x, count, &observer);
    session_close(&session);
    return (observer.peak_bytes - before) / (double)count;
}

static void note_growth(struct result *result, const char *shape, const char *unit, const size_t counts[2],
                        const double per_op[2]) {
    if (per_op[0] <= 0) return;
    double growth = per_op[1] / per_op[0];
    if (growth > result->weir.value) result->weir.value = growth;
    for (size_t i = 0; i < 2; i++) add_detail(result, per_op[i], "%s_at_%zu_%s", shape, counts[i], unit);
    add_detail(result, growth, "%s_%s_growth", shape, unit);
}

static void measure_shape(struct result *result, const struct shape *shape) {
    const size_t counts[2] = {sized(10000, 100), sized(100000, 1000)};
    size_t elements = counts[1] * ELEMENTS_PER_OP;
    struct session session;
    session_open(&session,
                 open_instant_context(shape->device_cap ? shape->device_cap + elements * sizeof(float) : 0));
    weir_buffer *x = new_zeros(&session, elements);
    struct samples times[2] = {{0}};
    for (size_t round = 0; round < sized(7, 1); round++)
        for (size_t i = 0; i < 2; i++) samples_add(&times[i], time_per_op(&session, shape, x, counts[i]));
    double microseconds[2], bytes[2];
    for (size_t i = 0; i < 2; i++) {
        microseconds[i] = summarize(&times[i]).value;
        bytes[i] = bytes_per_op(session.context, shape, x, counts[i]);
    }
    weir_unref(x);
    session_close(&session);
    note_growth(result, shape->name, "us", counts, microseconds);
    note_growth(result, shape->name, "bytes", counts, bytes);
}

void row_scale(struct session *real, struct result *result) {
    (void)real;
    for (const struct shape *shape = shapes; shape->name; shape++) measure_shape(result, shape);
}
