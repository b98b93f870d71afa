#include "expect.h"

weir_device_op *fill(weir_buffer *x, uint32_t value) {
    return weir_op_fill(x, weir_arg_u32(value));
}

weir_device_op *iota(weir_buffer *x, uint32_t first) {
    size_t count = weir_buffer_count(x);
    return test_kernels_iota(mod, weir_launch_1d(count), count, first, x);
}

weir_device_op *upload(weir_buffer *to, const uint32_t *from) {
    WEIR_AUTO weir_buffer *host = weir_host_const(WEIR_U32, from, weir_buffer_count(to));
    return weir_op_copy(to, host);
}

weir_device_op *download(uint32_t *to, weir_buffer *from) {
    WEIR_AUTO weir_buffer *host = weir_host(WEIR_U32, to, weir_buffer_count(from));
    return weir_op_copy(host, from);
}

weir_device_op *gated(gate held, weir_device_op *op) {
    return WEIR_THEN(gate_op(held), op);
}

weir_device_op *after(weir_promise *promise, weir_device_op *op) {
    return WEIR_THEN(weir_op_wait_promise(promise), op);
}

static weir_status increment(void *calls, void *const *memory, weir_error *error) {
    (void)memory, (void)error;
    ++*(int *)calls;
    return WEIR_OK;
}

weir_device_op *count_call(int *calls) {
    return weir_op_host(increment, WEIR_FUNCTION_OPTIONS(.data = calls));
}

weir_buffer *new_pinned_u32(size_t count, uint32_t value) {
    weir_buffer *buffer = weir_buffer_new_pinned(ctx, WEIR_U32, count, &err);
    ck_assert_msg(buffer, "%s", err.message);
    uint32_t *values = weir_buffer_data(buffer);
    for (size_t i = 0; i < count; i++) values[i] = value;
    return buffer;
}

weir_buffer *view(weir_buffer *buffer, size_t first, size_t count) {
    weir_buffer *part = weir_buffer_view(buffer, first, count, &err);
    ck_assert_msg(part, "%s", err.message);
    return part;
}

void remake_runtime(const weir_runtime_options *options) {
    weir_unref(rt);
    rt = weir_runtime_new(loop, ctx, options, &err);
    ck_assert_msg(rt, "%s", err.message);
}

void remake_context(weir_context_options options, const weir_runtime_options *runtime_options) {
    /* All of it goes first: on a GPU, freeing it later would wait for the test's gates. */
    weir_unref(rt);
    rt = NULL;
    weir_unref(mod);
    weir_unref(ctx);
    ctx = open_context(options);
    mod = test_kernels_load(ctx, &err);
    remake_runtime(runtime_options);
}

void remake_with_profile(const char *profile, const weir_runtime_options *runtime_options) {
    static const char variable[] = "WEIR_CPU_PROFILE";
    const char *given = getenv(variable);
    char *before = strdup(given ? given : "");
    ck_assert_ptr_nonnull(before);
    setenv(variable, profile, 1);
    remake_context((weir_context_options){0}, runtime_options);
    setenv(variable, before, 1);
    free(before);
}

uint64_t counter(weir_runtime_counter_id which) {
    return weir_runtime_counter(rt, which);
}

size_t device_in_use(void) {
    return weir_context_in_use(ctx, WEIR_MEMORY_DEVICE);
}

void drain(void) {
    RUN_UNTIL(counter(WEIR_RUNTIME_PENDING) == 0);
}

void assert_ended(const outcome *seen, weir_status status, const char *text, const char *file, int line) {
    ck_assert_msg(seen->calls == 1 && seen->retired == 1 && seen->destroyed == 1,
                  "%s:%d: on_done ran %d times, on_retired %d and destroy_data %d", file, line, seen->calls,
                  seen->retired, seen->destroyed);
    weir_error error = seen->error;
    assert_error(&error, status, text, file, line);
}

void assert_run(weir_device_op *op, weir_status status, const char *text, const char *file, int line) {
    weir_error wrong = {0};
    weir_op_status(op, &wrong);
    assert_error(&wrong, WEIR_OK, "", file, line);
    outcome seen = {0};
    start(op, &seen);
    ck_assert_msg(!seen.calls, "%s:%d: called back inside the submit", file, line);
    RUN_UNTIL(seen.destroyed);
    assert_ended(&seen, status, text, file, line);
}

void assert_refused(weir_device_op *op, weir_status status, const char *text, const char *file, int line) {
    outcome seen = {0};
    weir_error error = {0};
    WEIR_AUTO weir_future *future = weir_submit(rt, op, WEIR_SUBMIT_OPTIONS(NOTING(&seen)), &error);
    if (future) RUN_UNTIL(seen.destroyed);
    ck_assert_msg(!future, "%s:%d: accepted, and ended with \"%s\"", file, line, seen.error.message);
    assert_error(&error, status, text, file, line);
    ck_assert_msg(!seen.calls && !seen.retired && seen.destroyed == 1,
                  "%s:%d: a refusal must only destroy the data", file, line);
}

static void assert_element(size_t index, uint32_t found, uint32_t expected, const char *file, int line) {
    /* Check records every assertion that passes, which is too slow for millions. */
    if (found != expected)
        ck_abort_msg("%s:%d: element %zu is %u, expected %u", file, line, index, found, expected);
}

void assert_series(const uint32_t *values, size_t count, uint32_t first, uint32_t step, const char *file,
                   int line) {
    for (size_t i = 0; i < count; i++) assert_element(i, values[i], first + (uint32_t)i * step, file, line);
}

static uint32_t *read_all(weir_buffer *buffer, const char *file, int line) {
    uint32_t *values = malloc(weir_buffer_bytes(buffer) + 1);
    weir_buffer_read(buffer, values, weir_buffer_bytes(buffer), &err);
    assert_error(&err, WEIR_OK, "", file, line);
    return values;
}

void assert_buffer(weir_buffer *buffer, uint32_t first, uint32_t step, const char *file, int line) {
    uint32_t *values = read_all(buffer, file, line);
    assert_series(values, weir_buffer_count(buffer), first, step, file, line);
    free(values);
}

void assert_elements(weir_buffer *buffer, const uint32_t *expected, size_t bytes, const char *file,
                     int line) {
    ck_assert_uint_eq(weir_buffer_bytes(buffer), bytes);
    uint32_t *values = read_all(buffer, file, line);
    for (size_t i = 0; i < bytes / sizeof *values; i++) assert_element(i, values[i], expected[i], file, line);
    free(values);
}
