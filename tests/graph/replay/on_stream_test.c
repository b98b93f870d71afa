/* Work that a function of the program's enqueues, and replays on a stream of the program's. */
#include "core/context/context.h"
#include "modes.h"

#include <pthread.h>

enum { N = 64, HALF = N / 2, MARK = 40 };

/* Stands for a library. It copies the first half of one buffer to another, and marks the rest of that. */
typedef struct {
    int calls, destroyed;
    bool fails, synchronizes;
    pthread_t thread; /* of the latest call */
} library;

static weir_status copy_and_mark(void *data, struct CUstream_st *stream, void *const *addresses,
                                 weir_error *error) {
    library *self = data;
    const weir__driver *driver = ctx->driver;
    self->calls++;
    self->thread = pthread_self();
    cu_context current = NULL;
    driver->CtxGetCurrent(&current);
    if (current != ctx->raw) return weir_fail(error, WEIR_ERR_USER, "the context is not current");

    cu_address to = (uintptr_t)addresses[0], from = (uintptr_t)addresses[1];
    if (driver->MemcpyAsync(to, from, HALF * sizeof(uint32_t), stream) ||
        driver->MemsetD32Async(to + HALF * sizeof(uint32_t), MARK, HALF, stream))
        return weir_fail(error, WEIR_ERR_USER, "the driver refused the work");
    if (self->synchronizes) driver->StreamSynchronize(stream); /* and, like many, ignores the result */
    return self->fails ? weir_fail(error, WEIR_ERR_USER, "the library gave up") : WEIR_OK;
}

static void destroy_library(void *data) {
    ((library *)data)->destroyed++;
}

static weir_device_op *call(library *self, weir_buffer *to, weir_buffer *from) {
    return weir_op_on_stream(
        copy_and_mark,
        WEIR_FUNCTION_OPTIONS(.data = self, .uses = WEIR_USES(weir_writes(to), weir_reads(from))));
}

#define ASSERT_HALVES(buffer, first, second)                                                        \
    do {                                                                                            \
        WEIR_AUTO weir_buffer *first_ = view(buffer, 0, HALF), *second_ = view(buffer, HALF, HALF); \
        ASSERT_ALL(first_, first);                                                                  \
        ASSERT_ALL(second_, second);                                                                \
    } while (0)

START_TEST(its_work_is_ordered_by_the_declared_buffers) {
    library self = {0};
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *temp = weir_temp(WEIR_U32, N);
    gate held = gate_new();
    start(in_mode(_i, WEIR_ALL(gated(held, add(x, 2)), call(&self, temp, x), fill(x, 9), mix(y, temp))),
          NULL);
    RUN_UNTIL(gate_entered(held));
    run_for(2);
    gate_free(held);
    drain();
    ASSERT_HALVES(y, 3 * 2, 3 * MARK);
}
END_TEST

START_TEST(it_is_called_for_each_eager_run_and_once_for_a_graph) {
    library self = {0};
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_pinned_u32(N, 0);
    weir_device_op *op = in_mode(_i, WEIR_ALL(add(x, 1), call(&self, y, x)));
    ASSERT_HALVES(y, 0, 0);
    for (int i = 0; i < 3; i++) start(weir_ref(op), NULL);
    drain();
    ASSERT_HALVES(y, 3, MARK);
    ck_assert_int_eq(self.calls, _i == EAGER ? 3 : 1);
    weir_unref(op);
}
END_TEST

START_TEST(it_runs_in_a_loop) {
    library self = {0};
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3), *x = new_u32(N, 0), *temp = weir_temp(WEIR_U32, N);
    weir_device_op *body = WEIR_ALL(call(&self, temp, x), add(temp, 1), weir_op_copy(x, temp));
    ASSERT_RUNS(in_mode(_i, weir_op_repeat(turns, body)));
    ASSERT_HALVES(x, 3, MARK + 1);
}
END_TEST

static weir_status do_nothing(void *data, struct CUstream_st *stream, void *const *addresses,
                              weir_error *error) {
    (void)data, (void)stream, (void)addresses, (void)error;
    return WEIR_OK;
}

START_TEST(it_may_enqueue_nothing) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    ASSERT_RUNS(in_mode(_i, WEIR_THEN(add(x, 1), weir_op_on_stream(do_nothing, NULL), add(x, 1))));
    ASSERT_ALL(x, 2);
}
END_TEST

static weir_status turn_the_loop(void *data, struct CUstream_st *stream, void *const *addresses,
                                 weir_error *error) {
    (void)data, (void)stream, (void)addresses, (void)error;
    uv_run(loop, UV_RUN_NOWAIT);
    return WEIR_OK;
}

/* It must not do that, but if it does, no callback may come in the middle of the submit. */
START_TEST(a_function_that_turns_the_loop_gets_no_callbacks) {
    outcome earlier = {0}, own = {0};
    start(weir_op_empty(), &earlier);
    start(weir_op_on_stream(turn_the_loop, NULL), &own);
    ck_assert_int_eq(earlier.calls + own.calls, 0);
    drain();
    ASSERT_SUCCEEDED(earlier);
    ASSERT_SUCCEEDED(own);
}
END_TEST

START_TEST(it_is_captured_again_only_when_one_of_its_slots_moves) {
    library self = {0};
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N), *other = weir_slot("other", WEIR_U32, N);
    WEIR_AUTO weir_buffer *whole = new_u32((size_t)2 * N, 1), *a = view(whole, 0, N), *b = view(whole, N, N);
    WEIR_AUTO weir_buffer *y = new_u32(N, 0), *c = new_u32(N, 0), *d = new_u32(N, 0);
    ASSERT_RUNS(fill(b, 2));
    WEIR_AUTO weir_graph *graph = freeze(WEIR_ALL(call(&self, y, in), add(other, 1)));
    const struct {
        weir_buffer *in, *other;
        uint32_t result;
        int captures;
    } replays[] = {{a, c, 1, 1}, {a, c, 1, 0}, {a, d, 1, 0}, {b, d, 2, 1}, {a, c, 1, 1}};
    for (size_t i = 0; i < LENGTH(replays); i++) {
        self.calls = 0;
        ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("in", replays[i].in),
                              weir_bind_buffer("other", replays[i].other)));
        ASSERT_HALVES(y, replays[i].result, MARK);
        ck_assert_int_eq(self.calls, replays[i].captures);
        ck_assert(pthread_equal(self.thread, pthread_self()));
    }
    ASSERT_ALL(c, 3);
    ASSERT_ALL(d, 2);
}
END_TEST

START_TEST(its_graph_has_one_instance_unless_more_are_asked_for) {
    enum { REPLAYS = 16 };
    library self = {0};
    uint32_t instances = _i ? 3 : 0, in[REPLAYS][N], out[REPLAYS][N];
    WEIR_AUTO weir_buffer *in_slot = weir_slot("in", WEIR_U32, N), *out_slot = weir_slot("out", WEIR_U32, N);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, N), *y = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_graph *graph =
        freeze_with(WEIR_ALL(weir_op_copy(x, in_slot), call(&self, y, x), weir_op_copy(out_slot, y)),
                    WEIR_GRAPH_OPTIONS(.instances = instances));
    for (uint32_t i = 0; i < REPLAYS; i++) {
        count_from(1000 * i, in[i], N);
        start(replay_on_host(graph, in[i], out[i], N), NULL);
    }
    drain();
    for (uint32_t i = 0; i < REPLAYS; i++) ASSERT_HOST_IOTA(out[i], HALF, 1000 * i);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_INSTANCES), _i ? 3 : 1);
    ck_assert_int_eq(self.calls, _i ? 3 : 1);
}
END_TEST

START_TEST(a_function_that_fails_fails_the_run) {
    library self = {.fails = true};
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 0);
    ASSERT_FAILS(weir_op_label(call(&self, y, x), "gemm"), WEIR_ERR_USER, "the library gave up");
    ASSERT_FAILS(add(y, 1), WEIR_ERR_DEPENDENCY, "");
    self.fails = false;
    ASSERT_RUNS(call(&self, y, x));
    ASSERT_HALVES(y, 1, MARK);
}
END_TEST

/* The two ways to spoil a capture. */
static const struct {
    library library;
    weir_status status;
    const char *text;
} spoilers[] = {{{.fails = true}, WEIR_ERR_USER, "the library gave up"},
                {{.synchronizes = true}, WEIR_ERR_DRIVER, "captur"}};

START_TEST(a_capture_that_fails_leaves_the_runtime_usable) {
    library self = spoilers[_i].library;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    weir_device_op *op = WEIR_ALL(add(x, 1), weir_op_label(call(&self, y, x), "culprit"));
    ck_assert_ptr_null(weir_graph_freeze(rt, weir_ref(op), NULL, &err));
    ck_assert_ptr_nonnull(strstr(err.message, "culprit: "));
    ASSERT_ERROR(err, spoilers[_i].status, spoilers[_i].text);
    ASSERT_HALVES(y, 0, 0);

    self = (library){0};
    ASSERT_RUNS(weir_ref(op));
    ASSERT_RUNS(in_mode(FROZEN, weir_ref(op)));
    ASSERT_HALVES(y, 2, MARK);
    weir_unref(op);
}
END_TEST

START_TEST(a_capture_that_fails_at_a_replay_leaves_the_graph_usable) {
    library self = {0};
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N), *a = new_u32(N, 1), *b = new_u32(N, 2),
                          *y = new_u32(N, 0);
    weir_device_op *replay = in_mode(FROZEN, call(&self, y, in));
    ASSERT_RUNS(WEIR_BIND(weir_ref(replay), weir_bind_buffer("in", a)));
    self = spoilers[_i].library;
    ASSERT_FAILS(WEIR_BIND(weir_ref(replay), weir_bind_buffer("in", b)), spoilers[_i].status,
                 spoilers[_i].text);
    self = (library){0};
    ASSERT_RUNS(WEIR_BIND(weir_ref(replay), weir_bind_buffer("in", a)));
    ASSERT_HALVES(y, 1, MARK);
    ASSERT_RUNS(WEIR_BIND(weir_ref(replay), weir_bind_buffer("in", b)));
    ASSERT_HALVES(y, 2, MARK);
    weir_unref(replay);
}
END_TEST

static void *allocate_and_synchronize(void *error) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, error);
    weir_buffer *x = weir_buffer_new(ctx, WEIR_U8, 64 * MIB, error);
    weir_stream_fill(stream, x, weir_arg_u8(1), error);
    weir_stream_sync(stream, error);
    weir_unref(x);
    weir_context_trim(ctx, error);
    return NULL;
}

static weir_status call_beside_a_thread(void *data, struct CUstream_st *stream, void *const *addresses,
                                        weir_error *error) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, allocate_and_synchronize, error)) return WEIR_ERR_USER;
    pthread_join(thread, NULL);
    return error->status ? error->status : copy_and_mark(data, stream, addresses, error);
}

START_TEST(another_thread_allocates_frees_and_synchronizes_during_a_capture) {
    library self = {0};
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_u32(N, 0);
    weir_device_op *op = weir_op_on_stream(
        call_beside_a_thread,
        WEIR_FUNCTION_OPTIONS(.data = &self, .uses = WEIR_USES(weir_writes(y), weir_reads(x))));
    ASSERT_RUNS(in_mode(FROZEN, op));
    ASSERT_HALVES(y, 1, MARK);
}
END_TEST

START_TEST(a_graph_keeps_the_functions_data) {
    library self = {0};
    weir_graph *graph = freeze(
        weir_op_on_stream(do_nothing, WEIR_FUNCTION_OPTIONS(.data = &self, .destroy_data = destroy_library)));
    ck_assert_int_eq(self.destroyed, 0);
    weir_unref(graph);
    weir_testing_live_handles(); /* which waits for releases in the background */
    ck_assert_int_eq(self.destroyed, 1);
}
END_TEST

START_TEST(wrong_functions_and_buffers_are_refused) {
    library self = {0};
    uint32_t values[N] = {0};
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *sealed = new_u32(N, 0), *temp = weir_temp(WEIR_U32, N),
                          *host = weir_host(WEIR_U32, values, N);
    ASSERT_OK(weir_buffer_seal(sealed, &err));
    ASSERT_REFUSED_BOTH_WAYS(weir_op_on_stream(NULL, NULL), WEIR_ERR_INVALID, "the function is NULL");
    ASSERT_REFUSED_BOTH_WAYS(call(&self, x, NULL), WEIR_ERR_INVALID, "NULL");
    ASSERT_REFUSED_BOTH_WAYS(call(&self, sealed, x), WEIR_ERR_INVALID, "sealed");
    ASSERT_REFUSED_BOTH_WAYS(call(&self, x, temp), WEIR_ERR_INVALID, "temp");
    ASSERT_REFUSED(call(&self, x, host), WEIR_ERR_INVALID, "host memory");
    ASSERT_NULL(weir_graph_freeze(rt, call(&self, x, host), NULL, &err), WEIR_ERR_INVALID, "host memory");
    ck_assert_int_eq(self.calls, 0);
}
END_TEST

START_TEST(a_replay_pinned_to_a_stream_follows_its_work) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_pinned_u32(N, 0);
    weir_device_op *replay = in_mode(_i, request(N));
    gate held = gate_new();
    gate_launch(held, stream);
    outcome seen = {0};
    weir_unref(submit_with(WEIR_BIND(weir_ref(replay), weir_bind_buffer("in", x), weir_bind_buffer("out", y)),
                           WEIR_SUBMIT_OPTIONS(NOTING(&seen), .stream = stream)));
    RUN_UNTIL(gate_entered(held));
    run_for(10);
    ck_assert_int_eq(seen.calls, 0);
    ck_assert_uint_eq(*(uint32_t *)weir_buffer_data(y), 0);
    gate_free(held);
    drain();
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(y, 8);

    /* The graph is not tied to that stream, and the stream is still the program's. */
    ASSERT_RUNS(WEIR_BIND(weir_ref(replay), weir_bind_buffer("in", y), weir_bind_buffer("out", x)));
    ASSERT_OK(weir_stream_copy(stream, y, x, &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_ALL(y, 29);
    weir_unref(replay);
}
END_TEST

void add_on_stream_tests(Suite *suite) {
    TCase *tests = add_case(suite, "on_stream");
    tcase_add_loop_test(tests, its_work_is_ordered_by_the_declared_buffers, 0, MODES);
    tcase_add_loop_test(tests, it_is_called_for_each_eager_run_and_once_for_a_graph, EAGER, FROZEN_TWICE);
    tcase_add_loop_test(tests, it_runs_in_a_loop, 0, MODES);
    tcase_add_test(tests, a_function_that_turns_the_loop_gets_no_callbacks);
    tcase_add_loop_test(tests, it_may_enqueue_nothing, 0, MODES);
    tcase_add_test(tests, it_is_captured_again_only_when_one_of_its_slots_moves);
    tcase_add_loop_test(tests, its_graph_has_one_instance_unless_more_are_asked_for, 0, 2);
    tcase_add_test(tests, a_function_that_fails_fails_the_run);
    tcase_add_loop_test(tests, a_capture_that_fails_leaves_the_runtime_usable, 0, LENGTH(spoilers));
    tcase_add_loop_test(tests, a_capture_that_fails_at_a_replay_leaves_the_graph_usable, 0, LENGTH(spoilers));
    tcase_add_test(tests, another_thread_allocates_frees_and_synchronizes_during_a_capture);
    tcase_add_test(tests, a_graph_keeps_the_functions_data);
    tcase_add_test(tests, wrong_functions_and_buffers_are_refused);
    tcase_add_loop_test(tests, a_replay_pinned_to_a_stream_follows_its_work, FROZEN, MODES);
}
