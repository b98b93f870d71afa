/* Fails each host allocation, and then each driver call, of a typical program in turn. The program goes on
 * after a failure with whatever handles it has, as one that shares a weir_error between its calls would. */
#include "arithmetic.h"
#include "model_kernels.h"
#include "support.h"

#include <inttypes.h>
#include <string.h>

enum { N = 16, REPLAYS = 3 };
enum { PRODUCER, CONSUMER, FIRST_REPLAY, RUNS = FIRST_REPLAY + REPLAYS };
enum { LEFT_SALT = 1, RIGHT_SALT, MERGE_SALT, HOST_SALT, NEXT_SALT, GRAPH_SALT, STREAM_SALT, FILLER };

typedef uint32_t values[N];

typedef struct {
    uint64_t nth;
    weir_error error; /* the first of any call */
    weir_context *context;
    weir_module *module;
    weir_runtime *runtime;
    weir_buffer *weights, *state, *report;
    struct {
        outcome seen;
        bool accepted;
        values result;
    } runs[RUNS];
    int host_step_destroyed, continuation_destroyed, runtime_destroyed;
} trial;

static const weir_launch one_thread = {.grid = {1}, .block = {1}};
static const values input = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
static const values weights = {2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 9, 0, 4, 5};

#define EXPECT(t, condition) \
    if (!(condition))        \
    ck_abort_msg("failing number %" PRIu64 " (%s): %s", (t)->nth, (t)->error.message, #condition)

static weir_device_op *derive(const trial *t, uint32_t salt, weir_buffer *y, weir_buffer *x) {
    return model_kernels_derive(t->module, one_thread, 0, salt, N, x, N, y);
}

static weir_device_op *stir(const trial *t, uint32_t salt, weir_buffer *y, weir_buffer *x) {
    return model_kernels_stir(t->module, one_thread, 0, salt, N, x, N, y);
}

static void count_runtime(void *data) {
    ((trial *)data)->runtime_destroyed++;
}

static void count_host_step(void *data) {
    ((trial *)data)->host_step_destroyed++;
}

static void count_continuation(void *data) {
    ((trial *)data)->continuation_destroyed++;
}

static void set_up(trial *t) {
    t->context = weir_context_new(WEIR_CONTEXT_OPTIONS(.device = "cpu"), &t->error);
    t->module = model_kernels_load(t->context, &t->error);
    t->runtime = weir_runtime_new(loop, t->context,
                                  WEIR_RUNTIME_OPTIONS(.streams = 3, .poll_us = WEIR_POLL_NEVER,
                                                       .staging_bytes = 3 << 20, .data = t,
                                                       .destroy_data = count_runtime),
                                  &t->error);
    t->weights = weir_buffer_from_host(t->context, WEIR_U32, weights, N, &t->error);
    weir_buffer_seal(t->weights, &t->error);
    t->state = weir_buffer_new(t->context, WEIR_U32, N, &t->error);
    t->report = weir_buffer_new_pinned(t->context, WEIR_U32, N, &t->error);
}

static void submit_run(trial *t, int run, weir_device_op *op) {
    WEIR_AUTO weir_future *future =
        weir_submit(t->runtime, op, WEIR_SUBMIT_OPTIONS(NOTING(&t->runs[run].seen)), &t->error);
    t->runs[run].accepted = future != NULL;
}

/* Two branches from an upload, which meet in `state`. */
static weir_device_op *producer(trial *t) {
    WEIR_AUTO weir_buffer *from = weir_host_const(WEIR_U32, input, N);
    WEIR_AUTO weir_buffer *to = weir_host(WEIR_U32, t->runs[PRODUCER].result, N);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, N), *left = weir_temp(WEIR_U32, N);
    weir_device_op *upload = weir_op_shared(weir_op_copy(x, from));
    weir_device_op *left_branch = WEIR_THEN(weir_ref(upload), derive(t, LEFT_SALT, left, x));
    weir_device_op *right_branch = WEIR_THEN(upload, derive(t, RIGHT_SALT, t->state, x));
    return weir_op_label(
        WEIR_ALL(left_branch, right_branch, stir(t, MERGE_SALT, t->state, left), weir_op_copy(to, t->state)),
        "producer");
}

static weir_status stir_report(void *data, void *const *memory, weir_error *error) {
    (void)data, (void)error;
    stir_values(HOST_SALT, N, weights, N, memory[0]);
    return WEIR_OK;
}

static weir_device_op *finish_report(void *data, void *const *memory) {
    (void)memory;
    trial *t = data;
    WEIR_AUTO weir_buffer *to = weir_host(WEIR_U32, t->runs[CONSUMER].result, N);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, N);
    return WEIR_ALL(derive(t, NEXT_SALT, x, t->report), weir_op_copy(to, x));
}

static weir_device_op *consumer(trial *t) {
    weir_device_op *on_host =
        weir_op_host_on_pool(stir_report, WEIR_FUNCTION_OPTIONS(.data = t, .destroy_data = count_host_step,
                                                                .uses = WEIR_USES(weir_updates(t->report))));
    return weir_op_and_then(WEIR_ALL(weir_op_copy(t->report, t->state), on_host), finish_report,
                            WEIR_FUNCTION_OPTIONS(.data = t, .destroy_data = count_continuation,
                                                  .uses = WEIR_USES(weir_reads(t->report))));
}

static void freeze_and_replay(trial *t) {
    WEIR_AUTO weir_buffer *in = weir_slot("in", WEIR_U32, N), *out = weir_slot("out", WEIR_U32, N);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, N), *y = weir_temp(WEIR_U32, N);
    weir_device_op *body = WEIR_ALL(weir_op_copy(x, in), weir_op_fill(y, weir_arg_u32(FILLER)),
                                    weir_op_scalar_slot(stir(t, 0, y, x), "salt", "salt"),
                                    stir(t, GRAPH_SALT, y, t->weights), weir_op_copy(out, y));
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(t->runtime, body, NULL, &t->error);
    for (int run = FIRST_REPLAY; run < RUNS; run++)
        submit_run(t, run,
                   WEIR_BIND(weir_op_replay(graph), weir_bind_host_const("in", input, sizeof input),
                             weir_bind_host("out", t->runs[run].result, sizeof(values)),
                             weir_bind_scalar("salt", weir_arg_u32((uint32_t)run))));
}

static void use_a_stream(trial *t) {
    weir_error error = {0};
    WEIR_AUTO weir_stream *stream = weir_stream_new(t->context, &error);
    WEIR_AUTO weir_buffer *x = weir_buffer_new(t->context, WEIR_U32, N, &error);
    WEIR_AUTO weir_buffer *y = weir_buffer_new_pinned(t->context, WEIR_U32, N, &error);
    weir_stream_fill(stream, x, weir_arg_u32(FILLER), &error);
    model_kernels_stir_on(stream, t->module, one_thread, 0, STREAM_SALT, N, t->weights, N, x, &error);
    weir_stream_copy(stream, y, x, &error);
    WEIR_AUTO weir_event *event = weir_stream_record(stream, &error);
    weir_event_sync(event, &error);
    if (error.status) {
        weir_fail(&t->error, error.status, "%s", error.message);
        return;
    }
    values expected;
    for (int i = 0; i < N; i++) expected[i] = FILLER;
    stir_values(STREAM_SALT, N, weights, N, expected);
    EXPECT(t, memcmp(weir_buffer_data(y), expected, sizeof expected) == 0);
}

static void expected_result(int run, values result) {
    if (run >= FIRST_REPLAY) {
        for (int i = 0; i < N; i++) result[i] = FILLER;
        stir_values((uint32_t)run, N, input, N, result);
        stir_values(GRAPH_SALT, N, weights, N, result);
        return;
    }
    values left;
    derive_values(LEFT_SALT, N, input, N, left);
    derive_values(RIGHT_SALT, N, input, N, result);
    stir_values(MERGE_SALT, N, left, N, result);
    if (run == PRODUCER) return;
    stir_values(HOST_SALT, N, weights, N, result);
    derive_values(NEXT_SALT, N, result, N, result);
}

static void check_run(trial *t, int run) {
    const outcome *seen = &t->runs[run].seen;
    int due = t->runs[run].accepted;
    EXPECT(t, seen->calls == due && seen->retired == due && seen->destroyed == 1);
    EXPECT(t, due || t->error.status);
    if (seen->error.status) weir_fail(&t->error, seen->error.status, "%s", seen->error.message);
    /* A refused producer leaves no mark on `state`, so its consumer reads whatever is there. */
    if (!due || seen->error.status || (run == CONSUMER && !t->runs[PRODUCER].accepted)) return;
    values expected;
    expected_result(run, expected);
    EXPECT(t, memcmp(t->runs[run].result, expected, sizeof expected) == 0);
}

static void tear_down(trial *t) {
    weir_unref(t->report);
    weir_unref(t->state);
    weir_unref(t->weights);
    weir_unref(t->runtime);
    weir_unref(t->module);
    weir_unref(t->context);
    uv_run(loop, UV_RUN_DEFAULT);
}

/* A released stream lets go of its work in the background. */
static bool settles_at(size_t (*count)(void), size_t expected) {
    for (int ms = 0; ms < 5000 && count() != expected; ms++) uv_sleep(1);
    return count() == expected;
}

/* Returns whether the program got as far as the failure. */
static bool run_trial(bool (*fail_nth)(uint64_t), uint64_t nth) {
    size_t handles = weir_testing_live_handles(), driver_objects = weir_testing_live_driver_objects();
    trial t = {.nth = nth};
    fail_nth(nth);
    set_up(&t);
    submit_run(&t, PRODUCER, producer(&t));
    submit_run(&t, CONSUMER, consumer(&t));
    freeze_and_replay(&t);
    use_a_stream(&t);
    uv_run(loop, UV_RUN_DEFAULT);
    tear_down(&t);
    bool failed = !fail_nth(0);

    for (int run = 0; run < RUNS; run++) check_run(&t, run);
    EXPECT(&t, failed || !t.error.status);
    EXPECT(&t, !t.error.status || t.error.message[0]);
    EXPECT(&t, settles_at(weir_testing_live_handles, handles));
    EXPECT(&t, settles_at(weir_testing_live_driver_objects, driver_objects));
    EXPECT(&t, t.runtime_destroyed == 1);
    EXPECT(&t, t.host_step_destroyed == 1 && t.continuation_destroyed == 1);
    return failed;
}

static void sweep(bool (*fail_nth)(uint64_t), const char *what) {
    if (on_gpu() && skip("only the CPU device can fail driver calls and count what it holds")) return;
    uint64_t nth = 1;
    while (run_trial(fail_nth, nth)) nth++;
    ck_assert_uint_gt(nth, RUNS);
    printf("failed each of %" PRIu64 " %s\n", nth - 1, what);
    fflush(stdout);
}

START_TEST(each_host_allocation_fails) {
    sweep(weir_testing_fail_allocation, "host allocations");
}
END_TEST

START_TEST(each_driver_call_fails) {
    sweep(weir_testing_fail_driver_call, "driver calls");
}
END_TEST

int main(void) {
    Suite *suite = suite_create("sweep");
    TCase *tests = add_case(suite, "sweep");
    tcase_add_test(tests, each_host_allocation_fails);
    tcase_add_test(tests, each_driver_call_fails);
    return run_suite(suite, false);
}
