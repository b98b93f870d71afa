/* Large slots that are bound to host memory. Most tests run twice: through temps, and under a cap, where the
 * slots keep their staging. */
#include "async/runtime/extension.h"
#include "freezing.h"

/* Past the 4 MiB that a freeze stages, and no whole number of chunks. */
enum { COUNT = MIB + 1027, BYTES = COUNT * sizeof(uint32_t), UNTOUCHED = 0x5a5a5a5a };

enum { THROUGH_TEMPS, UNDER_A_CAP, MODES };

static uint32_t *in, *out;
static size_t pinned_at_start;

static void set_up(int mode) {
    if (mode == UNDER_A_CAP) remake_context((weir_context_options){.device_cap = 512 * MIB}, NULL);
    in = malloc(2 * (size_t)BYTES);
    out = malloc(2 * (size_t)BYTES);
    count_from(0, in, 2 * (size_t)COUNT);
    memset(out, UNTOUCHED & 0xff, 2 * (size_t)BYTES);
    pinned_at_start = counter(WEIR_RUNTIME_PINNED_IN_USE);
}

static void free_arrays(void) {
    free(in);
    free(out);
    in = out = NULL;
}

static bool has_large_staging(void) {
    return counter(WEIR_RUNTIME_PINNED_IN_USE) >= pinned_at_start + BYTES;
}

static weir_graph *freeze_once(weir_device_op *op) {
    return freeze_with(op, WEIR_GRAPH_OPTIONS(.max_instances = 1));
}

static uint64_t rebuilds(const weir_graph *graph) {
    return weir_graph_counter(graph, WEIR_GRAPH_REBUILDS);
}

static void check_request(weir_graph *graph, uint32_t first) {
    count_from(first, in, COUNT);
    ASSERT_RUNS(replay_on_host(graph, in, out, COUNT));
    ASSERT_ANSWERS(out, COUNT, first);
}

START_TEST(each_request_gets_its_answer_with_no_rebuild) {
    set_up(_i);
    WEIR_AUTO weir_graph *graph = freeze_once(request(COUNT));
    size_t device = device_in_use();
    for (uint32_t first = 0; first < 3; first++) check_request(graph, first);
    ASSERT_HOST_ALL(out + COUNT, COUNT, UNTOUCHED);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REPLAYS), 3);
    ck_assert_uint_eq(rebuilds(graph), 0);
    ck_assert_uint_eq(device_in_use(), device);
    ck_assert(has_large_staging() == (_i == UNDER_A_CAP));
}
END_TEST

START_TEST(slots_pass_in_chunks_through_less_staging_than_they_have_bytes) {
    remake_runtime(WEIR_RUNTIME_OPTIONS(.staging_bytes = 3 * MIB));
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_graph *graph = freeze(request(COUNT));
    enum { REPLAYS = 4 };
    uint32_t *answers = calloc(REPLAYS, BYTES);
    for (size_t i = 0; i < REPLAYS; i++)
        start(replay_on_host(graph, in + i, answers + i * COUNT, COUNT), NULL);
    drain();
    for (uint32_t i = 0; i < REPLAYS; i++) ASSERT_ANSWERS(answers + (size_t)i * COUNT, COUNT, i);
    ck_assert_uint_eq(rebuilds(graph), 0);
    ck_assert(!has_large_staging());
    free(answers);
}
END_TEST

/* Whether a worker wakes in time is up to the system, so it may take several replays. */
START_TEST(several_threads_copy_a_staged_slot) {
    set_up(UNDER_A_CAP);
    const weir__thread_pool *threads = weir__runtime_copy_threads(rt);
    if (!threads->max_workers && skip("the process has one core")) return;
    const size_t count = 2 * (size_t)COUNT;
    WEIR_AUTO weir_graph *graph = freeze_once(request(count));
    for (int i = 0; i < 100 && !atomic_load(&threads->joins); i++)
        ASSERT_RUNS(replay_on_host(graph, in, out, count));
    ASSERT_ANSWERS(out, count, 0);
    ck_assert_uint_gt(atomic_load(&threads->joins), 0);
}
END_TEST

START_TEST(the_output_may_overlap_an_input_that_has_been_read) {
    set_up(_i);
    WEIR_AUTO weir_graph *graph = freeze_once(request(COUNT));
    const size_t shifts[][2] = {{0, 0}, {0, 300001}, {300001, 0}};
    for (size_t i = 0; i < LENGTH(shifts); i++) {
        count_from(7, in + shifts[i][0], COUNT);
        ASSERT_RUNS(replay_on_host(graph, in + shifts[i][0], in + shifts[i][1], COUNT));
        ASSERT_ANSWERS(in + shifts[i][1], COUNT, 7);
    }

    WEIR_AUTO weir_buffer *from = weir_slot("in", WEIR_U32, COUNT), *to = weir_slot("out", WEIR_U32, COUNT);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, COUNT);
    WEIR_AUTO weir_graph *reads_late =
        freeze_once(WEIR_ALL(fill(x, 1), weir_op_copy(to, x), weir_op_copy(x, from)));
    ASSERT_REFUSED(replay_on_host(reads_late, in, in, COUNT), WEIR_ERR_INVALID, "overlapping");
}
END_TEST

START_TEST(replays_are_ordered_by_their_host_memory) {
    set_up(_i);
    WEIR_AUTO weir_graph *graph = freeze(request(COUNT));
    start(WEIR_ALL(replay_on_host(graph, in, out, COUNT), replay_on_host(graph, out, in, COUNT)), NULL);
    ASSERT_RUNS(replay_on_host(graph, in, out, COUNT));
    assert_series(out, COUNT, 65, 27, __FILE__, __LINE__);
}
END_TEST

START_TEST(bytes_that_the_graph_does_not_write_keep_their_values) {
    set_up(_i);
    enum { SKIPPED = 5, PART = COUNT / 3 };
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, COUNT), *x = weir_temp(WEIR_U32, PART);
    WEIR_AUTO weir_buffer *read = view(slot, COUNT - PART, PART), *written = view(slot, SKIPPED, PART);
    WEIR_AUTO weir_graph *graph =
        freeze_once(WEIR_ALL(weir_op_copy(x, read), add(x, 1), weir_op_copy(written, x)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_host("x", in, BYTES)));
    ASSERT_HOST_IOTA(in, SKIPPED, 0);
    ASSERT_HOST_IOTA(in + SKIPPED, PART, COUNT - PART + 1);
    ASSERT_HOST_IOTA(in + SKIPPED + PART, COUNT - PART, SKIPPED + PART);
    ck_assert(has_large_staging() == (_i == UNDER_A_CAP));
}
END_TEST

/* The rows are one 2D copy each way, or a copy for each. Either way the footprint has them as one access. */
static weir_device_op *copy_rows(size_t rows, size_t width, size_t pitch, bool as_2d) {
    WEIR_AUTO weir_buffer *from = weir_slot("in", WEIR_U32, COUNT), *to = weir_slot("out", WEIR_U32, COUNT);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, rows * width);
    if (as_2d)
        return WEIR_ALL(weir_op_copy_2d(x, width, from, pitch, width, rows),
                        weir_op_copy_2d(to, pitch, x, width, width, rows));
    weir_device_op *op = weir_op_empty();
    for (size_t row = 0; row < rows; row++) {
        WEIR_AUTO weir_buffer *source = view(from, row * pitch, width),
                              *target = view(to, row * pitch, width);
        op = WEIR_ALL(op, weir_op_copy(target, source));
    }
    return op;
}

START_TEST(rows_leave_their_gaps_alone) {
    bool as_2d = _i;
    size_t rows = as_2d ? 1200 : 20, pitch = COUNT / rows, width = pitch - 3;
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_graph *graph = freeze_once(copy_rows(rows, width, pitch, as_2d));
    for (uint32_t first = 0; first < 2; first++) {
        ASSERT_RUNS(replay_on_host(graph, in + first, out, COUNT));
        for (size_t row = 0; row < rows; row++) {
            ASSERT_HOST_IOTA(out + row * pitch, width, first + (uint32_t)(row * pitch));
            ASSERT_HOST_ALL(out + row * pitch + width, pitch - width, UNTOUCHED);
        }
    }
    ck_assert_uint_eq(rebuilds(graph), 0);
    ck_assert(has_large_staging() == as_2d);
}
END_TEST

/* The output is freed at the callback, so a sanitizer sees any later touch. */
START_TEST(a_cancel_hands_the_memory_back_while_the_device_has_the_replay) {
    set_up(_i);
    gate held = gate_new();
    WEIR_AUTO weir_graph *graph = freeze_once(gated(held, request(COUNT)));
    uint32_t *lost = calloc(1, BYTES);
    outcome cancelled = {0}, reader = {0};
    WEIR_AUTO weir_future *future = submit(replay_on_host(graph, in, lost, COUNT), &cancelled);
    start(replay_on_host(graph, lost, out, COUNT), &reader);
    RUN_UNTIL(gate_entered(held));
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(cancelled.calls);
    ASSERT_HOST_ALL(lost, COUNT, 0);
    free(lost);
    gate_open(held);
    drain();
    ASSERT_ENDED(cancelled, WEIR_ERR_CANCELLED, "cancelled");
    ASSERT_ENDED(reader, WEIR_ERR_DEPENDENCY, "");
    ASSERT_HOST_ALL(out, COUNT, UNTOUCHED);
    check_request(graph, 4);
    gate_free(held);
}
END_TEST

START_TEST(a_cancel_may_come_in_any_turn) {
    set_up(_i);
    WEIR_AUTO weir_graph *graph = freeze_once(request(COUNT));
    check_request(graph, 0);
    size_t device = device_in_use();
    bool in_time = true;
    for (size_t turns = 0; in_time; turns = 2 * turns + 1) {
        uint32_t *own = calloc(2, BYTES);
        outcome seen = {0};
        WEIR_AUTO weir_future *future = submit(replay_on_host(graph, own, own + COUNT, COUNT), &seen);
        for (size_t i = 0; i < turns && !seen.calls; i++) uv_run(loop, UV_RUN_ONCE);
        in_time = weir_future_cancel(future);
        RUN_UNTIL(seen.calls);
        if (!in_time) ASSERT_HOST_ALL(own + COUNT, COUNT, 5);
        free(own);
        drain();
        ASSERT_ENDED(seen, in_time ? WEIR_ERR_CANCELLED : WEIR_OK, "");
        ck_assert_uint_eq(device_in_use(), device);
    }
    check_request(graph, 1);
}
END_TEST

/* With the second `_i`, the replay declares that it writes the buffer, which must not hide its state. */
START_TEST(an_invalid_input_fails_the_replay_and_its_outputs) {
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_buffer *source = new_u32(1, 1), *target = new_u32(1, 0);
    WEIR_AUTO weir_graph *graph = freeze_once(WEIR_ALL(request(COUNT), weir_op_copy(target, source)));
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *writer = submit(after(never, fill(source, 2)), NULL);
    ck_assert(weir_future_cancel(writer));
    drain();

    weir_device_op *replay = replay_on_host(graph, in, out, COUNT);
    if (_i) replay = weir_op_uses(replay, WEIR_USES(weir_writes(source)));
    ASSERT_FAILS(replay, WEIR_ERR_DEPENDENCY, "");
    ASSERT_HOST_ALL(out, COUNT, UNTOUCHED);
    ASSERT_FAILS(add(target, 1), WEIR_ERR_DEPENDENCY, "");
    ASSERT_RUNS(fill(source, 3));
    check_request(graph, 0);
    ASSERT_ALL(target, 3);
}
END_TEST

START_TEST(a_frozen_body_that_does_not_run_leaves_its_output_alone) {
    set_up(_i);
    WEIR_AUTO weir_buffer *condition = new_u32(1, 1);
    WEIR_AUTO weir_graph *graph = freeze_once(weir_op_if(condition, request(COUNT)));
    check_request(graph, 2);
    ASSERT_RUNS(WEIR_ALL(fill(condition, 0), replay_on_host(graph, in, out + COUNT, COUNT)));
    ASSERT_HOST_ALL(out + COUNT, COUNT, UNTOUCHED);
    ck_assert(has_large_staging() == (_i == UNDER_A_CAP));
}
END_TEST

START_TEST(a_replay_may_be_the_body_of_an_eager_loop) {
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_buffer *turns = new_u32(1, 3);
    WEIR_AUTO weir_graph *graph = freeze_once(request(COUNT));
    check_request(graph, 0);
    ASSERT_RUNS(weir_op_repeat(turns, replay_on_host(graph, in, in, COUNT)));
    assert_series(in, COUNT, 65, 27, __FILE__, __LINE__);
    check_request(graph, 1);
    ck_assert_uint_le(rebuilds(graph), 1);
}
END_TEST

static weir_device_op *replay_next(void *graph, void *const *memory) {
    (void)memory;
    return replay_on_host(graph, in, out, COUNT);
}

START_TEST(a_replay_may_be_returned_by_a_continuation) {
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_graph *graph = freeze_once(request(COUNT));
    WEIR_AUTO weir_buffer *from = weir_host(WEIR_U32, in, COUNT), *to = weir_host(WEIR_U32, out, COUNT);
    ASSERT_RUNS(weir_op_and_then(
        weir_op_empty(), replay_next,
        WEIR_FUNCTION_OPTIONS(.data = graph, .uses = WEIR_USES(weir_reads(from), weir_writes(to)))));
    ASSERT_ANSWERS(out, COUNT, 0);
}
END_TEST

START_TEST(changing_between_host_memory_and_a_buffer_does_not_keep_rebuilding) {
    bool pinned = _i;
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_graph *graph = freeze_once(request(COUNT));
    WEIR_AUTO weir_buffer *buffer = pinned ? new_pinned_u32(COUNT, 1) : new_u32(COUNT, 1);
    for (uint32_t round = 0; round < 4; round++) {
        check_request(graph, round);
        ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("in", buffer),
                              weir_bind_host("out", out, BYTES)));
        ASSERT_HOST_ALL(out, COUNT, 8);
    }
    /* For pinned memory: once for its kind, and once to get staging. */
    ck_assert_uint_eq(rebuilds(graph), pinned ? 2 : 0);
}
END_TEST

/* There is room for the graph's two temps, and for no third of that size. */
START_TEST(a_replay_needs_no_more_device_memory_than_its_instance) {
    bool by_cap = _i;
    if (!by_cap && on_gpu() && skip("a GPU's memory cannot be made smaller")) return;
    remake_context((weir_context_options){.device_cap = by_cap ? 12 * MIB : 0}, NULL);
    if (!by_cap) weir_testing_device_memory(12 * MIB);
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_graph *graph = freeze_once(request(COUNT));
    for (uint32_t first = 0; first < 2; first++) check_request(graph, first);
    ck_assert_uint_eq(rebuilds(graph), 0);
}
END_TEST

START_TEST(replays_that_are_held_up_take_no_memory) {
    enum { REPLAYS = 8 };
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_buffer *slot = weir_slot("in", WEIR_U32, COUNT), *x = new_u32(COUNT, 0);
    WEIR_AUTO weir_graph *graph = freeze_once(weir_op_copy(x, slot));
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    size_t device = device_in_use();
    start(after(go, fill(x, 0)), NULL);
    for (size_t i = 0; i < REPLAYS; i++)
        start(WEIR_BIND(weir_op_replay(graph), weir_bind_host_const("in", in + i, BYTES)), NULL);
    run_for(50);
    ck_assert_uint_eq(device_in_use(), device);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_IOTA(x, REPLAYS - 1);
    ck_assert(!has_large_staging());
}
END_TEST

START_TEST(long_queues_do_not_fill_the_device_with_temps) {
    if (on_gpu() && skip("a GPU's memory cannot be made smaller")) return;
    enum { DEVICE_BYTES = 128 * MIB, GRAPHS = 4, REPLAYS = 8 };
    weir_testing_device_memory(DEVICE_BYTES);
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_buffer *slot = weir_slot("in", WEIR_U32, COUNT), *x = new_u32(COUNT, 0);
    weir_graph *graphs[GRAPHS];
    for (size_t i = 0; i < GRAPHS; i++) graphs[i] = freeze_once(weir_op_copy(x, slot));
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    start(after(go, fill(x, 0)), NULL);
    for (size_t i = 0; i < (size_t)GRAPHS * REPLAYS; i++)
        start(WEIR_BIND(weir_op_replay(graphs[i % GRAPHS]), weir_bind_host_const("in", in + i, BYTES)), NULL);
    ck_assert_uint_gt(atomic_load(&ctx->slot_temp_bytes), 0);
    ck_assert_uint_le(atomic_load(&ctx->slot_temp_bytes), DEVICE_BYTES / 8);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_IOTA(x, GRAPHS * REPLAYS - 1);
    ck_assert_uint_eq(atomic_load(&ctx->slot_temp_bytes), 0);
    for (size_t i = 0; i < GRAPHS; i++) {
        ck_assert_uint_le(rebuilds(graphs[i]), 1);
        weir_unref(graphs[i]);
    }
}
END_TEST

START_TEST(the_temps_are_on_the_context_of_the_graph) {
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_context *second = open_context((weir_context_options){0});
    ASSERT_OK(weir_runtime_add_context(rt, second, &err));
    WEIR_AUTO weir_buffer *x = weir_buffer_new(second, WEIR_U32, COUNT, &err);
    WEIR_AUTO weir_buffer *from = weir_slot("in", WEIR_U32, COUNT), *to = weir_slot("out", WEIR_U32, COUNT);
    WEIR_AUTO weir_graph *graph = freeze_once(WEIR_ALL(weir_op_copy(x, from), weir_op_copy(to, x)));
    size_t reserved = weir__pool_reserved(&ctx->pools[WEIR_MEMORY_DEVICE]);
    ASSERT_RUNS(replay_on_host(graph, in, out, COUNT));
    ASSERT_HOST_IOTA(out, COUNT, 0);
    ck_assert_uint_eq(weir__pool_reserved(&ctx->pools[WEIR_MEMORY_DEVICE]), reserved);
}
END_TEST

START_TEST(a_replay_stays_on_the_stream_that_it_is_given) {
    set_up(THROUGH_TEMPS);
    WEIR_AUTO weir_graph *graph = freeze_once(request(COUNT));
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    gate held = gate_new();
    gate_launch(held, stream);
    outcome seen = {0};
    weir_unref(submit_with(replay_on_host(graph, in, out, COUNT),
                           WEIR_SUBMIT_OPTIONS(NOTING(&seen), .stream = stream)));
    run_for(20);
    ck_assert_int_eq(seen.calls, 0);
    gate_open(held);
    drain();
    ASSERT_SUCCEEDED(seen);
    ASSERT_ANSWERS(out, COUNT, 0);
    gate_free(held);
}
END_TEST

/* Each trial has a new graph, so the failures reach its first build too. */
START_TEST(any_allocation_or_driver_call_may_fail) {
    bool in_driver = _i / MODES;
    if (in_driver && on_gpu() && skip("only the CPU device can fail a driver call")) return;
    bool (*fail_nth)(uint64_t) = in_driver ? weir_testing_fail_driver_call : weir_testing_fail_allocation;
    set_up(_i % MODES);
    WEIR_AUTO weir_buffer *from = weir_slot("in", WEIR_U32, COUNT), *to = weir_slot("out", WEIR_U32, COUNT);
    size_t device = device_in_use(), failures = 0;
    bool done = false;
    for (uint32_t nth = 1; !done; nth++) {
        WEIR_AUTO weir_graph *graph = freeze_once(weir_op_copy(to, from));
        outcome seen = {0};
        fail_nth(nth);
        WEIR_AUTO weir_future *future = weir_submit(rt, replay_on_host(graph, in + nth, out, COUNT),
                                                    WEIR_SUBMIT_OPTIONS(NOTING(&seen)), &err);
        uv_run(loop, UV_RUN_DEFAULT);
        done = fail_nth(0);
        ck_assert_int_eq(seen.calls, future != NULL);
        weir_status status = future ? seen.error.status : err.status;
        err = (weir_error){0};
        ck_assert(in_driver || !status || status == WEIR_ERR_NO_MEMORY);
        if (status) {
            failures++;
            ASSERT_RUNS(replay_on_host(graph, in + nth, out, COUNT));
        }
        ck_assert(memcmp(out, in + nth, BYTES) == 0);
        ck_assert_uint_eq(device_in_use(), device);
    }
    ck_assert_uint_ge(failures, 3);
}
END_TEST

void add_large_slot_tests(Suite *suite) {
    TCase *tests = add_case(suite, "large slots");
    tcase_add_checked_fixture(tests, NULL, free_arrays);
    tcase_add_loop_test(tests, each_request_gets_its_answer_with_no_rebuild, 0, MODES);
    tcase_add_test(tests, slots_pass_in_chunks_through_less_staging_than_they_have_bytes);
    tcase_add_test(tests, several_threads_copy_a_staged_slot);
    tcase_add_loop_test(tests, the_output_may_overlap_an_input_that_has_been_read, 0, MODES);
    tcase_add_loop_test(tests, replays_are_ordered_by_their_host_memory, 0, MODES);
    tcase_add_loop_test(tests, bytes_that_the_graph_does_not_write_keep_their_values, 0, MODES);
    tcase_add_loop_test(tests, rows_leave_their_gaps_alone, 0, 2);
    tcase_add_loop_test(tests, a_cancel_hands_the_memory_back_while_the_device_has_the_replay, 0, MODES);
    tcase_add_loop_test(tests, a_cancel_may_come_in_any_turn, 0, MODES);
    tcase_add_loop_test(tests, an_invalid_input_fails_the_replay_and_its_outputs, 0, 2);
    tcase_add_loop_test(tests, a_frozen_body_that_does_not_run_leaves_its_output_alone, 0, MODES);
    tcase_add_test(tests, a_replay_may_be_the_body_of_an_eager_loop);
    tcase_add_test(tests, a_replay_may_be_returned_by_a_continuation);
    tcase_add_loop_test(tests, changing_between_host_memory_and_a_buffer_does_not_keep_rebuilding, 0, 2);
    tcase_add_loop_test(tests, a_replay_needs_no_more_device_memory_than_its_instance, 0, 2);
    tcase_add_test(tests, replays_that_are_held_up_take_no_memory);
    tcase_add_test(tests, long_queues_do_not_fill_the_device_with_temps);
    tcase_add_test(tests, the_temps_are_on_the_context_of_the_graph);
    tcase_add_test(tests, a_replay_stays_on_the_stream_that_it_is_given);
    tcase_add_loop_test(tests, any_allocation_or_driver_call_may_fail, 0, 2 * MODES);
}
