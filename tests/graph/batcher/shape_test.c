/* Requests of several shapes. */
#include "core/base/deferred_release.h"
#include "core/base/testing_hooks.h"
#include "core/memory/guard.h"
#include "random.h"
#include "shaped.h"

START_TEST(equal_shapes_share_a_batch_and_with_padding_so_do_near_lengths) {
    static const struct {
        const char *batch, *pad;
        uint64_t batches, length, padding;
    } ways[] = {{NULL, NULL, 6, 0, 0}, {"batch", NULL, 5, 0, 0}, {"batch", "tokens", 3, 201, 43}};
    static const size_t planes[] = {1, 1, 1, 1, 2, 1}, tokens[] = {20, 20, 17, 32, 12, 100};
    open_shapes((weir_batcher_options){.batch = ways[_i].batch, .pad = ways[_i].pad});
    shaped asked[LENGTH(tokens)];
    for (size_t i = 0; i < LENGTH(asked); i++) ask_at(&asked[i], 1, planes[i], tokens[i]);
    drain();
    for (size_t i = 0; i < LENGTH(asked); i++) ASSERT_SUCCEEDED(asked[i].seen);
    ck_assert_uint_eq(batched(WEIR_BATCHER_BATCHES), ways[_i].batches);
    ck_assert_uint_eq(batched(WEIR_BATCHER_LENGTH), ways[_i].length);
    ck_assert_uint_eq(batched(WEIR_BATCHER_PADDING_LENGTH), ways[_i].padding);
    ck_assert_uint_eq(model.builds_on_loop, 0);
}

START_TEST(padding_is_less_than_a_third_of_a_long_row) {
    open_shapes((weir_batcher_options){.batch = "batch", .pad = "tokens"});
    for (size_t tokens = 33; tokens <= MAX_TOKENS; tokens++) {
        uint64_t before = batched(WEIR_BATCHER_PADDING_LENGTH);
        run_one(1, 1, tokens);
        ck_assert_uint_lt(2 * (batched(WEIR_BATCHER_PADDING_LENGTH) - before), tokens);
    }
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), 4); /* 48, 64, 96 and 100 */
}

START_TEST(only_a_shape_with_no_room_for_a_graph_uses_the_runtimes_cache) {
    open_shapes((weir_batcher_options){.max_graph_bytes = _i ? 1 : 0});
    for (size_t tokens = 1; tokens < 20; tokens++) run_one(1, 1, tokens);
    ck_assert_uint_eq(batched(WEIR_BATCHER_EAGER_BATCHES), 19);
    if (weir__testing_hooks_are_in_use() && skip("with a testing hook, the cache takes nothing")) return;
    ck_assert_int_eq(weir_runtime_counter(rt, WEIR_RUNTIME_GRAPH_ENTRIES) > 0, _i);
}

START_TEST(a_slow_new_shape_holds_up_no_known_one) {
    open_shapes((weir_batcher_options){.batch = "batch"});
    run_one(1, 1, 5);
    model.slow_length = 9;
    shaped slow, others[3];
    ask_at(&slow, 1, 1, 9);
    RUN_UNTIL(model.is_slow_building);
    for (size_t i = 0; i < LENGTH(others); i++) ask_at(&others[i], 1, 1, 5); /* three rows are new too */
    RUN_UNTIL(others[0].seen.calls && others[1].seen.calls && others[2].seen.calls);
    ck_assert_int_eq(slow.seen.calls, 0);
    if (_i) weir_future_cancel(slow.future);
    if (_i) RUN_UNTIL(slow.seen.calls);
    close_batcher(); /* the build outlives it */
    ck_assert_int_eq(model.destroyed, 0);
    model.may_finish = true;
    close_shapes();
    ASSERT_ENDED(slow.seen, _i ? WEIR_ERR_CANCELLED : WEIR_OK, "");
    ck_assert_int_eq(model.destroyed, 1);
}

START_TEST(a_rare_length_is_not_starved_by_full_batches) {
    open_shapes((weir_batcher_options){.batch = "batch", .max_delay_us = 1, .max_in_flight = 1});
    run_one(MAX_ROWS, 1, 5);
    run_one(1, 1, 50);
    shaped common[8], rare;
    for (size_t i = 0; i < LENGTH(common); i++) {
        if (i == 2) ask_at(&rare, 1, 1, 50);
        ask_at(&common[i], MAX_ROWS, 1, 5);
    }
    drain();
    ck_assert_int_eq(rare.seen.order, common[1].seen.order + 1);
}

START_TEST(a_shape_that_cannot_be_built_fails_only_its_own_requests) {
    open_shapes((weir_batcher_options){.batch = "batch"});
    model.refused_length = 7;
    shaped asked[6];
    for (size_t i = 0; i < LENGTH(asked); i++) ask_at(&asked[i], 1, 1, 7 + i % 2);
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < LENGTH(asked); i++)
        ASSERT_ENDED(asked[i].seen, i % 2 ? WEIR_OK : WEIR_ERR_INVALID, i % 2 ? "" : "not that length");
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), 1);
    model.refused_length = 0;
    run_one(1, 1, 7);
}

START_TEST(a_bad_row_fails_its_own_request_alone) {
    model.checks_rows = true;
    open_shapes((weir_batcher_options){.batch = "batch", .pad = "tokens"});
    for (unsigned bad = 0; bad < 1 << 5; bad++) {
        shaped asked[5];
        for (size_t i = 0; i < LENGTH(asked); i++) {
            ask_at(&asked[i], i == 1 ? 3 : 1, 1, 4 + i); /* seven rows, so one is padding */
            asked[i].x[0] += bad >> i & 1;
        }
        uv_run(loop, UV_RUN_DEFAULT);
        for (size_t i = 0; i < LENGTH(asked); i++)
            ASSERT_ENDED(asked[i].seen, bad >> i & 1 ? WEIR_ERR_INVALID : WEIR_OK,
                         bad >> i & 1 ? "a bad row" : "");
        ck_assert_int_eq(batched(WEIR_BATCHER_SPLIT_BATCHES) > 0, bad > 0);
    }
}

START_TEST(a_bad_request_that_leaves_its_batch_fails_no_other) {
    model.checks_rows = true;
    model.hold = gate_new();
    open_shapes((weir_batcher_options){.batch = "batch"});
    shaped bad, good;
    ask_at(&bad, 1, 1, 4);
    ask_at(&good, 1, 1, 4);
    bad.x[0]++;
    RUN_UNTIL(batched(WEIR_BATCHER_BATCHES));
    weir_future_cancel(bad.future);
    RUN_UNTIL(bad.seen.calls);
    gate_open(model.hold);
    uv_run(loop, UV_RUN_DEFAULT);
    ASSERT_SUCCEEDED(good.seen);
    ck_assert_uint_eq(batched(WEIR_BATCHER_SPLIT_BATCHES), 1);
    gate_free(model.hold);
}

START_TEST(a_shape_that_repeats_becomes_a_graph_and_graphs_share_an_arena) {
    open_shapes((weir_batcher_options){.batch = "batch"});
    for (int i = 0; i < 4; i++) run_one(MAX_ROWS, MAX_PLANES, MAX_TOKENS);
    ck_assert_uint_eq(batched(WEIR_BATCHER_EAGER_BATCHES), 2);
    size_t with_one = device_in_use(), pinned = weir_context_in_use(ctx, WEIR_MEMORY_PINNED);
    uint64_t one_graph = batched(WEIR_BATCHER_GRAPH_BYTES);
    for (size_t tokens = 60; tokens < 70; tokens++)
        for (int i = 0; i < 3; i++) run_one(MAX_ROWS, MAX_PLANES, tokens);
    ck_assert_uint_eq(batched(WEIR_BATCHER_GRAPH_BYTES), 11 * one_graph);
    ck_assert_uint_lt(weir_context_in_use(ctx, WEIR_MEMORY_PINNED), pinned + (64 << 10));
    if (weir__uses_guards(ctx) && skip("with guards, each graph has its own temps")) return;
    ck_assert_uint_eq(device_in_use(), with_one);
}

START_TEST(shapes_and_graphs_stay_within_their_limits) {
    enum { MAX_SHAPES = 1024, MAX_GRAPH_BYTES = 1 << 20 };
    const weir_dimension many[] = {{"batch", 1}, {"planes", 12}, {"tokens", MAX_TOKENS}};
    open_shapes((weir_batcher_options){.dimensions = many, .max_graph_bytes = MAX_GRAPH_BYTES});
    for (size_t i = 0; i < 60; i++) run_one(1, 1, i / 3 + 1);
    ck_assert_uint_gt(batched(WEIR_BATCHER_GRAPH_BYTES), MAX_GRAPH_BYTES / 2);
    ck_assert_uint_le(batched(WEIR_BATCHER_GRAPH_BYTES), MAX_GRAPH_BYTES);
    for (size_t i = 0; i < MAX_SHAPES + 50; i++) run_one(1, i / MAX_TOKENS + 2, i % MAX_TOKENS + 1);
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), MAX_SHAPES);
    ck_assert_uint_eq(batched(WEIR_BATCHER_GRAPH_BYTES), 0); /* they were the least recently used */
}

START_TEST(the_buffers_that_shapes_do_not_share_are_bounded) {
    model.own_elements = MIB / sizeof(uint32_t);
    open_shapes((weir_batcher_options){0});
    for (size_t tokens = MAX_TOKENS - 30; tokens > MAX_TOKENS - 45; tokens--) run_one(1, 1, tokens);
    weir__flush_deferred_releases();
    ck_assert_uint_eq(batched(WEIR_BATCHER_SHAPES), 6); /* 39 to 44 MiB each */
    ck_assert_uint_lt(device_in_use(), 256 * MIB + 6 * MIB);
}

static bool is_long(void *data, const size_t *sizes) {
    (void)data;
    return sizes[TOKENS] > 9;
}

START_TEST(requests_run_alone_at_sizes_that_may_not_be_batched) {
    open_shapes((weir_batcher_options){.batch = "batch", .may_batch = is_long});
    shaped asked[6];
    for (size_t i = 0; i < LENGTH(asked); i++) ask_at(&asked[i], i < 2 ? 3 : 1, 1, i % 2 ? 5 : 10);
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < LENGTH(asked); i++) ASSERT_SUCCEEDED(asked[i].seen);
    ck_assert_uint_eq(batched(WEIR_BATCHER_BATCHES), 1 + 3);
    ck_assert_uint_eq(batched(WEIR_BATCHER_PADDING_ROWS), 1); /* in the shared batch */
}

START_TEST(random_requests_get_their_own_answers) {
    dice d = {(uint64_t)_i};
    model.is_square = _i % 2;
    open_shapes((weir_batcher_options){.batch = _i % 3 ? "batch" : NULL,
                                       .pad = _i < 4 ? "tokens" : NULL,
                                       .may_batch = _i == 5 ? is_long : NULL,
                                       .max_delay_us = 50,
                                       .max_in_flight = 2});
    static shaped asked[150];
    bool is_spoiled[LENGTH(asked)] = {0};
    for (size_t i = 0; i < LENGTH(asked); i++) {
        size_t rows = between(&d, 1, 3), planes = between(&d, 0, 2);
        ask_at(&asked[i], rows, planes, chance(&d, 90) ? below(&d, 20) : between(&d, 30, MAX_TOKENS));
        is_spoiled[i] = asked[i].has_no_memory = chance(&d, 3);
        size_t other = below(&d, (uint32_t)i + 1);
        if (chance(&d, 10) && weir_future_cancel(asked[other].future)) is_spoiled[other] = true;
        while (chance(&d, 60)) uv_run(loop, UV_RUN_NOWAIT);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < LENGTH(asked); i++) {
        ck_assert_int_eq(asked[i].seen.calls, 1);
        ck_assert_int_eq(asked[i].seen.error.status != WEIR_OK, is_spoiled[i]);
    }
}

START_TEST(large_padded_rows_are_copied_by_several_threads) {
    const weir_dimension large[] = {{"batch", 4}, {"planes", 3}, {"tokens", 1 << 17}};
    open_shapes(
        (weir_batcher_options){.dimensions = large, .batch = "batch", .pad = "tokens", .max_in_flight = 1});
    shaped asked[3];
    for (size_t i = 0; i < LENGTH(asked); i++) ask_at(&asked[i], 1, 3, 120000 + i * 1001);
    drain();
    for (size_t i = 0; i < LENGTH(asked); i++) ASSERT_SUCCEEDED(asked[i].seen);
    ck_assert_uint_eq(batched(WEIR_BATCHER_BATCHES), 1);
}

START_TEST(bad_options_and_requests_are_refused) {
    const struct {
        weir_batcher_options options;
        const char *text;
    } cases[] = {{{.batch = "rows"}, "no dimension rows to batch"},
                 {{.pad = "words"}, "no dimension words to pad"},
                 {{.batch = "batch", .pad = "batch"}, "cannot be the padded"},
                 {{.batch = "tokens"}, "its first axis is not tokens"},
                 {{.max_rows = 2}, "neither build nor max_rows"},
                 {{.batch = "batch", .buckets = (size_t[]){3}, .bucket_count = 1}, "largest bucket"},
                 {{.dimensions = (weir_dimension[]){{"a", 1}, {"b", 0}, {"c", 1}}}, "b needs a maximum"},
                 {{.dimensions = (weir_dimension[]){{"a", 1}, {"a", 1}, {"c", 1}}}, "a stands twice"}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        ASSERT_NULL(try_shapes(cases[i].options), WEIR_ERR_INVALID, cases[i].text);
    model.halves_output = true;
    ASSERT_NULL(try_shapes((weir_batcher_options){.pad = "tokens"}), WEIR_ERR_INVALID,
                "'y' cannot be padded");
    ck_assert_int_eq(model.destroyed, LENGTH(cases) + 1);

    open_shapes((weir_batcher_options){.batch = "batch"});
    shaped asked;
    ck_assert(!try_at(&asked, 1, 1, MAX_TOKENS + 1));
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "a tokens of 101, but the batcher takes at most 100");
    ck_assert(!try_at(&asked, MAX_ROWS + 1, 1, 1));
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "9 rows");
    ASSERT_NULL(weir_batcher_submit_at(batcher, NULL, NULL, allocate, NULL, &err), WEIR_ERR_INVALID,
                "sizes are NULL");
    ASSERT_NULL(weir_batcher_submit(batcher, 1, NULL, NULL, NULL, &err), WEIR_ERR_INVALID,
                "weir_batcher_submit_at()");
}

/* Whatever fails, each accepted request calls back once, and the batcher serves the next. */
START_TEST(any_allocation_may_fail) {
    for (uint64_t nth = 1, done = false; !done; nth++) {
        weir_testing_fail_allocation(nth);
        batcher = try_shapes((weir_batcher_options){.batch = "batch", .pad = "tokens", .max_in_flight = 1});
        for (size_t i = 0; batcher && i < 3; i++) {
            shaped asked;
            if (!try_at(&asked, 1, 1, 3)) continue;
            uv_run(loop, UV_RUN_DEFAULT);
            ck_assert_int_eq(asked.seen.calls, 1);
        }
        done = weir_testing_fail_allocation(0);
        ck_assert_msg(!err.status || err.status == WEIR_ERR_NO_MEMORY, "%s", err.message);
        err = (weir_error){0};
        if (batcher) run_one(1, 1, 3);
        close_shapes();
        ck_assert_uint_eq(model.destroyed, nth);
    }
}

void add_shape_tests(Suite *suite) {
    TCase *tests = add_case(suite, "shapes");
    tcase_add_checked_fixture(tests, reset_model, close_shapes);
    tcase_add_loop_test(tests, equal_shapes_share_a_batch_and_with_padding_so_do_near_lengths, 0, 3);
    tcase_add_test(tests, padding_is_less_than_a_third_of_a_long_row);
    tcase_add_loop_test(tests, only_a_shape_with_no_room_for_a_graph_uses_the_runtimes_cache, 0, 2);
    tcase_add_loop_test(tests, a_slow_new_shape_holds_up_no_known_one, 0, 2);
    tcase_add_test(tests, a_rare_length_is_not_starved_by_full_batches);
    tcase_add_test(tests, a_shape_that_cannot_be_built_fails_only_its_own_requests);
    tcase_add_test(tests, a_bad_row_fails_its_own_request_alone);
    tcase_add_test(tests, a_bad_request_that_leaves_its_batch_fails_no_other);
    tcase_add_test(tests, a_shape_that_repeats_becomes_a_graph_and_graphs_share_an_arena);
    tcase_add_test(tests, shapes_and_graphs_stay_within_their_limits);
    tcase_add_test(tests, the_buffers_that_shapes_do_not_share_are_bounded);
    tcase_add_test(tests, requests_run_alone_at_sizes_that_may_not_be_batched);
    tcase_add_loop_test(tests, random_requests_get_their_own_answers, 0, 6);
    tcase_add_test(tests, large_padded_rows_are_copied_by_several_threads);
    tcase_add_test(tests, bad_options_and_requests_are_refused);
    tcase_add_test(tests, any_allocation_may_fail);
}
