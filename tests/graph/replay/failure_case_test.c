/* Ways in which captured graphs fail their users. */
#include "freezing.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

enum { N = 256 };

START_TEST(freeze_an_increment_and_replay_it_five_times) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = freeze(add(x, 1));
    ASSERT_ALL(x, 0);
    for (int i = 0; i < 5; i++) start(weir_op_replay(graph), NULL);
    drain();
    ASSERT_ALL(x, 5);
}
END_TEST

START_TEST(release_what_a_graph_uses_and_churn_the_pools) {
    weir_buffer *weights = new_u32(N, 4), *bias = new_pinned_u32(N, 1), *temp = weir_temp(WEIR_U32, N),
                *out = weir_slot("out", WEIR_U32, N);
    WEIR_AUTO weir_graph *graph =
        freeze(WEIR_ALL(weir_op_copy(temp, bias), mix(temp, weights), weir_op_copy(out, temp)));
    weir_unref(weights);
    weir_unref(bias);
    weir_unref(temp);
    weir_unref(out);
    weir_unref(mod);
    mod = NULL;
    ASSERT_OK(weir_context_trim(ctx, &err));
    weir_buffer *churn[16];
    for (size_t i = 0; i < LENGTH(churn); i++) churn[i] = i % 2 ? new_u32(N, 99) : new_pinned_u32(N, 99);

    uint32_t result[N];
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_host("out", result, sizeof result)));
    ASSERT_HOST_ALL(result, N, 13);
    for (size_t i = 0; i < LENGTH(churn); i++) {
        ASSERT_ALL(churn[i], 99);
        weir_unref(churn[i]);
    }
}
END_TEST

typedef struct {
    atomic_bool stop;
    atomic_int rounds;
    weir_error error;
} neighbour;

static void *allocate_and_synchronize(void *data) {
    neighbour *self = data;
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &self->error);
    for (; !self->stop; self->rounds++) {
        weir_buffer *x = weir_buffer_new(ctx, WEIR_U8, 3 * MIB, &self->error);
        weir_stream_fill(stream, x, weir_arg_u8(1), &self->error);
        weir_unref(x);
        weir_stream_sync(stream, &self->error);
        weir_context_trim(ctx, &self->error);
    }
    return NULL;
}

START_TEST(freeze_while_another_thread_allocates_frees_and_synchronizes) {
    neighbour other = {0};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, allocate_and_synchronize, &other), 0);
    uint32_t in[N], out[N];
    for (uint32_t i = 0; i < 10 || other.rounds < 10; i++) {
        WEIR_AUTO weir_graph *graph = freeze(request(N));
        count_from(i, in, N);
        ASSERT_RUNS(replay_on_host(graph, in, out, N));
        ASSERT_ANSWERS(out, N, i);
    }
    other.stop = true;
    pthread_join(thread, NULL);
    ASSERT_ERROR(other.error, WEIR_OK, "");
}
END_TEST

START_TEST(bind_two_slots_or_a_slot_and_a_held_buffer_to_the_same_memory) {
    WEIR_AUTO weir_buffer *a = weir_slot("a", WEIR_U32, N), *b = weir_slot("b", WEIR_U32, N),
                          *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *two_slots = freeze(WEIR_ALL(add(a, 1), add(b, 2))),
                         *slot_and_held = freeze(WEIR_ALL(add(a, 1), add(x, 2)));
    ck_assert_ptr_null(weir_submit(
        rt, WEIR_BIND(weir_op_replay(two_slots), weir_bind_buffer("a", x), weir_bind_buffer("b", x)), NULL,
        &err));
    ck_assert_ptr_nonnull(strstr(err.message, "'a'"));
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "'b'");
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(slot_and_held), weir_bind_buffer("a", x)), WEIR_ERR_INVALID,
                   "'a'");
    ASSERT_ALL(x, 0);
}
END_TEST

START_TEST(slots_may_share_memory_that_is_only_read_or_already_ordered) {
    WEIR_AUTO weir_buffer *a = weir_slot("a", WEIR_U32, N), *b = weir_slot("b", WEIR_U32, N),
                          *x = new_u32(N, 1), *y = new_u32(N, 0), *z = new_u32(N, 0);
    WEIR_AUTO weir_graph *readers = freeze(WEIR_ALL(mix(y, a), mix(z, b))), *in_place = freeze(request(N));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(readers), weir_bind_buffer("a", x), weir_bind_buffer("b", x)));
    ASSERT_ALL(y, 3);
    ASSERT_ALL(z, 3);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(in_place), weir_bind_buffer("in", x), weir_bind_buffer("out", x)));
    ASSERT_ALL(x, 8);
    uint32_t host[N];
    count_from(2, host, N);
    ASSERT_RUNS(replay_on_host(in_place, host, host, N));
    ASSERT_ANSWERS(host, N, 2);
}
END_TEST

START_TEST(a_const_restrict_kernel_reads_the_index_written_before_it) {
    WEIR_AUTO weir_buffer *table = new_u32(N, 0), *index = new_u32(1, 0), *found = weir_temp(WEIR_U32, 1),
                          *out = weir_slot("out", WEIR_U32, 1);
    ASSERT_RUNS(iota(table, 1000));
    WEIR_AUTO weir_graph *graph = freeze(
        WEIR_ALL(weir_op_scalar_slot(test_kernels_set_late(mod, ONE_THREAD, 0, index), "value", "index"),
                 test_kernels_gather(mod, ONE_THREAD, N, index, table, found), weir_op_copy(out, found)));
    uint32_t results[N];
    for (uint32_t i = 0; i < N; i++)
        start(WEIR_BIND(weir_op_replay(graph), weir_bind_scalar("index", weir_arg_u32(i)),
                        weir_bind_host("out", &results[i], sizeof *results)),
              NULL);
    drain();
    ASSERT_HOST_IOTA(results, N, 1000);
}
END_TEST

START_TEST(fail_a_freeze_then_freeze_again) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *huge = weir_temp(WEIR_U32, (size_t)1 << 40),
                          *part = view(huge, 0, N);
    int calls = 0;
    ASSERT_NULL(weir_graph_freeze(rt, WEIR_THEN(add(x, 1), count_call(&calls)), NULL, &err),
                WEIR_ERR_UNSUPPORTED, "cannot be frozen");
    ASSERT_NULL(weir_graph_freeze(rt, WEIR_THEN(add(x, 1), fill(part, 1)), NULL, &err), WEIR_ERR_NO_MEMORY,
                "cannot allocate");
    WEIR_AUTO weir_graph *graph = freeze(add(x, 1));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(x, 1);
}
END_TEST

START_TEST(sixty_four_replays_in_flight_each_with_its_own_input) {
    enum { REPLAYS = 64 };
    WEIR_AUTO weir_graph *graph = freeze_with(request(N), WEIR_GRAPH_OPTIONS(.max_instances = _i ? 1 : 0));
    static uint32_t in[REPLAYS][N], out[REPLAYS][N];
    memset(out, 0, sizeof out);
    for (uint32_t i = 0; i < REPLAYS; i++) {
        count_from(1000 * i, in[i], N);
        start(replay_on_host(graph, in[i], out[i], N), NULL);
    }
    ck_assert_uint_eq(counter(WEIR_RUNTIME_PENDING), REPLAYS);
    drain();
    for (uint32_t i = 0; i < REPLAYS; i++) ASSERT_ANSWERS(out[i], N, 1000 * i);
    ck_assert_uint_le(weir_graph_counter(graph, WEIR_GRAPH_INSTANCES), _i ? 1 : 8);
}
END_TEST

START_TEST(a_full_batch_of_nan_then_one_row) {
    enum { ROWS = 8, WIDTH = 4, CELLS = ROWS * WIDTH };
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_F32, CELLS), *out = weir_slot("out", WEIR_F32, ROWS),
                          *x = weir_temp(WEIR_F32, CELLS), *y = weir_temp(WEIR_F32, ROWS);
    weir_device_op *op =
        WEIR_ALL(weir_op_copy(x, in), weir_op_fill(y, weir_arg_f32(0)),
                 weir_op_scalar_slot(test_kernels_sum_rows(mod, weir_launch_1d(ROWS), ROWS, WIDTH, x, y),
                                     "rows", "rows"),
                 weir_op_copy(out, y));
    WEIR_AUTO weir_graph *graph = freeze_with(weir_ref(op), WEIR_GRAPH_OPTIONS(.max_instances = 1));
    float batch[CELLS], replayed[ROWS], eager[ROWS];
    for (int i = 0; i < CELLS; i++) batch[i] = NAN;
    weir_binding input = weir_bind_host("in", batch, sizeof batch),
                 one_row = weir_bind_scalar("rows", weir_arg_u32(1));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), input, weir_bind_host("out", replayed, sizeof replayed)));
    ck_assert_float_nan(replayed[ROWS - 1]);

    memcpy(batch, (float[]){1, 2, 3, 4.5F}, WIDTH * sizeof(float));
    ASSERT_RUNS(
        WEIR_BIND(weir_op_replay(graph), input, one_row, weir_bind_host("out", replayed, sizeof replayed)));
    ASSERT_RUNS(WEIR_BIND(op, input, one_row, weir_bind_host("out", eager, sizeof eager)));
    ck_assert_float_eq(replayed[0], 10.5F);
    ck_assert_mem_eq(replayed, eager, sizeof eager);
}
END_TEST

START_TEST(a_thousand_rounds_of_freeze_replay_and_release) {
    enum { ROUNDS = 1000, CHECK_EVERY = 100 };
    size_t handles = 0, device = 0, pinned = 0;
    uint32_t in[N], out[N];
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        weir_graph *graph = freeze(request(N));
        count_from(round, in, N);
        start(replay_on_host(graph, in, out, N), NULL);
        if (round % 2) drain();
        weir_unref(graph);
        drain();
        ASSERT_ANSWERS(out, N, round);
        if (round % CHECK_EVERY) continue;
        size_t live = weir_testing_live_handles(); /* which also waits for releases in the background */
        if (round == CHECK_EVERY) {
            handles = live;
            device = device_in_use();
            pinned = counter(WEIR_RUNTIME_PINNED_IN_USE);
        }
        ck_assert_uint_eq(live, handles);
        ck_assert_uint_eq(device_in_use(), device);
        ck_assert_uint_eq(counter(WEIR_RUNTIME_PINNED_IN_USE), pinned);
    }
}
END_TEST

void add_failure_case_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "failure_case");
    tcase_add_test(tests, freeze_an_increment_and_replay_it_five_times);
    tcase_add_test(tests, release_what_a_graph_uses_and_churn_the_pools);
    tcase_add_test(tests, freeze_while_another_thread_allocates_frees_and_synchronizes);
    tcase_add_test(tests, bind_two_slots_or_a_slot_and_a_held_buffer_to_the_same_memory);
    tcase_add_test(tests, slots_may_share_memory_that_is_only_read_or_already_ordered);
    tcase_add_test(tests, a_const_restrict_kernel_reads_the_index_written_before_it);
    tcase_add_test(tests, fail_a_freeze_then_freeze_again);
    tcase_add_loop_test(tests, sixty_four_replays_in_flight_each_with_its_own_input, 0, 2);
    tcase_add_test(tests, a_full_batch_of_nan_then_one_row);
    tcase_add_test(tests, a_thousand_rounds_of_freeze_replay_and_release);
}
