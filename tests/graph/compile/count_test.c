/* A launch needs, and makes, only the elements that its counts name. */
#include "modes.h"

enum { N = 1024, SOME = 600, MORE = 1000 };

static weir_device_op *with_slot(weir_device_op *launch, const char *slot) {
    return weir_op_scalar_slot(launch, "n", slot);
}

static weir_device_op *bind_count(weir_device_op *op, const char *slot, uint64_t count) {
    return WEIR_BIND(op, weir_bind_scalar(slot, weir_arg_u64(count)));
}

static weir_device_op *iota_of(uint64_t count, weir_buffer *x) {
    return test_kernels_iota(mod, weir_launch_1d(N), count, 1, x);
}

static weir_device_op *add_to(uint64_t count, weir_buffer *x) {
    return test_kernels_add(mod, weir_launch_1d(N), count, 1, x);
}

/* Leaves 42 in the memory that the next temps get. */
static void poison_pool(void) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 16 * N);
    ASSERT_RUNS(fill(temp, 42));
}

static void assert_tail_is_zeros(weir_buffer *out, size_t count) {
    WEIR_AUTO weir_buffer *head = view(out, 0, count), *tail = view(out, count, N - count);
    ASSERT_IOTA(head, 1);
    ASSERT_ALL(tail, 0);
}

START_TEST(a_temp_reads_as_zeros_past_the_bound_count) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *out = new_u32(N, 7);
    weir_device_op *op = in_mode(_i, WEIR_ALL(with_slot(iota_of(N, temp), "n"), weir_op_copy(out, temp)));
    const size_t counts[] = {N, 10, SOME, 0};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        poison_pool();
        ASSERT_RUNS(bind_count(weir_ref(op), "n", counts[i]));
        assert_tail_is_zeros(out, counts[i]);
    }
    weir_unref(op);
}
END_TEST

START_TEST(a_slot_that_is_no_count_leaves_no_old_data_either) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *out = new_u32(N, 7);
    poison_pool();
    ASSERT_RUNS(in_mode(
        _i, WEIR_ALL(weir_op_scalar_slot(iota_of(SOME, temp), "first", "first"), weir_op_copy(out, temp))));
    assert_tail_is_zeros(out, SOME);
}
END_TEST

START_TEST(what_was_written_past_the_count_stays) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *out = new_u32(N, 7), *yes = new_u32(1, 1);
    WEIR_AUTO weir_buffer *last = view(temp, N - 1, 1), *next_to_last = view(temp, N - 2, 1);
    poison_pool();
    weir_device_op *op = WEIR_ALL(fill(last, 5), weir_op_if(yes, fill(next_to_last, 6)),
                                  with_slot(iota_of(N, temp), "n"), weir_op_copy(out, temp));
    ASSERT_RUNS(bind_count(in_mode(_i, op), "n", 2));
    WEIR_AUTO weir_buffer *head = view(out, 0, 3), *tail = view(out, N - 3, 3);
    ASSERT_ELEMENTS(head, 1, 2, 0);
    ASSERT_ELEMENTS(tail, 0, 6, 5);
}
END_TEST

START_TEST(a_reader_with_another_slot_sees_zeros_too) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *out = new_u32(N, 0), *yes = new_u32(1, 1);
    weir_device_op *body =
        WEIR_ALL(with_slot(iota_of(N, temp), "written"), with_slot(mix(out, temp), "read"));
    poison_pool();
    ASSERT_RUNS(bind_count(bind_count(in_mode(_i, weir_op_if(yes, body)), "written", 1), "read", 3));
    WEIR_AUTO weir_buffer *head = view(out, 0, 4);
    ASSERT_ELEMENTS(head, 3, 0, 0, 0);
}
END_TEST

START_TEST(a_temp_that_a_replay_writes_in_part_reads_as_zeros) {
    bool count_is_a_slot = _i;
    WEIR_AUTO weir_buffer *slot = weir_slot("y", WEIR_U32, N), *temp = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_buffer *out = new_u32(N, 7);
    weir_device_op *launch = count_is_a_slot ? with_slot(iota_of(N, slot), "n") : iota_of(SOME, slot);
    weir_device_op *replay = in_mode(FROZEN, WEIR_ALL(launch, weir_op_copy(out, slot)));
    if (count_is_a_slot) replay = bind_count(replay, "n", SOME);
    poison_pool();
    ASSERT_RUNS(WEIR_BIND(replay, weir_bind_buffer("y", temp)));
    assert_tail_is_zeros(out, SOME);
}
END_TEST

static weir_device_op *write_nothing(void *data, void *const *memory) {
    (void)data, (void)memory;
    return NULL;
}

START_TEST(a_temp_that_a_continuation_leaves_unwritten_reads_as_zeros) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *out = new_u32(N, 7);
    poison_pool();
    ASSERT_RUNS(WEIR_ALL(weir_op_and_then(weir_op_empty(), write_nothing,
                                          WEIR_FUNCTION_OPTIONS(.uses = WEIR_USES(weir_writes(temp)))),
                         weir_op_copy(out, temp)));
    ASSERT_ALL(out, 0);
}
END_TEST

static weir_device_op *return_data(void *op, void *const *memory) {
    (void)memory;
    return weir_ref((weir_device_op *)op);
}

static weir_device_op *later(weir_device_op *op, const weir_use *uses) {
    return weir_op_and_then(
        weir_op_empty(), return_data,
        WEIR_FUNCTION_OPTIONS(.data = op, .destroy_data = weir_handle_unref, .uses = uses));
}

START_TEST(a_continuation_finds_zeros_in_its_scratch) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *out = new_u32(N, 7);
    poison_pool();
    ASSERT_RUNS(later(WEIR_ALL(iota_of(SOME, temp), weir_op_copy(out, temp)),
                      WEIR_USES(weir_scratch(temp), weir_writes(out))));
    assert_tail_is_zeros(out, SOME);
}
END_TEST

/* The second writer is a replay or a continuation, which reads the temp itself. */
START_TEST(two_writes_that_both_fall_short_leave_zeros) {
    WEIR_AUTO weir_buffer *slot = weir_slot("y", WEIR_U32, N), *temp = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_buffer *out = new_u32(N, 7);
    weir_device_op *second = WEIR_ALL(iota_of(SOME, slot), weir_op_copy(out, slot));
    second = WEIR_BIND(_i ? in_mode(FROZEN, second) : second, weir_bind_buffer("y", temp));
    if (!_i) second = later(second, WEIR_USES(weir_writes(temp), weir_writes(out)));
    poison_pool();
    ASSERT_RUNS(WEIR_ALL(bind_count(with_slot(iota_of(N, temp), "n"), "n", 3), second));
    assert_tail_is_zeros(out, SOME);
}
END_TEST

START_TEST(a_slot_may_shorten_an_output_that_has_no_count) {
    bool temp_is_bound = _i / MODES;
    WEIR_AUTO weir_buffer *slot = weir_slot("y", WEIR_U32, N), *temp = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_buffer *out = new_u32(N, 7);
    weir_buffer *y = temp_is_bound ? slot : temp;
    weir_device_op *launch = with_slot(test_kernels_iota_uncounted(mod, weir_launch_1d(N), N, y), "n");
    weir_device_op *op = in_mode(_i % MODES, WEIR_ALL(launch, weir_op_copy(out, y)));
    if (temp_is_bound) op = WEIR_BIND(op, weir_bind_buffer("y", temp));
    const size_t counts[] = {N, SOME};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        poison_pool();
        ASSERT_RUNS(bind_count(weir_ref(op), "n", counts[i]));
        assert_tail_is_zeros(out, counts[i]);
    }
    weir_unref(op);
}
END_TEST

/* The writer has one thread for each element of the count that it was built with. */
START_TEST(a_count_that_is_raised_past_the_threads_leaves_zeros) {
    enum { THREADS = 256 };
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U8, N), *out = weir_buffer_new(ctx, WEIR_U8, N, &err);
    weir_device_op *write = test_kernels_count_bytes(mod, weir_launch_1d(THREADS), THREADS, temp);
    poison_pool();
    ASSERT_RUNS(bind_count(in_mode(_i, WEIR_ALL(with_slot(write, "n"), weir_op_copy(out, temp))), "n", N));
    uint8_t bytes[N];
    ASSERT_OK(weir_buffer_read(out, bytes, sizeof bytes, &err));
    ck_assert_uint_ne(bytes[THREADS - 2], 0);
    for (size_t i = THREADS; i < N; i++) ck_assert_uint_eq(bytes[i], 0);
}
END_TEST

START_TEST(a_refused_read_names_an_unwritten_element) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *out = new_u32(N, 0);
    ASSERT_REFUSED(WEIR_ALL(iota_of(SOME, temp), weir_op_copy(out, temp)), WEIR_ERR_INVALID,
                   "at element 600");
    ASSERT_REFUSED(WEIR_ALL(iota_of(SOME, temp), with_slot(add_to(SOME, temp), "n")), WEIR_ERR_INVALID,
                   "a scalar slot may read all of it");
}
END_TEST

START_TEST(launches_that_share_their_count_need_no_zeros) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *out = new_u32(N, 0);
    WEIR_AUTO weir_graph *same =
        freeze(WEIR_ALL(with_slot(iota_of(N, temp), "n"), with_slot(mix(out, temp), "n")));
    WEIR_AUTO weir_graph *plain = freeze(WEIR_ALL(iota_of(N, temp), mix(out, temp)));
    ck_assert_uint_eq(weir_graph_counter(same, WEIR_GRAPH_NODES),
                      weir_graph_counter(plain, WEIR_GRAPH_NODES));
}
END_TEST

START_TEST(temps_that_get_zeros_still_share_memory) {
    enum { LINKS = 20 };
    weir_buffer *previous = weir_temp(WEIR_F32, N);
    weir_device_op *chain = weir_op_fill(previous, weir_arg_f32(1));
    for (int i = 0; i < LINKS; i++) {
        weir_buffer *next = weir_temp(WEIR_F32, N);
        weir_device_op *sum = test_kernels_sum_rows(mod, weir_launch_1d(N), N, 1, previous, next);
        chain = WEIR_ALL(chain, weir_op_scalar_slot(sum, "rows", i % 2 ? "odd" : "even"));
        weir_unref(previous);
        previous = next;
    }
    weir_unref(previous);
    WEIR_AUTO weir_graph *graph = freeze(chain);
    ck_assert_uint_gt(weir_graph_counter(graph, WEIR_GRAPH_NODES), 2 * LINKS);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_ARENA_BYTES), 2 * N * sizeof(float));
}
END_TEST

START_TEST(temps_that_get_zeros_share_memory_if_only_a_buffer_orders_them) {
    enum { LAYERS = 20 };
    WEIR_AUTO weir_buffer *x = _i ? weir_slot("x", WEIR_F32, N) : weir_buffer_new(ctx, WEIR_F32, N, &err);
    weir_device_op *layers = weir_op_empty();
    for (int i = 0; i < LAYERS; i++) {
        WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_F32, N);
        weir_device_op *sum = test_kernels_sum_rows(mod, weir_launch_1d(N), N, 1, x, temp);
        layers = WEIR_ALL(layers, weir_op_scalar_slot(sum, "rows", "rows"), weir_op_copy(x, temp));
    }
    WEIR_AUTO weir_graph *graph = freeze(layers);
    ck_assert_uint_ge(weir_graph_counter(graph, WEIR_GRAPH_NODES), 3 * LAYERS);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_ARENA_BYTES), N * sizeof(float));
}
END_TEST

static void cancel(weir_device_op *op) {
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *future = submit(after(never, op), NULL);
    ck_assert(weir_future_cancel(future));
    drain();
}

/* A buffer whose elements from SOME up to MORE are invalid. */
static weir_buffer *partly_invalid(void) {
    weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_buffer *part = view(x, SOME, MORE - SOME);
    cancel(fill(part, 9));
    return x;
}

static void assert_invalid_just_there(weir_buffer *x, size_t first, size_t past) {
    uint32_t values[N];
    WEIR_AUTO weir_buffer *before = view(x, 0, first), *behind = view(x, past, N - past);
    WEIR_AUTO weir_buffer *first_one = view(x, first, 1), *last_one = view(x, past - 1, 1);
    ASSERT_OK(weir_buffer_read(before, values, weir_buffer_bytes(before), &err));
    ASSERT_OK(weir_buffer_read(behind, values, weir_buffer_bytes(behind), &err));
    ASSERT_STATUS(weir_buffer_read(first_one, values, sizeof *values, &err), WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_STATUS(weir_buffer_read(last_one, values, sizeof *values, &err), WEIR_ERR_DEPENDENCY, "invalid");
}

enum { FIXED, BY_SLOT, IN_BODY, WAYS };

/* The launch with this count, in the way and the mode that a loop test's index stands for. */
static weir_device_op *counted(int index, weir_device_op *(*launch)(uint64_t, weir_buffer *), uint64_t count,
                               weir_buffer *x) {
    int way = index / MODES, mode = index % MODES;
    if (way == FIXED) return in_mode(mode, launch(count, x));
    WEIR_AUTO weir_buffer *yes = new_u32(1, 1);
    weir_device_op *op = with_slot(launch(N, x), "n");
    return bind_count(in_mode(mode, way == IN_BODY ? weir_op_if(yes, op) : op), "n", count);
}

START_TEST(a_launch_needs_only_its_count_to_be_valid) {
    WEIR_AUTO weir_buffer *x = partly_invalid();
    ASSERT_RUNS(counted(_i, add_to, SOME, x));
    ck_assert_uint_eq(element(x, SOME - 1), 1);
    assert_invalid_just_there(x, SOME, MORE);
    ASSERT_FAILS(counted(_i, add_to, SOME + 1, x), WEIR_ERR_DEPENDENCY, "invalid");
}
END_TEST

START_TEST(a_launch_makes_only_its_count_valid) {
    WEIR_AUTO weir_buffer *x = partly_invalid();
    ASSERT_RUNS(counted(_i, iota_of, SOME + 5, x));
    assert_invalid_just_there(x, SOME + 5, MORE);
}
END_TEST

START_TEST(a_skipped_launch_makes_only_its_count_invalid) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cancel(counted(_i, iota_of, SOME, x));
    assert_invalid_just_there(x, 0, SOME);
}
END_TEST

START_TEST(a_graph_needs_what_it_reads_past_what_it_has_written) {
    WEIR_AUTO weir_buffer *x = partly_invalid();
    weir_device_op *op =
        in_mode(_i, WEIR_ALL(with_slot(iota_of(N, x), "written"), with_slot(add_to(N, x), "read")));
    ASSERT_RUNS(bind_count(bind_count(weir_ref(op), "written", SOME + 5), "read", SOME + 5));
    ASSERT_FAILS(bind_count(bind_count(op, "written", SOME + 10), "read", SOME + 11), WEIR_ERR_DEPENDENCY,
                 "invalid");
}
END_TEST

START_TEST(counts_mean_the_same_on_an_explicit_stream) {
    WEIR_AUTO weir_buffer *x = partly_invalid();
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    weir_arg args[] = {weir_arg_u64(SOME), weir_arg_u32(1), weir_arg_buffer(x)};
    ASSERT_OK(weir_stream_launch_named(stream, mod, "add", weir_launch_1d(N), args, 3, &err));
    args[0] = weir_arg_u64(SOME + 5);
    ASSERT_STATUS(weir_stream_launch_named(stream, mod, "add", weir_launch_1d(N), args, 3, &err),
                  WEIR_ERR_DEPENDENCY, "invalid");
    ASSERT_OK(weir_stream_launch_named(stream, mod, "iota", weir_launch_1d(N), args, 3, &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    assert_invalid_just_there(x, SOME + 5, MORE);
}
END_TEST

void add_count_tests(Suite *suite) {
    TCase *tests = add_case(suite, "counts");
    tcase_add_loop_test(tests, a_temp_reads_as_zeros_past_the_bound_count, 0, MODES);
    tcase_add_loop_test(tests, a_slot_that_is_no_count_leaves_no_old_data_either, 0, MODES);
    tcase_add_loop_test(tests, what_was_written_past_the_count_stays, 0, MODES);
    tcase_add_loop_test(tests, a_reader_with_another_slot_sees_zeros_too, 0, MODES);
    tcase_add_loop_test(tests, a_temp_that_a_replay_writes_in_part_reads_as_zeros, 0, 2);
    tcase_add_test(tests, a_temp_that_a_continuation_leaves_unwritten_reads_as_zeros);
    tcase_add_test(tests, a_continuation_finds_zeros_in_its_scratch);
    tcase_add_loop_test(tests, two_writes_that_both_fall_short_leave_zeros, 0, 2);
    tcase_add_loop_test(tests, a_slot_may_shorten_an_output_that_has_no_count, 0, 2 * MODES);
    tcase_add_loop_test(tests, a_count_that_is_raised_past_the_threads_leaves_zeros, 0, MODES);
    tcase_add_test(tests, a_refused_read_names_an_unwritten_element);
    tcase_add_test(tests, launches_that_share_their_count_need_no_zeros);
    tcase_add_test(tests, temps_that_get_zeros_still_share_memory);
    tcase_add_loop_test(tests, temps_that_get_zeros_share_memory_if_only_a_buffer_orders_them, 0, 2);
    tcase_add_loop_test(tests, a_launch_needs_only_its_count_to_be_valid, 0, WAYS * MODES);
    /* A frozen body's outputs count as its inputs. */
    tcase_add_loop_test(tests, a_launch_makes_only_its_count_valid, 0, IN_BODY * MODES + 1);
    tcase_add_loop_test(tests, a_skipped_launch_makes_only_its_count_invalid, 0, WAYS * MODES);
    tcase_add_loop_test(tests, a_graph_needs_what_it_reads_past_what_it_has_written, 0, MODES);
    tcase_add_test(tests, counts_mean_the_same_on_an_explicit_stream);
}
