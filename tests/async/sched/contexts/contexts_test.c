/* One runtime over several contexts. */
#include "core/context/context.h"
#include "far.h"

#include <stdio.h>
#include <unistd.h>

static gate far_gate_new(void) {
    weir_context *near = ctx;
    ctx = far;
    gate made = gate_new();
    ctx = near;
    return made;
}

static weir_device_op *far_gate(gate which) {
    return test_kernels_gate(far_mod, ONE_THREAD, which.flags, 10000000000ULL);
}

START_TEST(work_goes_back_and_forth_in_order) {
    static const weir_policy policies[] = {WEIR_POLICY_DEFAULT, WEIR_POLICY_ROUND_ROBIN, WEIR_POLICY_SINGLE};
    remake_runtime(WEIR_RUNTIME_OPTIONS(.policy = policies[_i]));
    ASSERT_OK(weir_runtime_add_context(rt, far, &err));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = far_u32(N);
    outcome seen[21] = {0};
    start(iota(x, 0), &seen[20]);
    for (int i = 0; i < 20; i += 2) {
        start(WEIR_ALL(add(x, 1), weir_op_copy(y, x)), &seen[i]);
        start(WEIR_ALL(far_add(y, 10), weir_op_copy(x, y)), &seen[i + 1]);
    }
    drain();
    for (int i = 0; i < 21; i++) ASSERT_SUCCEEDED(seen[i]);
    ASSERT_IOTA(x, 110);
    ASSERT_IOTA(y, 110);
}
END_TEST

START_TEST(rows_are_copied_between_contexts) {
    WEIR_AUTO weir_buffer *x = new_u32(6, 0), *y = far_u32(4);
    ASSERT_RUNS(WEIR_ALL(iota(x, 1), weir_op_copy_2d(y, 2, x, 3, 2, 2)));
    ASSERT_ELEMENTS(y, 1, 2, 4, 5);
}
END_TEST

START_TEST(fills_and_host_memory_reach_the_second_context) {
    enum { COUNT = 700000 }; /* several chunks of staging */
    static uint32_t in[COUNT], out[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) in[i] = i;
    WEIR_AUTO weir_buffer *y = far_u32(COUNT), *pinned = new_pinned_u32(N, 1);
    WEIR_AUTO weir_buffer *head = view(y, 0, N);
    WEIR_AUTO weir_buffer *wide = weir_buffer_new(far, WEIR_U64, 1, &err);
    ASSERT_RUNS(WEIR_ALL(upload(y, in), far_add(y, 5), download(out, y), fill(y, 9),
                         weir_op_copy(pinned, head), weir_op_fill(wide, weir_arg_u64(1ULL << 40))));
    ASSERT_HOST_IOTA(out, COUNT, 5);
    ASSERT_ALL(y, 9);
    ASSERT_ALL(pinned, 9);
    uint64_t value = 0;
    ASSERT_OK(weir_buffer_read(wide, &value, sizeof value, &err));
    ck_assert_uint_eq(value, 1ULL << 40);
}
END_TEST

START_TEST(a_temp_lives_where_its_kernel_runs) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N);
    uint32_t out[N];
    size_t near_before = weir_context_reserved(ctx, WEIR_MEMORY_DEVICE);
    ASSERT_RUNS(WEIR_ALL(fill(temp, 4), far_add(temp, 1), download(out, temp)));
    ASSERT_HOST_ALL(out, N, 5);
    ck_assert_uint_eq(weir_context_reserved(ctx, WEIR_MEMORY_DEVICE), near_before);
    ck_assert_uint_gt(weir_context_reserved(far, WEIR_MEMORY_DEVICE), 0);
    ck_assert_uint_eq(weir_context_in_use(far, WEIR_MEMORY_DEVICE), 0);

    WEIR_AUTO weir_buffer *near_temp = weir_temp(WEIR_U32, N);
    ASSERT_RUNS(
        WEIR_ALL(iota(near_temp, 0), weir_op_copy(temp, near_temp), far_add(temp, 7), download(out, temp)));
    ASSERT_HOST_IOTA(out, N, 7);
}
END_TEST

START_TEST(runs_take_turns_at_one_contexts_memory) {
    release_far();
    open_far((weir_context_options){.device_cap = 3 * MIB});
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, MIB / 2), *first = view(temp, 0, 1);
    WEIR_AUTO weir_buffer *huge = weir_temp(WEIR_U32, MIB);
    uint32_t out[4];
    outcome seen[4] = {0};
    for (uint32_t i = 0; i < 4; i++)
        start(WEIR_ALL(fill(temp, i), far_add(first, 1), download(&out[i], first)), &seen[i]);
    drain();
    for (int i = 0; i < 4; i++) ASSERT_SUCCEEDED(seen[i]);
    ASSERT_HOST_IOTA(out, 4, 1);
    ASSERT_FAILS(WEIR_ALL(fill(huge, 0), far_add(huge, 1)), WEIR_ERR_NO_MEMORY, "cap");
    ASSERT_RUNS(fill(huge, 0));
}
END_TEST

START_TEST(control_flow_spans_contexts) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *count = far_u32(1), *temp = weir_temp(WEIR_U32, N);
    weir_device_op *body =
        WEIR_ALL(add(x, 1), weir_op_copy(temp, x), far_add(temp, 10), weir_op_copy(x, temp));
    ASSERT_RUNS(WEIR_ALL(fill(count, 3), weir_op_repeat(count, body)));
    ASSERT_ALL(x, 33);
}
END_TEST

START_TEST(a_busy_context_holds_up_only_what_needs_it) {
    if (on_gpu() && skip("a GPU shares its time between contexts as it sees fit")) return;
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = far_u32(N), *z = new_u32(N, 0);
    gate held = far_gate_new();
    outcome behind = {0}, waiting = {0};
    start(WEIR_THEN(far_gate(held), fill(y, 7)), &behind);
    start(weir_op_copy(x, y), &waiting);
    ASSERT_RUNS(add(z, 1));
    ck_assert_int_eq(waiting.calls, 0);
    gate_open(held);
    drain();
    gate_free(held);
    ASSERT_SUCCEEDED(waiting);
    ASSERT_ALL(x, 7);
}
END_TEST

START_TEST(a_cancel_or_a_timeout_leaves_the_other_contexts_output_invalid) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = far_u32(N);
    gate held = far_gate_new();
    outcome seen = {0};
    WEIR_AUTO weir_future *future = submit_with(WEIR_THEN(far_gate(held), fill(y, 7), weir_op_copy(x, y)),
                                                WEIR_SUBMIT_OPTIONS(NOTING(&seen), .timeout_ms = _i ? 5 : 0));
    if (!_i) ck_assert(weir_future_cancel(future));
    RUN_UNTIL(seen.calls);
    ck_assert_int_eq(seen.retired, 0);
    gate_open(held);
    drain();
    gate_free(held);
    ASSERT_ENDED(seen, _i ? WEIR_ERR_TIMEOUT : WEIR_ERR_CANCELLED, "");
    ASSERT_FAILS(weir_op_copy(y, x), WEIR_ERR_DEPENDENCY, "");
}
END_TEST

START_TEST(a_launch_needs_its_buffers_on_its_context) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *temp = weir_temp(WEIR_U32, N),
                          *slot = weir_slot("in", WEIR_U32, N);
    weir_binding binding = weir_bind_buffer("in", x);
    ASSERT_REFUSED(far_add(x, 1), WEIR_ERR_INVALID, "'x' belongs to");
    ASSERT_REFUSED(weir_op_bind(far_add(slot, 1), &binding, 1), WEIR_ERR_INVALID,
                   "add: 'in' belongs to context 0 of the runtime, but this runs on context 1");
    ASSERT_REFUSED(WEIR_ALL(iota(temp, 0), far_add(temp, 1)), WEIR_ERR_INVALID,
                   "'x' is a temp that lives on context 0");
    remake_runtime(NULL);
    ASSERT_REFUSED(far_add(temp, 1), WEIR_ERR_INVALID, "has not been added to the runtime");
}
END_TEST

START_TEST(a_graph_is_frozen_where_its_steps_run) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = far_u32(N), *temp = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_buffer *slot = weir_slot("io", WEIR_U32, N);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(
        rt, WEIR_ALL(weir_op_copy(temp, slot), far_add(temp, 10), weir_op_copy(slot, temp)), NULL, &err);
    ck_assert_msg(graph, "%s", err.message);
    uint32_t host[N] = {0};
    weir_binding on_far = weir_bind_buffer("io", y), on_near = weir_bind_buffer("io", x),
                 on_host = weir_bind_host("io", host, sizeof host);
    ASSERT_RUNS(WEIR_ALL(add(x, 1), weir_op_copy(y, x), weir_op_bind(weir_op_replay(graph), &on_far, 1),
                         weir_op_copy(x, y), add(x, 100), weir_op_bind(weir_op_replay(graph), &on_host, 1)));
    ASSERT_ALL(x, 112);
    ASSERT_HOST_ALL(host, N, 10);
    ASSERT_REFUSED(weir_op_bind(weir_op_replay(graph), &on_near, 1), WEIR_ERR_INVALID,
                   "'io' belongs to context 0");
    ASSERT_NULL(weir_graph_freeze(rt, WEIR_ALL(add(x, 1), far_add(y, 1)), NULL, &err), WEIR_ERR_UNSUPPORTED,
                "freeze each context's part");
    ASSERT_NULL(weir_graph_freeze(rt, weir_op_copy(y, x), NULL, &err), WEIR_ERR_UNSUPPORTED,
                "spans contexts");
}
END_TEST

START_TEST(a_graph_with_no_kernel_or_buffer_is_frozen_where_a_slots_default_is) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = far_u32(N), *slot = weir_slot_with_default("out", y),
                          *temp = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_graph *graph =
        weir_graph_freeze(rt, WEIR_ALL(fill(temp, 7), weir_op_copy(slot, temp)), NULL, &err);
    ck_assert_msg(graph, "%s", err.message);
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(y, 7);
    ASSERT_REFUSED(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("out", x)), WEIR_ERR_INVALID,
                   "'out' belongs to context 0 of the runtime, but this runs on context 1");
}
END_TEST

START_TEST(a_pinned_run_stays_on_its_streams_context) {
    WEIR_AUTO weir_stream *stream = weir_stream_new(far, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 3), *y = far_u32(N);
    outcome seen = {0};
    weir_unref(submit_with(WEIR_ALL(weir_op_copy(y, x), far_add(y, 1)),
                           WEIR_SUBMIT_OPTIONS(NOTING(&seen), .stream = stream)));
    drain();
    ASSERT_SUCCEEDED(seen);
    ASSERT_ALL(y, 4);
    ASSERT_NULL(weir_submit(rt, add(x, 1), WEIR_SUBMIT_OPTIONS(.stream = stream), &err), WEIR_ERR_INVALID,
                "pinned to a stream of context 1");
}
END_TEST

START_TEST(an_event_of_the_second_context_is_recorded_and_waited_for) {
    WEIR_AUTO weir_event *event = weir_event_new(far, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = far_u32(N);
    ASSERT_RUNS(WEIR_THEN(fill(y, 5), weir_op_record(event), weir_op_wait_event(event), weir_op_copy(x, y)));
    ASSERT_OK(weir_event_query(event, &err));
    ASSERT_ALL(x, 5);
}
END_TEST

START_TEST(time_is_not_measured_across_contexts) {
    WEIR_AUTO weir_event *here = weir_event_new_timed(ctx, &err), *there = weir_event_new_timed(far, &err);
    ASSERT_STATUS(weir_event_elapsed(here, there, &(double){0}, &err), WEIR_ERR_INVALID,
                  "different contexts");
}
END_TEST

START_TEST(counters_and_traces_cover_every_context) {
    size_t before = device_in_use();
    WEIR_AUTO weir_buffer *x = new_u32(1024, 0), *y = far_u32(1024);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_DEVICE_IN_USE), before + 8192);
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    ASSERT_RUNS(WEIR_ALL(add(x, 1), weir_op_copy(y, x), far_add(y, 1)));
    char path[] = "/tmp/weir-contexts-XXXXXX";
    static char text[1 << 16];
    close(mkstemp(path));
    ASSERT_OK(weir_trace_write(rt, path, &err));
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    unlink(path);
    const char *expected[] = {"\"untimed_steps\":0,\"unfinished_steps\":0", "context 1: stream 0",
                              "\"add\",\"cat\":\"device\",\"pid\":1,\"tid\":2,",
                              "\"add\",\"cat\":\"device\",\"pid\":1,\"tid\":66,"};
    for (size_t i = 0; i < LENGTH(expected); i++)
        ck_assert_msg(strstr(text, expected[i]), "the trace lacks %s", expected[i]);
}
END_TEST

START_TEST(an_op_that_spans_contexts_is_drawn) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = far_u32(N), *temp = weir_temp(WEIR_U32, N);
    weir_device_op *op = WEIR_ALL(add(x, 1), weir_op_copy(temp, x), far_add(temp, 1), weir_op_copy(y, temp));
    weir_device_op *wrong = WEIR_ALL(iota(temp, 0), far_add(temp, 1));
    char *text = weir_op_dot(_i ? far : ctx, op, &err);
    ck_assert_msg(text, "%s", err.message);
    ck_assert_msg(strstr(text, "steps: 4, edges: 3"), "%s", text);
    ASSERT_NULL(weir_op_dot(ctx, wrong, &err), WEIR_ERR_INVALID, "is a temp that lives on context 0");
    free(text);
    weir_unref(op);
    weir_unref(wrong);
}
END_TEST

START_TEST(a_bad_addition_is_refused) {
    ASSERT_STATUS(weir_runtime_add_context(NULL, far, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_runtime_add_context(rt, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_runtime_add_context(rt, far, &err), WEIR_ERR_INVALID, "already");
    WEIR_AUTO weir_context *cpu = open_context((weir_context_options){.device = "cpu"});
    if (on_gpu()) {
        ASSERT_STATUS(weir_runtime_add_context(rt, cpu, &err), WEIR_ERR_INVALID, "cannot share a runtime");
        return;
    }
    ASSERT_OK(weir_trace_start(rt, NULL, &err));
    ASSERT_STATUS(weir_runtime_add_context(rt, cpu, &err), WEIR_ERR_BUSY, "a trace is on");
    weir_trace_stop(rt);
    for (int count = 2; count < 16; count++) {
        WEIR_AUTO weir_context *more = open_context((weir_context_options){0});
        ASSERT_OK(weir_runtime_add_context(rt, more, &err));
    }
    ASSERT_STATUS(weir_runtime_add_context(rt, cpu, &err), WEIR_ERR_LIMIT, "16 contexts");
    ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_DRAIN, NULL, NULL, &err));
    ASSERT_STATUS(weir_runtime_add_context(rt, cpu, &err), WEIR_ERR_CLOSED, "closed");
}
END_TEST

static size_t meddle(void *errors, const char *label, const size_t *queued, size_t stream_count) {
    (void)label, (void)queued, (void)stream_count;
    weir_runtime_add_context(rt, far, errors);
    weir_trace_start(rt, NULL, (weir_error *)errors + 1);
    return 0;
}

START_TEST(neither_a_context_nor_a_trace_is_added_from_within_the_scheduler) {
    weir_error errors[2] = {0};
    remake_runtime(WEIR_RUNTIME_OPTIONS(.choose_stream = meddle, .data = errors));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    ASSERT_RUNS(add(x, 1));
    ASSERT_ERROR(errors[0], WEIR_ERR_INVALID, "a context cannot be added while a step is being issued");
    ASSERT_ERROR(errors[1], WEIR_ERR_INVALID, "a trace cannot start while a step is being issued");
    ASSERT_ALL(x, 1);
}
END_TEST

START_TEST(a_failed_addition_changes_nothing) {
    bool (*make_fail)(uint64_t) = _i ? weir_testing_fail_driver_call : weir_testing_fail_allocation;
    if (_i && on_gpu() && skip("only the CPU device can fail on request")) return;
    remake_runtime(WEIR_RUNTIME_OPTIONS(.streams = 2));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = far_u32(N);
    uint32_t failures = 0;
    for (;; failures++) {
        make_fail(failures + 1);
        weir_status status = weir_runtime_add_context(rt, far, NULL);
        make_fail(0);
        if (!status) break;
        ASSERT_RUNS(add(x, 1));
    }
    ck_assert_uint_ge(failures, 2);
    ASSERT_RUNS(weir_op_copy(y, x));
    ASSERT_ALL(y, failures);
}
END_TEST

static cu_result enable_peer(const weir_context *from, const weir_context *to) {
    WEIR__USE_CONTEXT(from);
    return from->driver->CtxEnablePeerAccess(to->raw, 0);
}

START_TEST(four_devices_pass_data_on_with_and_without_peer_access) {
    if (on_gpu() && skip("it needs several devices")) return;
    WEIR_AUTO weir_context *third = open_context((weir_context_options){.device = "cpu:2"});
    WEIR_AUTO weir_context *fourth = open_context((weir_context_options){.device = "cpu:3"});
    ASSERT_OK(weir_runtime_add_context(rt, third, &err));
    ASSERT_OK(weir_runtime_add_context(rt, fourth, &err));
    ck_assert_int_eq(enable_peer(third, fourth), CU__ERROR_PEER_ACCESS_ALREADY_ENABLED);
    ck_assert_int_eq(enable_peer(fourth, third), CU__ERROR_PEER_ACCESS_ALREADY_ENABLED);
    WEIR_AUTO weir_buffer *a = new_u32(N, 0), *b = far_u32(N), *c = weir_buffer_new(third, WEIR_U32, N, &err),
                          *d = weir_buffer_new(fourth, WEIR_U32, N, &err);
    ASSERT_RUNS(WEIR_ALL(iota(a, 1), weir_op_copy(b, a), weir_op_copy(c, b), weir_op_copy(d, c), fill(a, 0)));
    ASSERT_IOTA(d, 1);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("contexts");
    TCase *tests = with_far(add_steady_case(suite, "contexts"));
    tcase_add_loop_test(tests, work_goes_back_and_forth_in_order, 0, 3);
    tcase_add_test(tests, rows_are_copied_between_contexts);
    tcase_add_test(tests, fills_and_host_memory_reach_the_second_context);
    tcase_add_test(tests, a_temp_lives_where_its_kernel_runs);
    tcase_add_test(tests, runs_take_turns_at_one_contexts_memory);
    tcase_add_test(tests, control_flow_spans_contexts);
    tcase_add_test(tests, a_busy_context_holds_up_only_what_needs_it);
    tcase_add_loop_test(tests, a_cancel_or_a_timeout_leaves_the_other_contexts_output_invalid, 0, 2);
    tcase_add_test(tests, a_launch_needs_its_buffers_on_its_context);
    tcase_add_test(tests, a_graph_is_frozen_where_its_steps_run);
    tcase_add_test(tests, a_graph_with_no_kernel_or_buffer_is_frozen_where_a_slots_default_is);
    tcase_add_test(tests, a_pinned_run_stays_on_its_streams_context);
    tcase_add_test(tests, an_event_of_the_second_context_is_recorded_and_waited_for);
    tcase_add_test(tests, time_is_not_measured_across_contexts);
    tcase_add_test(tests, counters_and_traces_cover_every_context);
    tcase_add_loop_test(tests, an_op_that_spans_contexts_is_drawn, 0, 2);
    tcase_add_test(tests, a_bad_addition_is_refused);
    tcase_add_test(tests, neither_a_context_nor_a_trace_is_added_from_within_the_scheduler);
    tcase_add_loop_test(tests, a_failed_addition_changes_nothing, 0, 2);
    tcase_add_test(tests, four_devices_pass_data_on_with_and_without_peer_access);
    return run_suite(suite, false);
}
