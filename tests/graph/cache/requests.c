#include "requests.h"

enum { QUICK_RUNS_TO_WARM = 20, MAX_RUNS_TO_WARM = 60 };

weir_device_op *request(const uint32_t *in, uint32_t *out, size_t count) {
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, count), *y = weir_temp(WEIR_U32, count);
    return WEIR_ALL(upload(x, in), iota(y, 0), mix(y, x), add(y, 5), download(out, y));
}

void run_request(weir_template *through, size_t count) {
    static uint32_t first;
    const uint32_t guard = 0xfeedf00d;
    uint32_t *in = calloc(count + 1, sizeof *in), *out = calloc(count + 1, sizeof *out);
    first += 1000;
    for (size_t i = 0; i < count; i++) in[i] = first + (uint32_t)i;
    out[count] = guard;
    weir_device_op *op = request(in, out, count);
    ASSERT_RUNS(through ? weir_op_through(through, op) : op);
    assert_series(out, count, first * 3 + 5, 4, __FILE__, __LINE__);
    ck_assert_uint_eq(out[count], guard);
    free(in);
    free(out);
}

void settle(void) {
    uv_run(loop, UV_RUN_DEFAULT);
}

uint64_t as_graphs(void) {
    return counter(WEIR_RUNTIME_AS_GRAPHS);
}

/* After a build that has found the streams busy, the cache waits before the next. */
static void settle_after_run(int runs) {
    settle();
    if (runs >= QUICK_RUNS_TO_WARM) uv_sleep(100);
}

void warm(weir_device_op *op) {
    uint64_t before = as_graphs();
    for (int runs = 0; runs < MAX_RUNS_TO_WARM && as_graphs() == before; runs++) {
        ASSERT_RUNS(weir_ref(op));
        settle_after_run(runs);
    }
    ck_assert_uint_gt(as_graphs(), before);
}

void warm_requests(size_t count) {
    uint64_t before = as_graphs();
    for (int runs = 0; runs < MAX_RUNS_TO_WARM && as_graphs() == before; runs++) {
        run_request(NULL, count);
        settle_after_run(runs);
    }
    ck_assert_uint_gt(as_graphs(), before);
}

weir_device_op *structure(size_t which, weir_buffer *x) {
    enum { KERNELS = 4 };
    weir_device_op *kernels[KERNELS];
    for (size_t i = 0; i < KERNELS; i++, which /= 3) {
        if (which % 3 == 2)
            kernels[i] = mix(x, x);
        else
            kernels[i] = which % 3 ? iota(x, 1) : add(x, 1);
    }
    return weir_op_all(kernels, KERNELS);
}
