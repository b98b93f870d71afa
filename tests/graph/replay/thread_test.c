/* Freezing on other threads while the loop goes on. Only the main thread asserts. */
#include "freezing.h"

#include <pthread.h>
#include <stdatomic.h>

enum { N = 64, THREADS = 3, FREEZES = 8 };

typedef struct {
    pthread_t thread;
    weir_device_op *op;
    weir_graph *graphs[FREEZES];
    weir_error error;
} freezer;

static atomic_int threads_done;

static void *freeze_often(void *data) {
    freezer *self = data;
    for (int i = 0; i < FREEZES; i++)
        self->graphs[i] = weir_graph_freeze(rt, weir_ref(self->op), NULL, &self->error);
    threads_done++;
    return NULL;
}

static void start_freezers(freezer *freezers, weir_device_op *op) {
    threads_done = 0;
    for (freezer *each = freezers; each < freezers + THREADS; each++) {
        *each = (freezer){.op = op};
        ck_assert_int_eq(pthread_create(&each->thread, NULL, freeze_often, each), 0);
    }
}

static void join(freezer *done) {
    pthread_join(done->thread, NULL);
    ASSERT_ERROR(done->error, WEIR_OK, "");
}

/* The threads and the loop share one op, with its buffers, its temps and its control flow. */
START_TEST(threads_freeze_an_op_that_the_loop_keeps_running) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *turns = new_u32(1, 2), *one = weir_temp(WEIR_U32, N);
    weir_device_op *add_five = WEIR_ALL(fill(one, 1), mix(x, one), weir_op_repeat(turns, add(x, 1)));
    freezer freezers[THREADS];
    start_freezers(freezers, add_five);
    uint32_t runs = 0;
    do {
        ASSERT_RUNS(weir_ref(add_five));
        runs++;
    } while (threads_done < THREADS);

    for (freezer *each = freezers; each < freezers + THREADS; each++) {
        join(each);
        for (int i = 0; i < FREEZES; i++) {
            ASSERT_RUNS(weir_op_replay(each->graphs[i]));
            weir_unref(each->graphs[i]);
        }
    }
    weir_unref(add_five);
    ASSERT_ALL(x, 5 * (runs + THREADS * FREEZES));
}
END_TEST

/* A freeze inlines a replay, so it must read nothing of that graph that a replay changes. */
START_TEST(threads_freeze_a_replay_while_its_graph_runs_and_the_runtime_gains_a_context) {
    WEIR_AUTO weir_graph *inner = freeze(request(N));
    weir_device_op *replay = weir_op_replay(inner);
    WEIR_AUTO weir_context *second = open_context((weir_context_options){0});
    uint32_t in[N], out[N];
    count_from(1, in, N);
    freezer freezers[THREADS];
    start_freezers(freezers, replay);
    ASSERT_OK(weir_runtime_add_context(rt, second, &err));
    do {
        ASSERT_RUNS(replay_on_host(inner, in, out, N));
    } while (threads_done < THREADS);

    for (freezer *each = freezers; each < freezers + THREADS; each++) {
        join(each);
        for (uint32_t i = 0; i < FREEZES; i++) {
            count_from(i, in, N);
            ASSERT_RUNS(replay_on_host(each->graphs[i], in, out, N));
            ASSERT_ANSWERS(out, N, i);
            weir_unref(each->graphs[i]);
        }
    }
    weir_unref(replay);
}
END_TEST

void add_thread_tests(Suite *suite) {
    TCase *tests = add_case(suite, "threads");
    tcase_add_test(tests, threads_freeze_an_op_that_the_loop_keeps_running);
    tcase_add_test(tests, threads_freeze_a_replay_while_its_graph_runs_and_the_runtime_gains_a_context);
}
