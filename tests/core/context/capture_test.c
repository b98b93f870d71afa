/* weir beside other code's stream captures. tests/CMakeLists.txt also runs whole suites beside one. */
#include "core/context/context.h"
#include "freezing.h"
#include "other_code.h"

enum { N = 1024 };

static unsigned exchange_mode(unsigned mode) {
    ck_assert_uint_eq(raw_driver()->ThreadExchangeStreamCaptureMode(&mode), CU__SUCCESS);
    return mode;
}

/* Allocates, waits, queries, instantiates and frees, on this thread and on weir's. */
static void use_weir(void) {
    static uint32_t in[N], out[N];
    count_from(1, in, N);
    {
        WEIR_AUTO weir_module *module = test_kernels_load(ctx, &err);
        WEIR_AUTO weir_buffer *x = new_u32(16 * MIB, 3);
        WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
        ASSERT_OK(test_kernels_add_on(stream, module, weir_launch_1d(N), N, 1, x, &err));
        ASSERT_OK(weir_stream_sync(stream, &err));
        ASSERT_OK(weir_stream_query(stream, &err));
        ck_assert_uint_eq(element(x, 0), 4);

        WEIR_AUTO weir_graph *graph = freeze(request(N));
        gate held = gate_new();
        outcome seen = {0};
        start(gated(held, replay_on_host(graph, in, out, N)), &seen);
        run_for(30); /* long enough for the runtime to query the driver, and then to sleep on an event */
        gate_free(held);
        drain();
        ASSERT_SUCCEEDED(seen);
        ASSERT_ANSWERS(out, N, 1);
    }
    ASSERT_OK(weir_context_trim(ctx, &err));
}

START_TEST(another_threads_global_capture_survives) {
    other_capture *capture = other_capture_begin();
    remake_context((weir_context_options){.own = _i}, NULL);
    use_weir();
    remake_context((weir_context_options){0}, NULL);
    other_capture_end(capture);
}
END_TEST

static cu_stream new_raw_stream(void) {
    cu_stream stream;
    ck_assert_uint_eq(ctx->driver->StreamCreateWithPriority(&stream, CU__STREAM_NON_BLOCKING, 0),
                      CU__SUCCESS);
    return stream;
}

static void begin_capture(cu_stream stream) {
    ck_assert_uint_eq(raw_driver()->StreamBeginCapture(stream, CU__STREAM_CAPTURE_MODE_GLOBAL), CU__SUCCESS);
}

static void end_valid_capture(cu_stream stream) {
    cu_graph graph;
    size_t nodes;
    ck_assert_uint_eq(raw_driver()->StreamEndCapture(stream, &graph), CU__SUCCESS);
    ck_assert_uint_eq(raw_driver()->GraphGetNodes(graph, NULL, &nodes), CU__SUCCESS);
    ck_assert_msg(nodes == 0, "weir put %zu nodes into the capture", nodes);
    raw_driver()->GraphDestroy(graph);
}

START_TEST(the_callers_own_capture_survives) {
    WEIR__USE_CONTEXT(ctx);
    cu_stream stream = new_raw_stream();
    begin_capture(stream);
    use_weir();
    end_valid_capture(stream);
    ctx->driver->StreamDestroy(stream);
}
END_TEST

static weir_status note_mode(void *mode, struct CUstream_st *stream, void *const *addresses,
                             weir_error *error) {
    (void)stream, (void)addresses, (void)error;
    *(unsigned *)mode = exchange_mode(CU__STREAM_CAPTURE_MODE_GLOBAL);
    exchange_mode(*(unsigned *)mode);
    return WEIR_OK;
}

START_TEST(the_caller_and_its_functions_keep_their_mode) {
    unsigned original = exchange_mode((unsigned)_i), eager = ~0U, frozen = ~0U;
    use_weir();
    ASSERT_RUNS(weir_op_on_stream(note_mode, WEIR_FUNCTION_OPTIONS(.data = &eager)));
    weir_unref(freeze(weir_op_on_stream(note_mode, WEIR_FUNCTION_OPTIONS(.data = &frozen))));
    ck_assert_uint_eq(exchange_mode(original), _i);
    ck_assert_uint_eq(eager, _i);
    ck_assert_uint_eq(frozen, _i);
}
END_TEST

typedef struct {
    const weir__driver *driver;
    cu_address memory;
    cu_result result;
} lent_memory;

static void free_lent_memory(void *data) {
    lent_memory *lent = data;
    WEIR__USE_CONTEXT(ctx);
    lent->result = lent->driver->MemFree(lent->memory);
}

START_TEST(a_release_function_may_free_memory_during_a_capture) {
    WEIR__USE_CONTEXT(ctx);
    lent_memory lent = {.driver = raw_driver(), .result = CU__ERROR_UNKNOWN};
    ck_assert_uint_eq(ctx->driver->MemAlloc(&lent.memory, N), CU__SUCCESS);
    other_capture *capture = other_capture_begin();
    weir_unref(
        weir_buffer_borrow(ctx, WEIR_U8, weir__pointer(lent.memory), N, free_lent_memory, &lent, &err));
    weir_testing_live_handles(); /* which waits for releases in the background */
    other_capture_end(capture);
    ck_assert_uint_eq(lent.result, CU__SUCCESS);
}
END_TEST

START_TEST(the_owner_may_capture_a_stream_to_which_a_pending_run_is_pinned) {
    WEIR__USE_CONTEXT(ctx);
    remake_runtime(WEIR_RUNTIME_OPTIONS(.poll_us = _i ? WEIR_POLL_ALWAYS : WEIR_POLL_NEVER));
    cu_stream raw = new_raw_stream();
    weir_stream *stream = weir_stream_borrow(ctx, raw, &err);
    gate held = gate_new();
    outcome seen = {0};
    weir_unref(submit_with(gate_op(held), WEIR_SUBMIT_OPTIONS(NOTING(&seen), .stream = stream)));
    RUN_UNTIL(gate_entered(held));
    begin_capture(raw);
    run_for(20);
    gate_free(held);
    drain();
    weir_unref(stream);
    remake_runtime(NULL);
    end_valid_capture(raw);
    ASSERT_SUCCEEDED(seen);
    ctx->driver->StreamDestroy(raw);
}
END_TEST

void add_capture_tests(Suite *suite) {
    TCase *tests = add_case(suite, "captures");
    tcase_add_loop_test(tests, another_threads_global_capture_survives, 0, 2);
    tcase_add_test(tests, the_callers_own_capture_survives);
    tcase_add_loop_test(tests, the_caller_and_its_functions_keep_their_mode, CU__STREAM_CAPTURE_MODE_GLOBAL,
                        CU__STREAM_CAPTURE_MODE_RELAXED + 1);
    tcase_add_test(tests, a_release_function_may_free_memory_during_a_capture);
    tcase_add_loop_test(tests, the_owner_may_capture_a_stream_to_which_a_pending_run_is_pinned, 0, 2);
}
