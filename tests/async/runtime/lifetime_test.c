/* Ways in which GPU runtimes get lifetime and order wrong. */
#include "expect.h"

#include <pthread.h>

enum { N = 1024 };

static void open_late(gate held) {
    RUN_UNTIL(gate_entered(held));
    run_for(10);
    gate_free(held);
    drain();
}

START_TEST(cancel_and_release_everything_behind_a_gate_then_allocate) {
    weir_buffer *x = new_u32(N, 0), *pinned = new_pinned_u32(N, 0), *temp = weir_temp(WEIR_U32, N), *fresh[8];
    gate held = gate_new();
    outcome seen = {0};
    weir_future *future =
        submit(WEIR_THEN(gate_op(held), iota(temp, 1), mix(x, temp), mix(pinned, x)), &seen);
    RUN_UNTIL(gate_entered(held));
    ck_assert(weir_future_cancel(future));
    weir_unref(future);
    weir_unref(x);
    weir_unref(pinned);
    weir_unref(temp);
    weir_unref(mod);
    mod = NULL;
    RUN_UNTIL(seen.calls);
    for (size_t i = 0; i < LENGTH(fresh); i++) {
        fresh[i] = new_either(i % 2 == 0, ctx, WEIR_U32, N);
        ASSERT_RUNS(fill(fresh[i], 77));
    }
    open_late(held);
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
    for (size_t i = 0; i < LENGTH(fresh); i++) {
        ASSERT_ALL(fresh[i], 77);
        weir_unref(fresh[i]);
    }
}
END_TEST

START_TEST(release_a_buffer_or_a_views_parent_before_its_reader_runs) {
    bool through_view = _i & 1, sealed = _i & 2;
    weir_buffer *parent = new_u32(N, 5), *source = through_view ? view(parent, 0, N) : weir_ref(parent);
    WEIR_AUTO weir_buffer *y = new_u32(N, 0);
    if (sealed) ASSERT_OK(weir_buffer_seal(parent, &err));
    gate held = gate_new();
    start(gated(held, weir_op_copy(y, source)), NULL);
    weir_unref(parent);
    weir_unref(source);
    WEIR_AUTO weir_buffer *fresh = weir_buffer_new(ctx, WEIR_U32, N, &err);
    ASSERT_RUNS(fill(fresh, 9));
    open_late(held);
    ASSERT_ALL(y, 5);
}
END_TEST

START_TEST(write_read_and_write_from_three_submissions) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    gate held = gate_new();
    outcome seen[3] = {0};
    start(gated(held, fill(x, 1)), &seen[0]);
    start(weir_op_copy(y, x), &seen[1]);
    start(fill(x, 2), &seen[2]);
    open_late(held);
    ASSERT_ALL(y, 1);
    ASSERT_ALL(x, 2);
    for (int i = 0; i < 3; i++) ck_assert_int_eq(seen[i].order, i + 1);
}
END_TEST

START_TEST(read_what_an_earlier_submission_writes_after_a_host_step) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    gate held = gate_new();
    int calls = 0;
    start(WEIR_THEN(gate_op(held), count_call(&calls), fill(x, 4)), NULL);
    start(mix(y, x), NULL);
    open_late(held);
    ASSERT_ALL(y, 12);
}
END_TEST

START_TEST(download_to_plain_memory_and_upload_from_it_again) {
    bool in_one_op = _i;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    uint32_t host[N] = {0};
    gate held = gate_new();
    weir_device_op *down = WEIR_THEN(gate_op(held), iota(x, 3), download(host, x));
    start(in_one_op ? WEIR_ALL(down, upload(y, host)) : down, NULL);
    if (!in_one_op) start(upload(y, host), NULL);
    open_late(held);
    ASSERT_IOTA(y, 3);
}
END_TEST

typedef struct {
    weir_buffer *x;
    uint32_t values[N];
    outcome reader;
} rereading;

static void read_it(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    rereading *state = data;
    ck_assert_int_eq(error->status, WEIR_ERR_CANCELLED);
    start(download(state->values, state->x), &state->reader);
}

START_TEST(read_a_cancelled_runs_output_from_its_callback) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    rereading state = {.x = x};
    WEIR_AUTO weir_future *future =
        submit_with(after(never, fill(x, 2)), WEIR_SUBMIT_OPTIONS(.on_done = read_it, .data = &state));
    ck_assert(weir_future_cancel(future));
    drain();
    ASSERT_ENDED(state.reader, WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_HOST_ALL(state.values, N, 0);
    ASSERT_RUNS(fill(x, 3));
    ASSERT_RUNS(download(state.values, x));
    ASSERT_HOST_ALL(state.values, N, 3);
}
END_TEST

static void open_gate(weir_future *future, const weir_error *error, void *held) {
    (void)future;
    if (!error) gate_open(*(gate *)held);
}

START_TEST(a_callback_opens_the_gate_of_a_later_submission) {
    /* On one stream and asleep is where a callback is most tempted to wait for later work. */
    remake_runtime(WEIR_RUNTIME_OPTIONS(.policy = _i & 1 ? WEIR_POLICY_SINGLE : WEIR_POLICY_DEFAULT,
                                        .poll_us = _i & 2 ? WEIR_POLL_NEVER : 0));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    gate held = gate_new();
    outcome second = {0};
    weir_unref(submit_with(add(x, 1), WEIR_SUBMIT_OPTIONS(.on_done = open_gate, .data = &held)));
    start(weir_op_uses(gated(held, add(x, 1)), WEIR_USES(weir_updates(x))), &second);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    gate_free(held);
    ASSERT_SUCCEEDED(second);
    ASSERT_ALL(x, 2);
}
END_TEST

enum { LINKS = 1000000, LINKS_PER_KERNEL = 1000 };

static void *run_long_chain(void *x) {
    weir_device_op *nothing = weir_op_empty(), *chain = weir_op_empty();
    for (int i = 0; i < LINKS; i++)
        chain = WEIR_THEN(chain, i % LINKS_PER_KERNEL ? weir_ref(nothing) : add(x, 1));
    weir_unref(nothing);
    WEIR_AUTO weir_runtime *own = weir_runtime_new(NULL, ctx, NULL, &err);
    weir_sync(own, chain, &err);
    return NULL;
}

START_TEST(a_chain_of_a_million_ops_on_a_small_stack) {
#ifdef __SANITIZE_THREAD__
    const size_t stack_bytes = 2 * MIB; /* the sanitizer keeps its own state there */
#else
    const size_t stack_bytes = MIB / 4;
#endif
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, stack_bytes), 0);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, &attributes, run_long_chain, x), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    ASSERT_ALL(x, LINKS / LINKS_PER_KERNEL);
}
END_TEST

START_TEST(double_an_op_sixty_times) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    weir_device_op *op = add(x, 1);
    for (int i = 0; i < 60; i++) op = WEIR_THEN(weir_ref(op), op);
    ASSERT_REFUSED(op, WEIR_ERR_LIMIT, "limit of 4194304 nodes");
}
END_TEST

typedef struct {
    weir_future *own, *waiting;
    outcome first, cancelled, submitted, closed;
} meddling;

static void do_everything(weir_future *future, const weir_error *error, void *data) {
    meddling *state = data;
    note_done(future, error, &state->first);
    start(weir_op_empty(), &state->submitted);
    ck_assert(!weir_future_cancel(future));
    ck_assert(weir_future_cancel(state->waiting));
    weir_unref(state->own);
    weir_unref(state->waiting);
    ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_DRAIN, note_destroyed, &state->closed, &err));
    weir_unref(rt);
    rt = NULL;
    ck_assert_int_eq(state->cancelled.calls + state->submitted.calls, 0);
}

START_TEST(submit_cancel_release_and_close_from_a_callback) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    meddling state = {0};
    state.waiting = submit(weir_op_wait_promise(never), &state.cancelled);
    state.own = submit_with(add(x, 1), WEIR_SUBMIT_OPTIONS(.on_done = do_everything, .data = &state));
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ck_assert_int_eq(state.first.calls, 1);
    ASSERT_ENDED(state.cancelled, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_SUCCEEDED(state.submitted);
    ck_assert_int_eq(state.closed.destroyed, 1);
}
END_TEST

START_TEST(release_context_module_runtime_graph_and_buffers_in_every_order) {
    enum { HANDLES = 5, ORDERS = 120 };
    /* Setting up is slow on a GPU, and the order in which handles go does not depend on the device. */
    for (int order = 0; order < ORDERS; order += on_gpu() ? 13 : 1) {
        weir_context *context = open_context((weir_context_options){0});
        weir_module *module = test_kernels_load(context, &err);
        weir_runtime *runtime = weir_runtime_new(
            loop, context, WEIR_RUNTIME_OPTIONS(.streams = 2, .staging_bytes = 3 * MIB), &err);
        weir_buffer *x = weir_buffer_new(context, WEIR_U32, N, &err);
        weir_graph *graph =
            weir_graph_freeze(runtime, test_kernels_iota(module, weir_launch_1d(N), N, 8, x), NULL, &err);
        uint32_t result[N] = {0};
        weir_unref(weir_submit(runtime, WEIR_ALL(weir_op_replay(graph), download(result, x)), NULL, &err));
        ASSERT_ERROR(err, WEIR_OK, "");

        void *handles[HANDLES] = {context, module, runtime, graph, x};
        for (int left = HANDLES, digits = order; left; digits /= left--) {
            weir_handle_unref(handles[digits % left]);
            handles[digits % left] = handles[left - 1];
        }
        ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
        ASSERT_HOST_IOTA(result, N, 8);
    }
}
END_TEST

void add_lifetime_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "lifetime");
    tcase_add_test(tests, cancel_and_release_everything_behind_a_gate_then_allocate);
    tcase_add_loop_test(tests, release_a_buffer_or_a_views_parent_before_its_reader_runs, 0, 4);
    tcase_add_test(tests, write_read_and_write_from_three_submissions);
    tcase_add_test(tests, read_what_an_earlier_submission_writes_after_a_host_step);
    tcase_add_loop_test(tests, download_to_plain_memory_and_upload_from_it_again, 0, 2);
    tcase_add_test(tests, read_a_cancelled_runs_output_from_its_callback);
    tcase_add_loop_test(tests, a_callback_opens_the_gate_of_a_later_submission, 0, 4);
    tcase_add_test(tests, a_chain_of_a_million_ops_on_a_small_stack);
    tcase_add_test(tests, double_an_op_sixty_times);
    tcase_add_test(tests, submit_cancel_release_and_close_from_a_callback);
    tcase_add_test(tests, release_context_module_runtime_graph_and_buffers_in_every_order);
}
