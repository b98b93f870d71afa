/* Senders, and runtimes on several threads. Only the main thread asserts. */
#include "expect.h"

#include <pthread.h>
#include <stdatomic.h>

enum { N = 64, THREADS = 4, RUNS = 200 };

typedef struct {
    pthread_t thread, loop_thread;
    weir_sender *sender;
    weir_buffer *own, *weights;
    uint32_t history[RUNS];
    int succeeded;
    weir_error error;
} client;

static void count_success(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    client *self = data;
    self->succeeded += !error && pthread_equal(pthread_self(), self->loop_thread);
}

static void *send_runs(void *data) {
    client *self = data;
    for (int i = 0; i < RUNS; i++)
        weir_sender_submit(self->sender, WEIR_ALL(add(self->own, 1), download(&self->history[i], self->own)),
                           WEIR_SUBMIT_OPTIONS(.on_done = count_success, .data = self), &self->error);
    weir_unref(self->sender);
    return NULL;
}

static void join(client *done) {
    pthread_join(done->thread, NULL);
    ASSERT_ERROR(done->error, WEIR_OK, "");
    ck_assert_int_eq(done->succeeded, RUNS);
}

START_TEST(each_senders_thread_keeps_its_order_and_the_loop_alive) {
    weir_sender *sender = weir_sender_new(rt, &err);
    client clients[THREADS];
    for (int i = 0; i < THREADS; i++) {
        clients[i] =
            (client){.loop_thread = pthread_self(), .sender = weir_ref(sender), .own = new_u32(1, 0)};
        ck_assert_int_eq(pthread_create(&clients[i].thread, NULL, send_runs, &clients[i]), 0);
    }
    weir_unref(sender);
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    for (int i = 0; i < THREADS; i++) {
        join(&clients[i]);
        ASSERT_HOST_IOTA(clients[i].history, RUNS, 1);
        weir_unref(clients[i].own);
    }
}
END_TEST

START_TEST(a_sender_reports_late_what_only_the_loop_can_find) {
    WEIR_AUTO weir_sender *sender = weir_sender_new(rt, &err);
    WEIR_AUTO weir_buffer *slot = weir_slot("in", WEIR_U32, N);
    outcome refused = {0}, failed = {0};
    ASSERT_STATUS(weir_sender_submit(sender, add(NULL, 1), WEIR_SUBMIT_OPTIONS(NOTING(&refused)), &err),
                  WEIR_ERR_INVALID, "parameter 'x'");
    ASSERT_OK(weir_sender_submit(sender, add(slot, 1), WEIR_SUBMIT_OPTIONS(NOTING(&failed)), &err));
    RUN_UNTIL(failed.destroyed);
    ASSERT_ENDED(failed, WEIR_ERR_INVALID, "slot 'in' is not bound");
    ck_assert_int_eq(refused.calls, 0);
    ck_assert_int_eq(refused.destroyed, 1);
}
END_TEST

START_TEST(closing_ends_a_senders_hold_on_the_loop) {
    WEIR_AUTO weir_sender *sender = weir_sender_new(rt, &err);
    outcome before = {0}, too_late = {0};
    ck_assert(uv_run(loop, UV_RUN_NOWAIT));
    ASSERT_OK(weir_sender_submit(sender, weir_op_empty(), WEIR_SUBMIT_OPTIONS(NOTING(&before)), &err));
    ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_DRAIN, NULL, NULL, &err));
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ASSERT_SUCCEEDED(before);
    ASSERT_STATUS(weir_sender_submit(sender, weir_op_empty(), WEIR_SUBMIT_OPTIONS(NOTING(&too_late)), &err),
                  WEIR_ERR_CLOSED, "closed");
    ck_assert_int_eq(too_late.destroyed, 1);
}
END_TEST

START_TEST(a_close_that_cancels_drops_what_was_sent_and_has_yet_to_arrive) {
    WEIR_AUTO weir_sender *sender = weir_sender_new(rt, &err);
    WEIR_AUTO weir_buffer *x = new_pinned_u32(N, 0);
    outcome sent = {0}, closed = {0};
    ASSERT_OK(
        weir_sender_submit(sender, add(x, 1), WEIR_SUBMIT_OPTIONS(NOTING(&sent), .timeout_ms = 60000), &err));
    ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_CANCEL, note_destroyed, &closed, &err));
    ck_assert_int_eq(uv_run(loop, UV_RUN_DEFAULT), 0);
    ASSERT_ENDED(sent, WEIR_ERR_CANCELLED, "cancelled");
    ck_assert_int_eq(closed.destroyed, 1);
    ASSERT_HOST_ALL(weir_buffer_data(x), N, 0);
}
END_TEST

START_TEST(a_sender_obeys_the_limit_on_pending_work) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.max_pending = 2));
    WEIR_AUTO weir_sender *sender = weir_sender_new(rt, &err);
    for (int i = 0; i < 2; i++) ASSERT_OK(weir_sender_submit(sender, weir_op_empty(), NULL, &err));
    ASSERT_STATUS(weir_sender_submit(sender, weir_op_empty(), NULL, &err), WEIR_ERR_LIMIT,
                  "limit of 2 pending");
    RUN_UNTIL(counter(WEIR_RUNTIME_COMPLETED) == 2);
}
END_TEST

static void *serve(void *data) {
    client *self = data;
    self->loop_thread = pthread_self();
    uv_loop_t own_loop;
    uv_loop_init(&own_loop);
    weir_runtime *runtime = weir_runtime_new(
        &own_loop, ctx, WEIR_RUNTIME_OPTIONS(.streams = 2, .staging_bytes = 3 * MIB), &self->error);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 1);
    for (uint32_t i = 0; i < RUNS; i++)
        weir_unref(weir_submit(
            runtime, WEIR_ALL(fill(temp, i), mix(temp, self->weights), download(&self->history[i], temp)),
            WEIR_SUBMIT_OPTIONS(.on_done = count_success, .data = self), &self->error));
    weir_unref(runtime);
    uv_run(&own_loop, UV_RUN_DEFAULT);
    if (uv_loop_close(&own_loop)) weir_fail(&self->error, WEIR_ERR_USER, "the loop still has handles");
    return NULL;
}

START_TEST(runtimes_on_several_threads_share_a_context_and_sealed_weights) {
    WEIR_AUTO weir_buffer *weights = new_u32(N, 5);
    ASSERT_OK(weir_buffer_seal(weights, &err));
    client clients[THREADS];
    for (int i = 0; i < THREADS; i++) {
        clients[i] = (client){.weights = weights};
        ck_assert_int_eq(pthread_create(&clients[i].thread, NULL, serve, &clients[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        join(&clients[i]);
        ASSERT_HOST_IOTA(clients[i].history, RUNS, 15);
    }
}
END_TEST

enum { MORE_THAN_A_QUEUE = 3000 };

typedef struct {
    weir_stream *stream;
    weir_buffer *x;
    atomic_int launched;
    weir_error error;
} flood;

static void *overfill_stream(void *data) {
    flood *work = data;
    for (int i = 0; i < MORE_THAN_A_QUEUE; i++) {
        test_kernels_add_on(work->stream, mod, weir_launch_1d(N), N, 1, work->x, &work->error);
        atomic_fetch_add(&work->launched, 1);
    }
    return NULL;
}

START_TEST(the_loop_does_not_wait_for_a_thread_whose_stream_is_full) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    gate held = gate_new();
    gate_launch(held, stream);
    flood work = {.stream = stream, .x = x};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, overfill_stream, &work), 0);
    RUN_UNTIL(atomic_load(&work.launched));
    for (int before = 0; before != atomic_load(&work.launched); uv_sleep(50))
        before = atomic_load(&work.launched);

    weir_error refusal = {0};
    weir_unref(weir_submit(rt, add(x, 1), NULL, &refusal));
    /* This grows the pool, which on a GPU may wait for the driver itself. */
    if (!on_gpu()) weir_unref(weir_buffer_new(ctx, WEIR_U8, 64 * MIB, &err));
    gate_open(held);
    pthread_join(thread, NULL);
    gate_free(held);
    ASSERT_ERROR(refusal, WEIR_ERR_BUSY, "in flight");
    ASSERT_ERROR(work.error, WEIR_OK, "");
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_ALL(x, MORE_THAN_A_QUEUE);
}
END_TEST

void add_thread_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "thread");
    tcase_add_test(tests, each_senders_thread_keeps_its_order_and_the_loop_alive);
    tcase_add_test(tests, a_sender_reports_late_what_only_the_loop_can_find);
    tcase_add_test(tests, closing_ends_a_senders_hold_on_the_loop);
    tcase_add_test(tests, a_close_that_cancels_drops_what_was_sent_and_has_yet_to_arrive);
    tcase_add_test(tests, a_sender_obeys_the_limit_on_pending_work);
    tcase_add_test(tests, runtimes_on_several_threads_share_a_context_and_sealed_weights);
    tcase_add_test(tests, the_loop_does_not_wait_for_a_thread_whose_stream_is_full);
}
