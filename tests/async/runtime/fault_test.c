/* What ends a process's use of the device. Each test has a process of its own. */
#include "expect.h"

enum { N = 64, CLEAN_EXIT = 42 };

static void note_fault(const weir_error *error, void *data) {
    outcome *seen = data;
    seen->calls++;
    seen->error = *error;
}

START_TEST(one_trapping_kernel_among_fifty_submissions) {
    enum { RUNS = 50, TRAP = 20 };
    static outcome fault, waiting, seen[RUNS];
    remake_runtime(
        WEIR_RUNTIME_OPTIONS(.poll_us = _i ? WEIR_POLL_ALWAYS : 0, .on_fault = note_fault, .data = &fault));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    uint32_t host[N];
    start(weir_op_wait_promise(never), &waiting);
    for (int i = 0; i < RUNS; i++)
        start(i == TRAP ? weir_op_uses(test_kernels_trap(mod, ONE_THREAD), WEIR_USES(weir_updates(x)))
              : i % 2   ? add(x, 1)
                        : download(host, x),
              &seen[i]);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);

    for (int i = 0; i < RUNS; i++) {
        bool succeeded = i < TRAP && !seen[i].error.status; /* the fault may overtake an earlier callback */
        ASSERT_ENDED(seen[i], succeeded ? WEIR_OK : WEIR_ERR_FAULT, succeeded ? "" : "has faulted");
    }
    ASSERT_ENDED(waiting, WEIR_ERR_FAULT, "has faulted");
    ck_assert_int_eq(fault.calls, 1);
    ck_assert_int_ne(fault.error.driver_code, 0);
    ASSERT_ERROR(fault.error, WEIR_ERR_FAULT, "only a new process");
    ASSERT_REFUSED(weir_op_empty(), WEIR_ERR_FAULT, "has faulted");
    ASSERT_STATUS(weir_context_status(ctx, &err), WEIR_ERR_FAULT, "has faulted");
    ASSERT_NULL(weir_buffer_new(ctx, WEIR_U32, N, &err), WEIR_ERR_FAULT, "has faulted");
}
END_TEST

START_TEST(a_trap_in_a_replay_ends_a_blocking_wait) {
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, test_kernels_trap(mod, ONE_THREAD), NULL, &err);
    ASSERT_STATUS(weir_sync(rt, weir_op_replay(graph), &err), WEIR_ERR_FAULT, "has faulted");
    ASSERT_NULL(weir_graph_freeze(rt, weir_op_empty(), NULL, &err), WEIR_ERR_FAULT, "has faulted");
    outcome closed = {0};
    ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_DRAIN, note_destroyed, &closed, &err));
    RUN_UNTIL(closed.destroyed);
}
END_TEST

START_TEST(a_trap_on_an_explicit_stream_reaches_streams_and_runtimes) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    ASSERT_OK(test_kernels_trap_on(stream, mod, ONE_THREAD, &err));
    ASSERT_STATUS(weir_stream_sync(stream, &err), WEIR_ERR_FAULT, "has faulted");
    ASSERT_STATUS(weir_stream_fill(stream, x, weir_arg_u32(1), &err), WEIR_ERR_FAULT, "has faulted");
    ASSERT_REFUSED(add(x, 1), WEIR_ERR_FAULT, "has faulted");
}
END_TEST

static struct {
    weir_buffer *buffer;
    weir_graph *graph;
    weir_future *future;
    gate held;
} left_over;

static void release_everything(void) {
    weir_unref(ctx);
    weir_unref(mod);
    weir_unref(rt);
    weir_unref(left_over.graph);
    weir_unref(left_over.buffer);
    gate_open(left_over.held);
}

START_TEST(release_from_atexit_with_work_pending) {
    left_over.buffer = new_u32(N, 0);
    left_over.graph = weir_graph_freeze(rt, add(left_over.buffer, 1), NULL, &err);
    left_over.held = gate_new();
    left_over.future = submit(gated(left_over.held, weir_op_replay(left_over.graph)), NULL);
    RUN_UNTIL(gate_entered(left_over.held));
    ck_assert_int_eq(atexit(release_everything), 0);
    exit(CLEAN_EXIT);
}
END_TEST

void add_fault_tests(Suite *suite) {
    TCase *tests = add_case(suite, "fault");
    tcase_add_loop_test(tests, one_trapping_kernel_among_fifty_submissions, 0, 2);
    tcase_add_test(tests, a_trap_in_a_replay_ends_a_blocking_wait);
    tcase_add_test(tests, a_trap_on_an_explicit_stream_reaches_streams_and_runtimes);
    tcase_add_exit_test(tests, release_from_atexit_with_work_pending, CLEAN_EXIT);
}
