/* Traces, read back as a viewer would. */
#include "freezing.h"

#include <jansson.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static char folder[32], path[64];

static void make_folder(void) {
    snprintf(folder, sizeof folder, "/tmp/weir-trace-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/trace.json", folder);
}

static void remove_folder(void) {
    unlink(path);
    ck_assert_msg(!rmdir(folder), "a temporary file was left in %s", folder);
}

static json_t *read_trace(void) {
    json_error_t error;
    json_t *trace = json_load_file(path, 0, &error);
    ck_assert_msg(trace, "line %d: %s", error.line, error.text);
    return trace;
}

static json_t *written_trace(void) {
    ASSERT_OK(weir_trace_write(rt, path, &err));
    return read_trace();
}

static double number(const json_t *object, const char *key) {
    ck_assert_msg(json_is_number(json_object_get(object, key)), "no number '%s'", key);
    return json_number_value(json_object_get(object, key));
}

static double note(const json_t *trace, const char *key) {
    return number(json_object_get(trace, "otherData"), key);
}

static double end_of(const json_t *span) {
    return number(span, "ts") + number(span, "dur");
}

static bool has(const json_t *object, const char *key, const char *value) {
    const char *found = json_string_value(json_object_get(object, key));
    return found && !strcmp(found, value);
}

static json_t *find_nth(const json_t *trace, const char *key, const char *value, size_t nth) {
    const json_t *events = json_object_get(trace, "traceEvents");
    for (size_t i = 0; i < json_array_size(events); i++)
        if (has(json_array_get(events, i), key, value) && !nth--) return json_array_get(events, i);
    return NULL;
}

static size_t count(const json_t *trace, const char *key, const char *value) {
    size_t found = 0;
    while (find_nth(trace, key, value, found)) found++;
    return found;
}

static json_t *named(const json_t *trace, const char *name) {
    json_t *span = find_nth(trace, "name", name, 0);
    ck_assert_msg(span, "no span '%s'", name);
    return span;
}

static const char *track_of(const json_t *trace, const json_t *span) {
    const json_t *track;
    for (size_t i = 0; (track = find_nth(trace, "name", "thread_name", i)); i++)
        if (number(track, "tid") == number(span, "tid"))
            return json_string_value(json_object_get(json_object_get(track, "args"), "name"));
    return "";
}

START_TEST(a_trace_has_the_loop_and_the_device) {
    WEIR_AUTO weir_buffer *x = new_u32(64, 1), *y = new_u32(64, 2);
    int calls = 0;
    ASSERT_RUNS(iota(x, 0));
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    ASSERT_RUNS(WEIR_THEN(weir_op_label(add(x, 1), "first"), mix(y, x), count_call(&calls)));
    weir_trace_stop(rt);
    ASSERT_RUNS(iota(x, 0));

    json_t *trace = written_trace();
    const json_t *first = named(trace, "first: add"), *second = named(trace, "mix");
    ck_assert_uint_eq(count(trace, "cat", "device"), 2);
    ck_assert_ptr_nonnull(strstr(track_of(trace, first), "stream "));
    const char *on_loop[] = {"submit", "issue", "a host function", "callback"};
    for (size_t i = 0; i < LENGTH(on_loop); i++)
        ck_assert_str_eq(track_of(trace, named(trace, on_loop[i])), "loop");
    ck_assert(end_of(named(trace, "submit")) <= number(first, "ts"));
    ck_assert(end_of(first) <= number(second, "ts") + 0.001);
    ck_assert(note(trace, "dropped_events") == 0 && note(trace, "untimed_steps") == 0);
    json_decref(trace);
}

START_TEST(a_step_on_the_device_is_not_waited_for) {
    gate held = gate_new();
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    start(gate_op(held), NULL);
    RUN_UNTIL(gate_entered(held));
    json_t *trace = written_trace();
    ck_assert(note(trace, "unfinished_steps") == 1 && !count(trace, "cat", "device"));
    json_decref(trace);

    weir_trace_stop(rt);
    uv_sleep(30);
    gate_open(held);
    drain();
    gate_free(held);
    trace = written_trace();
    ck_assert(number(named(trace, "gate"), "dur") >= 29000);
    json_decref(trace);
}

START_TEST(every_replay_has_a_span) {
    enum { REPLAYS = 40 };
    WEIR_AUTO weir_buffer *x = new_u32(64, 0);
    WEIR_AUTO weir_graph *graph = freeze_with(WEIR_ALL(add(x, 1), add(x, 2)),
                                              WEIR_GRAPH_OPTIONS(.skip_passes = _i ? WEIR_PASS_ALL : 0));
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    for (int i = 0; i < REPLAYS; i++) start(weir_op_replay(graph), NULL);
    drain();
    json_t *trace = written_trace();
    ck_assert_uint_eq(count(trace, "name", "replay"), REPLAYS);
    ASSERT_ALL(x, 3 * REPLAYS);
    json_decref(trace);
}

START_TEST(steps_stay_in_place_as_the_base_moves) {
    WEIR_AUTO weir_buffer *x = new_u32(64, 0);
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    for (int i = 0; i < 3; i++) {
        uv_sleep(110);
        ASSERT_RUNS(add(x, 1));
    }
    json_t *trace = written_trace();
    for (size_t i = 0; i < 3; i++) {
        const json_t *step = find_nth(trace, "name", "add", i);
        ck_assert(number(step, "ts") >= number(find_nth(trace, "name", "submit", i), "ts"));
        ck_assert(end_of(step) <= number(find_nth(trace, "name", "callback", i), "ts") + 50000);
    }
    json_decref(trace);
}

START_TEST(the_ring_keeps_the_newest_of_a_chain_longer_than_the_queue) {
    enum { STEPS = 3000, KEPT = 16 };
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    gate held = gate_new();
    weir_device_op *chain = gate_op(held);
    for (int i = 0; i < STEPS; i++) chain = WEIR_THEN(chain, add(x, 1));
    ASSERT_OK(weir_trace_start(rt, WEIR_TRACE_OPTIONS(.max_events = KEPT), &err));
    start(WEIR_THEN(chain, weir_op_label(add(x, 1), "last")), NULL);
    run_for(50);
    gate_open(held);
    drain();
    gate_free(held);
    json_t *trace = written_trace();
    ck_assert_uint_eq(count(trace, "ph", "X"), KEPT);
    ck_assert(note(trace, "dropped_events") > STEPS - KEPT && note(trace, "untimed_steps") == 0);
    named(trace, "last: add");
    json_decref(trace);
}

START_TEST(callers_streams_have_tracks_up_to_a_limit) {
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    weir_stream *streams[70];
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    for (size_t i = 0; i < LENGTH(streams); i++) {
        streams[i] = weir_stream_new(ctx, &err);
        weir_unref(submit_with(add(x, 1), WEIR_SUBMIT_OPTIONS(.stream = streams[i])));
        drain();
    }
    for (size_t i = 0; i < LENGTH(streams); i++) weir_unref(streams[i]);
    json_t *trace = written_trace();
    ck_assert_str_eq(track_of(trace, named(trace, "add")), "caller's stream 0");
    ck_assert_str_eq(track_of(trace, find_nth(trace, "name", "add", LENGTH(streams) - 1)), "other streams");
    json_decref(trace);
}

START_TEST(labels_stay_text) {
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    char accents[401] = {0};
    for (size_t i = 0; i + 1 < sizeof accents; i++) accents[i] = "\xC3\xA9"[i % 2];
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    ASSERT_RUNS(
        WEIR_ALL(weir_op_label(add(x, 1), "\"},\n\\%s\xFF\xC0\x80"), weir_op_label(add(x, 1), accents)));
    json_t *trace = written_trace();
    named(trace, "\"},\n\\%s\xEF\xBF\xBD\xEF\xBF\xBD\xEF\xBF\xBD: add");
    const char *cut = json_string_value(json_object_get(find_nth(trace, "cat", "device", 1), "name"));
    ck_assert_ptr_nonnull(strstr(cut, "\xC3\xA9...: add"));
    json_decref(trace);
}

static void restart(weir_future *future, const weir_error *error, void *data) {
    (void)future, (void)error, (void)data;
    weir_trace_stop(rt);
    ASSERT_OK(weir_trace_write(rt, path, &err));
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
}

START_TEST(a_callback_can_start_another_trace) {
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    weir_unref(submit_with(add(x, 1), WEIR_SUBMIT_OPTIONS(.on_done = restart)));
    drain();
    json_t *first = read_trace(), *second = written_trace();
    ck_assert(count(first, "name", "add") == 1 && !count(second, "ph", "X"));
    json_decref(first);
    json_decref(second);
}

START_TEST(a_check_that_fails_is_in_the_trace) {
    WEIR_AUTO weir_buffer *code = new_u32(1, 1);
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    ASSERT_FAILS(weir_op_fail_if(code, (const char *[]){"a bad row"}, 1), WEIR_ERR_INVALID, "a bad row");
    json_t *trace = written_trace();
    ck_assert_uint_eq(count(trace, "name", "fail_if"), 1);
    json_decref(trace);
}

START_TEST(a_failed_write_leaves_the_old_file) {
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    json_t *before = written_trace();
    ASSERT_RUNS(add(x, 1));

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max});
    weir_trace_write(rt, path, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "too large");

    json_t *kept = read_trace();
    ck_assert(json_equal(before, kept));
    json_decref(before);
    json_decref(kept);
}

static bool (*const fail_nth[])(uint64_t) = {weir_testing_fail_allocation, weir_testing_fail_driver_call};

START_TEST(a_failed_start_keeps_the_last_trace) {
    if (_i && on_gpu() && skip("only the CPU device can fail a driver call")) return;
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    ASSERT_RUNS(add(x, 1));
    weir_trace_stop(rt);
    uint64_t failures = 0;
    for (;; failures++) {
        fail_nth[_i](failures + 1);
        weir_status status = weir_trace_start(rt, NULL, &err);
        bool unspent = fail_nth[_i](0);
        ck_assert(unspent == !status);
        if (unspent) break;
        ASSERT_ERROR(err, WEIR_ERR_NO_MEMORY, _i ? "starting a trace" : "host memory");
        ASSERT_RUNS(iota(x, 0));
        json_t *trace = written_trace();
        ck_assert(count(trace, "name", "add") == 1 && !count(trace, "name", "iota"));
        json_decref(trace);
    }
    ck_assert_uint_ge(failures, 2);
}

START_TEST(a_step_whose_timer_fails_runs_untimed) {
    if (on_gpu() && skip("only the CPU device can fail a driver call")) return;
    WEIR_AUTO weir_buffer *first = new_u32(1, 0);
    size_t untimed_runs = 0;
    bool unspent = false;
    for (uint64_t nth = 1; !unspent; nth++) {
        ASSERT_RUNS(add(first, 1)); /* refilling caches that a failure has emptied would shift the count */
        WEIR_AUTO weir_buffer *x = new_u32(1, 0);
        weir_device_op *op = add(x, 1);
        ASSERT_OK(weir_trace_start(rt, NULL, &err));
        fail_nth[_i](nth);
        weir_status status = weir_sync(rt, op, NULL);
        unspent = fail_nth[_i](0);
        drain();
        weir_trace_stop(rt);
        json_t *trace = written_trace();
        size_t timed = count(trace, "cat", "device"), untimed = (size_t)note(trace, "untimed_steps");
        ck_assert(note(trace, "unfinished_steps") == 0);
        json_decref(trace);
        if (status) continue;
        ck_assert_uint_eq(timed + untimed, 1);
        ASSERT_ALL(x, 1);
        untimed_runs += untimed;
    }
    ck_assert_uint_ge(untimed_runs, _i ? 4 : 1); /* making and recording each of two events; or their queue */
}

START_TEST(a_write_follows_a_link_to_a_new_file_and_an_old_one) {
    char link[sizeof path];
    snprintf(link, sizeof link, "%s/link", folder);
    ck_assert(!symlink("trace.json", link));
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(weir_trace_write(rt, link, &err));
        json_decref(read_trace());
        ck_assert_int_eq(readlink(link, (char[1]){0}, 1), 1);
    }
    ck_assert(!unlink(link) && !symlink("link", link));
    ASSERT_STATUS(weir_trace_write(rt, link, &err), WEIR_ERR_INVALID, "symbolic links");
    unlink(link);
}

START_TEST(wrong_calls_are_refused) {
    weir_trace_stop(NULL);
    weir_trace_stop(rt);
    ASSERT_STATUS(weir_trace_start(NULL, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_trace_write(NULL, path, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_trace_write(rt, path, &err), WEIR_ERR_INVALID, "no trace");
    ASSERT_STATUS(weir_trace_start(rt, WEIR_TRACE_OPTIONS(.max_events = SIZE_MAX), &err), WEIR_ERR_LIMIT,
                  "limit");
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    ASSERT_STATUS(weir_trace_start(rt, NULL, &err), WEIR_ERR_BUSY, "already");
    ASSERT_STATUS(weir_trace_write(rt, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_trace_write(rt, folder, &err), WEIR_ERR_INVALID, "Is a directory");
    char missing[sizeof path + 8];
    snprintf(missing, sizeof missing, "%s/below", path);
    ASSERT_STATUS(weir_trace_write(rt, missing, &err), WEIR_ERR_INVALID, "No such file");
}

void add_trace_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "trace");
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, a_trace_has_the_loop_and_the_device);
    tcase_add_test(tests, a_step_on_the_device_is_not_waited_for);
    tcase_add_loop_test(tests, every_replay_has_a_span, 0, 2);
    tcase_add_test(tests, steps_stay_in_place_as_the_base_moves);
    tcase_add_test(tests, the_ring_keeps_the_newest_of_a_chain_longer_than_the_queue);
    tcase_add_test(tests, callers_streams_have_tracks_up_to_a_limit);
    tcase_add_test(tests, labels_stay_text);
    tcase_add_test(tests, a_callback_can_start_another_trace);
    tcase_add_test(tests, a_check_that_fails_is_in_the_trace);
    tcase_add_test(tests, a_failed_write_leaves_the_old_file);
    tcase_add_loop_test(tests, a_failed_start_keeps_the_last_trace, 0, 2);
    tcase_add_loop_test(tests, a_step_whose_timer_fails_runs_untimed, 0, 2);
    tcase_add_test(tests, a_write_follows_a_link_to_a_new_file_and_an_old_one);
    tcase_add_test(tests, wrong_calls_are_refused);
}
