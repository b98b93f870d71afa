/* When shapes are built and frozen: at set-up, and under load. */
#include "rest.h"
#include "shaped.h"

static weir_device_op *build_with_one_token(void *data, const size_t *sizes, weir_tensor *tensors) {
    return build_at(data, (size_t[]){sizes[BATCH], sizes[PLANES], 1}, tensors);
}

START_TEST(each_padded_length_has_some_buckets_ready_from_the_start) {
    const weir_dimension two[] = {{"batch", MAX_ROWS}, {"planes", 5000}};
    open_shapes((weir_batcher_options){.build_at = build_with_one_token,
                                       .dimensions = two,
                                       .dimension_count = 2,
                                       .batch = "batch",
                                       .pad = "planes"});
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), 12 * 2);
    for (size_t planes = 1; planes <= 1024; planes += 11) run_one(planes % 2 ? 1 : 4, planes, 1);
    ck_assert_uint_eq(model.builds, 0);
    run_one(1, 1025, 1);
    ck_assert_uint_eq(model.builds, 1);
}

static weir_device_op *build_with_rows_alone(void *data, const size_t *sizes, weir_tensor *tensors) {
    return build_at(data, (size_t[]){sizes[BATCH], 1, 1}, tensors);
}

START_TEST(with_a_batch_alone_every_bucket_is_frozen_at_the_start_if_all_fit) {
    bool all_fit = _i;
    open_shapes((weir_batcher_options){.build_at = build_with_rows_alone,
                                       .dimension_count = 1,
                                       .batch = "batch",
                                       .max_graph_bytes = all_fit ? 0 : MIB});
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), all_fit ? 6 : 2);
    ck_assert_int_eq(batched(WEIR_BATCHER_GRAPH_BYTES) > 0, all_fit);
    if (!all_fit) return;
    for (size_t rows = 1; rows <= MAX_ROWS; rows++) run_one(rows, 1, 1);
    ck_assert_uint_eq(batched(WEIR_BATCHER_EAGER_BATCHES), 0);
    ck_assert_uint_eq(batched(WEIR_BATCHER_PADDING_ROWS), 2); /* for 5 rows and for 7 */
}

/* A row is 8 KiB for each unit of length, and set-up pins 64 MiB for a slot. */
static weir_device_op *build_wide(void *data, const size_t *sizes, weir_tensor *tensors) {
    return build_at(data, (size_t[]){sizes[BATCH], sizes[PLANES], 1024}, tensors);
}

START_TEST(a_warm_up_pins_no_more_than_set_up_may) {
    const weir_dimension two[] = {{"batch", 64}, {"planes", 256}};
    size_t before = weir_context_in_use(ctx, WEIR_MEMORY_PINNED);
    open_shapes((weir_batcher_options){.build_at = build_wide,
                                       .dimensions = two,
                                       .dimension_count = 2,
                                       .batch = "batch",
                                       .pad = "planes",
                                       .max_in_flight = 1});
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), 8 * 4 - 2); /* not 64 rows of 192 or 256 */
    ck_assert_uint_le(weir_context_in_use(ctx, WEIR_MEMORY_PINNED) - before, 129 * MIB);
}

static void replace_batcher(weir_batcher_options options) {
    WEIR_AUTO weir_batcher *old = batcher;
    options.like = old;
    open_shapes(options);
}

START_TEST(a_batcher_starts_with_the_shapes_that_its_like_has_run) {
    const weir_batcher_options options = {.batch = "batch", .pad = "tokens"};
    open_shapes(options);
    for (int i = 0; i < 3; i++) run_one(3, 2, 20);
    run_one(1, 1, 70);
    uint64_t graph_bytes = batched(WEIR_BATCHER_GRAPH_BYTES);
    replace_batcher(options);
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), 2);
    ck_assert_uint_eq(batched(WEIR_BATCHER_GRAPH_BYTES), graph_bytes);
    run_one(3, 2, 31);
    ck_assert_uint_eq(batched(WEIR_BATCHER_EAGER_BATCHES), 0);
    ck_assert_uint_eq(model.builds, 0);
}

START_TEST(an_inherited_shape_is_handed_on_until_many_batches_have_not_used_it) {
    enum { BATCHES_TO_FORGET = 4096 };
    const weir_batcher_options options = {.batch = "batch"};
    open_shapes(options);
    run_one(1, 1, 2);
    replace_batcher(options);
    for (int i = 0; i < (_i ? BATCHES_TO_FORGET : 1); i++) run_one(1, 1, 1);
    replace_batcher(options);
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), _i ? 1 : 2);
}

static weir_device_op *build_with_tokens_second(void *data, const size_t *sizes, weir_tensor *tensors) {
    return build_at(data, (size_t[]){sizes[BATCH], 1, sizes[1]}, tensors);
}

START_TEST(a_warm_up_stops_at_the_limits_and_evicts_nothing) {
    const weir_dimension two[] = {{"batch", MAX_ROWS}, {"tokens", MAX_TOKENS}};
    const weir_batcher_options options = {.build_at = build_with_tokens_second,
                                          .dimensions = two,
                                          .dimension_count = 2,
                                          .batch = "batch",
                                          .pad = "tokens"};
    model.is_square = true;
    model.own_elements = MIB / sizeof(uint32_t);
    open_shapes(options);
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), 3); /* of 84, 84 and 68 MiB */
    for (int i = 0; i < 3; i++) run_one(1, 16, 16);
    uint64_t graph_bytes = batched(WEIR_BATCHER_GRAPH_BYTES);
    ck_assert_uint_gt(graph_bytes, 0);
    replace_batcher(options);
    ck_assert_uint_eq(batched(WEIR_BATCHER_GRAPH_BYTES), graph_bytes);
}

START_TEST(a_like_gives_no_shape_that_does_not_suit) {
    const weir_dimension ways[][DIMENSIONS] = {
        {{"batch", MAX_ROWS}, {"planes", MAX_PLANES}, {"words", MAX_TOKENS}},
        {{"batch", MAX_ROWS}, {"planes", MAX_PLANES}, {"tokens", 19}},
        {{"batch", 2}, {"planes", MAX_PLANES}, {"tokens", MAX_TOKENS}}};
    open_shapes((weir_batcher_options){.batch = "batch"});
    run_one(3, 2, 20);
    run_one(1, 1, 5);
    replace_batcher((weir_batcher_options){.batch = "batch", .dimensions = ways[_i]});
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), _i ? 1 : 0);
    run_one(1, 1, 5);
}

enum { SUCCESSORS = 20 };

static void make_successors(void *made) {
    for (int i = 0; i < SUCCESSORS; i++) {
        weir_error error = {0};
        WEIR_AUTO weir_batcher *next =
            new_batcher((weir_batcher_options){.batch = "batch", .like = batcher}, &error);
        *(atomic_int *)made += next ? 1 : SUCCESSORS + 1;
    }
}

START_TEST(a_like_may_be_running_meanwhile) {
    open_shapes((weir_batcher_options){.batch = "batch"});
    model.refused_length = 7;
    atomic_int made = 0;
    uv_thread_t thread;
    run_one(1, 1, 1);
    ck_assert_int_eq(uv_thread_create(&thread, make_successors, &made), 0);
    for (size_t i = 0; made < SUCCESSORS; i++) {
        shaped refused; /* its shape comes and goes */
        ask_at(&refused, 1, 1, model.refused_length);
        run_one(i % 3 + 1, 1, i % 5 + 1);
        ASSERT_ENDED(refused.seen, WEIR_ERR_INVALID, "not that length");
    }
    uv_thread_join(&thread);
    ck_assert_int_eq(made, SUCCESSORS);
}

START_TEST(any_allocation_of_a_warm_up_may_fail) {
    weir_batcher_options options = {.build_at = build_with_one_token,
                                    .dimension_count = 2,
                                    .batch = "batch",
                                    .pad = "planes",
                                    .max_in_flight = 1};
    open_shapes(options);
    for (int i = 0; i < 3; i++) run_one(2, 2, 1);
    WEIR_AUTO weir_batcher *old = options.like = batcher;
    for (uint64_t nth = 1, done = false; !done; nth++) {
        weir_testing_fail_allocation(nth);
        batcher = try_shapes(options);
        done = weir_testing_fail_allocation(0);
        ck_assert_msg(batcher || err.status == WEIR_ERR_NO_MEMORY, "%s", err.message);
        err = (weir_error){0};
        if (done) ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), 3);
        for (size_t rows = 1; batcher && rows <= 4; rows *= 2) run_one(rows, 2, 1);
        close_shapes();
    }
}

/* The first is launched while the second, whose shape has its graph, waits. */
static void run_two_at_once(void) {
    shaped first, second;
    ask_at(&first, 1, 1, 1);
    ask_at(&second, 1, 1, 3);
    uv_run(loop, UV_RUN_DEFAULT);
    ASSERT_SUCCEEDED(second.seen);
}

START_TEST(under_load_no_freeze_starts_until_the_rest_is_over) {
    open_shapes((weir_batcher_options){.max_in_flight = 1});
    uint64_t began = uv_hrtime();
    for (int i = 0; i < 2; i++) run_one(1, 1, 3);
    uint64_t one_graph = batched(WEIR_BATCHER_GRAPH_BYTES);
    ck_assert_uint_gt(*rest_until(batcher), began);
    run_one(1, 1, 1);

    *rest_until(batcher) = UINT64_MAX;
    run_two_at_once();
    ck_assert_uint_eq(batched(WEIR_BATCHER_GRAPH_BYTES), one_graph);
    if (_i) {
        run_one(1, 1, 1); /* with no load there is no rest */
    } else {
        *rest_until(batcher) = 0;
        run_two_at_once();
    }
    ck_assert_uint_gt(batched(WEIR_BATCHER_GRAPH_BYTES), one_graph);
}

void add_warm_up_tests(Suite *suite) {
    TCase *tests = add_case(suite, "warm-up");
    tcase_add_checked_fixture(tests, reset_model, close_shapes);
    tcase_add_test(tests, each_padded_length_has_some_buckets_ready_from_the_start);
    tcase_add_loop_test(tests, with_a_batch_alone_every_bucket_is_frozen_at_the_start_if_all_fit, 0, 2);
    tcase_add_test(tests, a_batcher_starts_with_the_shapes_that_its_like_has_run);
    tcase_add_loop_test(tests, an_inherited_shape_is_handed_on_until_many_batches_have_not_used_it, 0, 2);
    tcase_add_loop_test(tests, a_like_gives_no_shape_that_does_not_suit, 0, 3);
    tcase_add_test(tests, a_warm_up_pins_no_more_than_set_up_may);
    tcase_add_test(tests, a_warm_up_stops_at_the_limits_and_evicts_nothing);
    tcase_add_test(tests, a_like_may_be_running_meanwhile);
    tcase_add_test(tests, any_allocation_of_a_warm_up_may_fail);
    tcase_add_loop_test(tests, under_load_no_freeze_starts_until_the_rest_is_over, 0, 2);
}
