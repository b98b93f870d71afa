/* The header through which graph/ uses async/, from a layer that includes nothing else of it. */
#include "async/runtime/extension.h"
#include "expect.h"

#include <pthread.h>

enum { N = 64, VALUE = 7 };

/* A kind of step that fills a buffer, and notes each call that it gets as a letter. */
typedef struct {
    weir_device_op op;
    weir_buffer *to;
    char *calls;
} noting_op;

static void note(const weir__step *step, char call) {
    char *calls = ((const noting_op *)step->op)->calls;
    calls[strlen(calls)] = call;
}

static void begin(weir__step *step) {
    note(step, 'b');
}

static bool prepare(weir__step *step) {
    note(step, 'p');
    return true;
}

static void make_command(const weir__step *step, const weir__values *values, weir__command *command) {
    note(step, 'c');
    weir__command_fill(command, weir__address(step->accesses, values), N * sizeof(uint32_t),
                       weir_arg_u32(VALUE));
}

static void issued(weir__step *step, weir__timeline *timeline) {
    (void)timeline;
    note(step, 'i');
}

static bool finish(weir__step *step) {
    note(step, 'f');
    return true;
}

static void release(weir__step *step) {
    note(step, 'r');
}

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    static const weir__step_kind kind = {.name = "noting",
                                         .command = make_command,
                                         .begin = begin,
                                         .prepare = prepare,
                                         .issued = issued,
                                         .finish = finish,
                                         .release = release};
    weir__access access;
    if (!weir__resolve(lowering, ((const noting_op *)op)->to, WEIR__WRITE, "to", &access))
        weir__add_step(lowering, &kind, op, &access, 1, 0);
    return lowering->error.status;
}

static weir_device_op *noting_fill(weir_buffer *to, char *calls) {
    noting_op *noting = weir__op_new(sizeof *noting, WEIR__OP_LEAF, lower, free);
    noting->to = to;
    noting->calls = calls;
    return &noting->op;
}

START_TEST(a_new_kind_of_step_is_ordered_and_called_in_the_stated_order) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    char calls[16] = "";
    ASSERT_RUNS(WEIR_ALL(add(x, 100), noting_fill(x, calls), add(x, 1)));
    ck_assert_str_eq(calls, "bpcifr");
    ASSERT_ALL(x, VALUE + 1);
}
END_TEST

START_TEST(a_skipped_step_is_only_begun_and_released) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    ASSERT_OK(weir_promise_reject(promise, "no", &err));
    char calls[16] = "";
    ASSERT_FAILS(after(promise, noting_fill(x, calls)), WEIR_ERR_USER, "no");
    ck_assert_str_eq(calls, "br");
}
END_TEST

typedef struct {
    weir_device_op *op;
    weir__plan *plan;
    bool ordered;
    weir_error error;
} planning;

static void *make_plan(void *data) {
    planning *job = data;
    job->plan = weir__runtime_plan(rt, WEIR__FOR_FREEZE, job->op, &job->error);
    job->ordered = job->plan && weir__plan_order(job->plan);
    return NULL;
}

START_TEST(another_thread_plans_an_op_while_it_runs) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    planning job = {.op = WEIR_ALL(add(x, 1), add(y, 1), add(x, 1))};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, make_plan, &job), 0);
    ASSERT_RUNS(weir_ref(job.op));
    pthread_join(thread, NULL);

    ASSERT_ERROR(job.error, WEIR_OK, "");
    ck_assert(job.ordered);
    ck_assert_uint_eq(job.plan->steps.count, 3);
    const weir__step *first = job.plan->steps.first, *second = first->next, *third = second->next;
    ck_assert_ptr_null(second->in);
    ck_assert_ptr_eq(third->in->from, first);
    ck_assert_ptr_null(third->in->next_in);
    ASSERT_ALL(x, 2);
    weir__plan_free(job.plan);
    weir_unref(job.op);
}
END_TEST

typedef struct {
    weir__plan_hook hook;
    size_t offers, steps_seen, edges_seen, destroyed;
} watcher;

static void offer(weir__plan_hook *hook, weir__plan *plan) {
    watcher *watch = WEIR__CONTAINER(hook, watcher, hook);
    watch->offers++;
    watch->steps_seen += plan->steps.count;
    for (const weir__step *step = plan->steps.first; step; step = step->next)
        watch->edges_seen += step->in != NULL;
}

static void destroy_watcher(weir__plan_hook *hook) {
    WEIR__CONTAINER(hook, watcher, hook)->destroyed++;
}

START_TEST(a_hook_sees_each_plan_with_its_edges) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    watcher watch = {.hook = {.offer = offer, .destroy = destroy_watcher}};
    remake_runtime(WEIR_RUNTIME_OPTIONS(.graph_cache_entries = WEIR_GRAPH_CACHE_OFF));
    weir__runtime_set_plan_hook(rt, &watch.hook);
    ASSERT_RUNS(WEIR_ALL(add(x, 1), add(x, 1)));
    ASSERT_RUNS(WEIR_ALL(add(x, 1), add(x, 1), add(x, 1)));
    ck_assert_uint_eq(watch.offers, 2);
    ck_assert_uint_eq(watch.steps_seen, 5);
    ck_assert_uint_eq(watch.edges_seen, 3);
    ASSERT_ALL(x, 5);

    ck_assert_uint_eq(watch.destroyed, 0);
    remake_runtime(NULL);
    RUN_UNTIL(watch.destroyed);
    ck_assert_uint_eq(watch.destroyed, 1);
}
END_TEST

void add_extension_tests(Suite *suite) {
    TCase *tests = add_case(suite, "extension");
    tcase_add_test(tests, a_new_kind_of_step_is_ordered_and_called_in_the_stated_order);
    tcase_add_test(tests, a_skipped_step_is_only_begun_and_released);
    tcase_add_test(tests, another_thread_plans_an_op_while_it_runs);
    tcase_add_test(tests, a_hook_sees_each_plan_with_its_edges);
}
