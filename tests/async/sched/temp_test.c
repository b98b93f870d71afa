/* Memory for temps: what fits in program order runs, a run reserves its peak, and nobody waits in plenty. */
#include "async/runtime/state.h"
#include "expect.h"

enum { N = 256 };

START_TEST(an_allocation_too_large_in_the_middle_of_a_dag) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *small = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_buffer *huge = weir_temp(WEIR_U32, (size_t)1 << 40), *part = view(huge, 0, N);
    size_t before = device_in_use();
    ASSERT_FAILS(WEIR_ALL(fill(small, 1), weir_op_copy(part, small), weir_op_copy(x, part)),
                 WEIR_ERR_NO_MEMORY, "4398046511104 bytes");
    ck_assert_uint_eq(device_in_use(), before);
    ASSERT_RUNS(WEIR_ALL(fill(small, 2), weir_op_copy(x, small)));
    ASSERT_ALL(x, 2);
}
END_TEST

START_TEST(an_allocation_that_fits_only_after_pending_frees) {
    bool held_by_temp = _i;
    remake_context((weir_context_options){.device_cap = 8 * MIB}, NULL);
    enum { COUNT = 6 * MIB / 4 };
    weir_buffer *first = held_by_temp ? weir_temp(WEIR_U32, COUNT) : new_u32(COUNT, 0);
    WEIR_AUTO weir_buffer *second = weir_temp(WEIR_U32, COUNT), *end = view(second, COUNT - 1, 1);
    gate held = gate_new();
    start(WEIR_THEN(fill(first, 1), gate_op(held), add(first, 1)), NULL);
    weir_unref(first);
    RUN_UNTIL(gate_entered(held));

    outcome seen = {0};
    uint32_t last = 0;
    start(WEIR_ALL(fill(second, 7), download(&last, end)), &seen);
    run_for(20);
    ck_assert_int_eq(seen.calls, 0);
    gate_free(held);
    drain();
    ASSERT_SUCCEEDED(seen);
    ck_assert_uint_eq(last, 7);
}
END_TEST

START_TEST(runs_that_each_fit_the_pool_do_not_starve_each_other_of_temps) {
    enum { RUNS = 6, COUNT = 4 * MIB / 4 };
    bool with_host_step = _i;
    remake_context((weir_context_options){.device_cap = 10 * MIB}, NULL);
    WEIR_AUTO weir_buffer *a = weir_temp(WEIR_U32, COUNT), *b = weir_temp(WEIR_U32, COUNT);
    WEIR_AUTO weir_buffer *end = view(b, COUNT - 1, 1);
    outcome seen[RUNS] = {0};
    uint32_t last[RUNS] = {0};
    int calls = 0;
    for (uint32_t i = 0; i < RUNS; i++)
        start(WEIR_THEN(fill(a, i + 1), with_host_step ? count_call(&calls) : weir_op_empty(),
                        weir_op_copy(b, a), download(&last[i], end)),
              &seen[i]);
    drain();
    for (int i = 0; i < RUNS; i++) ASSERT_SUCCEEDED(seen[i]);
    ASSERT_HOST_IOTA(last, RUNS, 1);
    /* A growth of the pool holds its block until the loop hears of it, which may be after the last run. */
    RUN_UNTIL(device_in_use() == 0);
}
END_TEST

/* The cap has the bytes for both temps, but its first chunk leaves no room for a second. */
START_TEST(a_later_run_does_not_take_the_only_chunk_that_an_earlier_one_fits) {
    remake_context((weir_context_options){.device_cap = 3 * MIB}, NULL);
    size_t count = 3 * MIB / 2 / sizeof(uint32_t);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, count), *out = new_pinned_u32(count, 0);
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    outcome first = {0}, second = {0};
    start(after(promise, WEIR_ALL(fill(temp, 1), weir_op_copy(out, temp))), &first);
    start(WEIR_ALL(fill(temp, 2), weir_op_copy(out, temp)), &second);
    run_for(20);
    ASSERT_OK(weir_promise_resolve(promise, &err));
    drain();
    ASSERT_SUCCEEDED(first);
    ASSERT_SUCCEEDED(second);
    ASSERT_ALL(out, 2);
}
END_TEST

START_TEST(a_later_run_does_not_take_the_temp_that_an_earlier_one_will_need) {
    enum { COUNT = 6 * MIB / 4 };
    bool device_is_small = _i; /* or else the pool has a cap */
    if (device_is_small && on_gpu() && skip("a GPU's memory cannot be set")) return;
    if (device_is_small) weir_testing_device_memory(10 * MIB);
    remake_context((weir_context_options){.device_cap = device_is_small ? 0 : 10 * MIB}, NULL);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *temp = weir_temp(WEIR_U32, COUNT), *part = view(temp, 0, N);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    outcome earlier = {0}, later = {0};
    start(after(go, WEIR_ALL(fill(temp, 1), mix(x, part))), &earlier);
    start(WEIR_ALL(fill(temp, 10), mix(x, part)), &later); /* its fill is ready, and its mix is not */
    run_for(50);
    ck_assert_int_eq(earlier.calls + later.calls, 0);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_SUCCEEDED(earlier);
    ASSERT_SUCCEEDED(later);
    ASSERT_ALL(x, 33);
}
END_TEST

/* The pool holds one temp. The third run asks last, and the fourth must leave it room, so must not go first.
 */
START_TEST(runs_get_their_temps_in_order_whenever_they_ask) {
    enum { RUNS = 4, COUNT = 6 * MIB / 4 };
    remake_context((weir_context_options){.device_cap = 10 * MIB}, NULL);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, COUNT), *end = view(temp, COUNT - 1, 1);
    WEIR_AUTO weir_promise *finish = weir_promise_new(&err), *ask = weir_promise_new(&err);
    outcome seen[RUNS] = {0};
    uint32_t last[RUNS] = {0};
    int filled = 0;
    start(WEIR_THEN(fill(temp, 1), count_call(&filled), after(finish, download(&last[0], end))), &seen[0]);
    RUN_UNTIL(filled);
    for (uint32_t i = 1; i < RUNS; i++) {
        weir_device_op *op = WEIR_ALL(fill(temp, i + 1), download(&last[i], end));
        start(i == 2 ? after(ask, op) : op, &seen[i]);
    }
    ASSERT_OK(weir_promise_resolve(ask, &err));
    run_for(10);
    ASSERT_OK(weir_promise_resolve(finish, &err));
    drain();
    for (int i = 0; i < RUNS; i++) ASSERT_SUCCEEDED(seen[i]);
    ASSERT_HOST_IOTA(last, RUNS, 1);
}
END_TEST

START_TEST(making_room_for_a_temp_leaves_the_pinned_pool_alone) {
    remake_context((weir_context_options){.device_cap = 16 * MIB}, NULL);
    ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_PINNED, 64 * MIB, &err));
    ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_DEVICE, 8 * MIB, &err));
    size_t pinned = weir_context_reserved(ctx, WEIR_MEMORY_PINNED);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 12 * MIB / 4); /* fits only once that chunk has gone */
    ASSERT_RUNS(fill(temp, 1));
    ck_assert_uint_eq(weir_context_reserved(ctx, WEIR_MEMORY_PINNED), pinned);
}
END_TEST

/* A chain of temps, of which two are alive at a time. It downloads the last one's value. */
static weir_device_op *chain_of_temps(size_t links, size_t count, uint32_t *last) {
    weir_buffer *x = weir_temp(WEIR_U32, count);
    weir_device_op *chain = fill(x, 1);
    for (size_t i = 1; i < links; i++) {
        weir_buffer *y = weir_temp(WEIR_U32, count);
        chain = WEIR_ALL(chain, weir_op_copy(y, x));
        weir_unref(x);
        x = y;
    }
    WEIR_AUTO weir_buffer *end = view(x, count - 1, 1);
    weir_unref(x);
    return WEIR_ALL(chain, download(last, end));
}

/* Every layer's upload is ready at once, but only three temps need be alive. */
START_TEST(a_run_does_not_take_what_its_own_earlier_steps_need) {
    enum { LAYERS = 32, COUNT = MIB / 4 };
    const size_t caps[] = {3 * MIB, 4 * MIB, 16 * MIB};
    remake_context((weir_context_options){.device_cap = caps[_i / 2]}, NULL);
    if (_i % 2) ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_DEVICE, caps[_i / 2], &err));
    WEIR_AUTO weir_buffer *weights = new_pinned_u32(COUNT, 1), *out = new_pinned_u32(COUNT, 0);
    weir_buffer *x = weir_temp(WEIR_U32, COUNT);
    weir_device_op *model = fill(x, 0);
    for (int i = 0; i < LAYERS; i++) {
        WEIR_AUTO weir_buffer *w = weir_temp(WEIR_U32, COUNT);
        weir_buffer *y = weir_temp(WEIR_U32, COUNT);
        model = WEIR_ALL(model, weir_op_copy(w, weights), weir_op_copy(y, x), mix(y, w));
        weir_unref(x);
        x = y;
    }
    ASSERT_RUNS(WEIR_ALL(model, weir_op_copy(out, x)));
    ASSERT_ALL(out, 3 * LAYERS);
    weir_unref(x);
}
END_TEST

START_TEST(a_waiting_run_reserves_its_peak_and_no_more) {
    enum { COUNT = MIB / 4 };
    remake_context((weir_context_options){.device_cap = 3 * MIB}, NULL);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    WEIR_AUTO weir_buffer *fits = weir_temp(WEIR_U32, COUNT), *too_much = weir_temp(WEIR_U32, COUNT + 1);
    outcome waiting[2] = {0}, beside = {0}, behind = {0};
    uint32_t last[2] = {0};
    for (int i = 0; i < 2; i++) start(after(go, chain_of_temps(30, COUNT, &last[i])), &waiting[i]);
    start(fill(too_much, 1), &behind);
    start(fill(fits, 1), &beside);
    RUN_UNTIL(beside.destroyed);
    ck_assert_int_eq(behind.calls, 0);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_SUCCEEDED(beside);
    ASSERT_SUCCEEDED(behind);
    ASSERT_HOST_ALL(last, 2, 1);
}
END_TEST

START_TEST(a_run_that_cannot_succeed_or_is_cancelled_reserves_nothing) {
    bool is_cancelled = _i;
    remake_context((weir_context_options){.device_cap = 4 * MIB}, NULL);
    WEIR_AUTO weir_buffer *x = new_pinned_u32(1, 0),
                          *large = weir_temp(WEIR_U32, (is_cancelled ? 4 : 5) * MIB / 4);
    WEIR_AUTO weir_buffer *small = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    start(after(go, add(x, 1)), NULL);
    outcome seen = {0}, later = {0};
    WEIR_AUTO weir_future *future = submit(WEIR_THEN(add(x, 1), fill(large, 1)), &seen);
    start(fill(small, 1), &later);
    if (is_cancelled) weir_future_cancel(future);
    RUN_UNTIL(later.destroyed);
    ASSERT_SUCCEEDED(later);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_ENDED(seen, is_cancelled ? WEIR_ERR_CANCELLED : WEIR_ERR_NO_MEMORY,
                 is_cancelled ? "cancelled" : "cap");
}
END_TEST

START_TEST(free_chunks_that_are_each_too_small_do_not_keep_a_run_waiting) {
    remake_context((weir_context_options){.device_cap = 8 * MIB}, NULL);
    weir_buffer *pieces[4];
    for (int i = 0; i < 4; i++) pieces[i] = weir_buffer_new(ctx, WEIR_U8, 2 * MIB, &err);
    for (int i = 0; i < 4; i++) weir_unref(pieces[i]);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 7 * MIB / 4);
    outcome seen = {0};
    start(weir_op_wait_promise(go), NULL);
    start(fill(temp, 1), &seen);
    RUN_UNTIL(seen.destroyed);
    ASSERT_SUCCEEDED(seen);
    ASSERT_OK(weir_promise_resolve(go, &err));
}
END_TEST

START_TEST(a_small_temp_goes_ahead_though_the_pool_is_one_idle_chunk) {
    remake_context((weir_context_options){.device_cap = 24 * MIB}, NULL);
    WEIR_AUTO weir_buffer *large = weir_temp(WEIR_U32, 20 * MIB / 4), *small = weir_temp(WEIR_U32, 4);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    ASSERT_RUNS(fill(large, 1));
    outcome waiting = {0}, beside = {0};
    start(after(go, fill(large, 2)), &waiting);
    start(fill(small, 1), &beside);
    RUN_UNTIL(beside.destroyed);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_SUCCEEDED(beside);
    ASSERT_SUCCEEDED(waiting);
}
END_TEST

START_TEST(a_small_buffer_does_not_pin_the_chunk_of_a_large_temp) {
    remake_context((weir_context_options){.device_cap = 32 * MIB}, NULL);
    WEIR_AUTO weir_buffer *large = weir_temp(WEIR_U32, 20 * MIB / 4),
                          *larger = weir_temp(WEIR_U32, 30 * MIB / 4);
    ASSERT_RUNS(fill(large, 1));
    WEIR_AUTO weir_buffer *small = new_u32(1, 0);
    ASSERT_RUNS(fill(larger, 1));
}
END_TEST

START_TEST(an_idle_chunk_of_temps_costs_buffers_and_reservations_nothing) {
    remake_context((weir_context_options){.device_cap = 64 * MIB}, NULL);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 8 * MIB / 4);
    ASSERT_RUNS(fill(temp, 1));
    if (_i) ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_DEVICE, 3 * MIB, &err));
    weir_buffer *buffers[50];
    for (size_t i = 0; i < LENGTH(buffers); i++) {
        buffers[i] = weir_buffer_new(ctx, WEIR_U8, 1100 << 10, &err);
        ck_assert_msg(buffers[i], "buffer %zu: %s", i, err.message);
        if (_i && !i) ck_assert_uint_eq(weir_context_reserved(ctx, WEIR_MEMORY_DEVICE), 8 * MIB);
    }
    for (size_t i = 0; i < LENGTH(buffers); i++) weir_unref(buffers[i]);
}
END_TEST

START_TEST(a_buffer_takes_the_chunk_of_a_temp_if_the_pool_cannot_grow) {
    remake_context((weir_context_options){.device_cap = 20 * MIB}, NULL);
    WEIR_AUTO weir_buffer *large = weir_temp(WEIR_U32, 20 * MIB / 4);
    ASSERT_RUNS(fill(large, 1));
    WEIR_AUTO weir_buffer *small = new_u32(1, 7);
    ASSERT_ALL(small, 7);
}
END_TEST

START_TEST(the_temps_of_an_eager_body_need_only_their_peak) {
    enum { COUNT = MIB / 4 };
    remake_context((weir_context_options){.device_cap = 2 * MIB}, NULL);
    WEIR_AUTO weir_buffer *twice = new_pinned_u32(1, 2);
    uint32_t last = 0;
    ASSERT_RUNS(weir_op_repeat(twice, chain_of_temps(20, COUNT, &last)));
    ck_assert_uint_eq(last, 1);
}
END_TEST

static weir_device_op *return_data(void *op, void *const *memory) {
    (void)memory;
    return weir_ref((weir_device_op *)op);
}

static weir_device_op *and_then(weir_device_op *first, weir_device_op *next, const weir_use *uses) {
    return weir_op_and_then(
        first, return_data,
        WEIR_FUNCTION_OPTIONS(.data = next, .destroy_data = weir_handle_unref, .uses = uses));
}

START_TEST(a_continuation_gets_the_memory_that_its_run_has_given_back) {
    enum { COUNT = MIB };
    remake_context((weir_context_options){.device_cap = 6 * MIB}, NULL);
    WEIR_AUTO weir_buffer *before = weir_temp(WEIR_U32, COUNT), *within = weir_temp(WEIR_U32, COUNT);
    WEIR_AUTO weir_buffer *later = weir_temp(WEIR_U32, COUNT), *small = weir_temp(WEIR_U32, N);
    ASSERT_RUNS(WEIR_THEN(fill(small, 1), and_then(fill(before, 1), fill(within, 2), NULL), fill(later, 3),
                          add(small, 1)));
}
END_TEST

/* The run's peak is the cap's three quarters, but during the continuation it needs only half of that. */
START_TEST(other_work_does_not_cost_a_continuation_its_memory) {
    enum { COUNT = 6 * MIB / 4 };
    remake_context((weir_context_options){.device_cap = 16 * MIB}, NULL);
    WEIR_AUTO weir_buffer *kept = weir_temp(WEIR_U32, COUNT), *within = weir_temp(WEIR_U32, COUNT);
    WEIR_AUTO weir_buffer *later = weir_temp(WEIR_U32, COUNT), *small = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_buffer *once = new_pinned_u32(1, 1);
    if (!_i) start(fill(small, 1), NULL);
    weir_device_op *body = _i ? weir_op_repeat(once, fill(small, 1)) : weir_op_empty();
    ASSERT_RUNS(
        WEIR_THEN(and_then(fill(kept, 1), fill(within, 2), NULL), body, fill(later, 3), fill(kept, 4)));
}
END_TEST

START_TEST(runs_leave_room_for_their_continuations) {
    enum { RUNS = 40, COUNT = MIB / 4 };
    remake_context((weir_context_options){.device_cap = 8 * MIB}, NULL);
    WEIR_AUTO weir_buffer *input = weir_temp(WEIR_U32, COUNT), *work = weir_temp(WEIR_U32, 3 * (size_t)COUNT);
    WEIR_AUTO weir_buffer *part = view(work, 0, COUNT);
    for (int i = 0; i < RUNS; i++)
        start(
            and_then(fill(input, 1), WEIR_ALL(fill(work, 2), mix(part, input)), WEIR_USES(weir_reads(input))),
            NULL);
    drain();
    ck_assert_uint_eq(counter(WEIR_RUNTIME_COMPLETED), RUNS);
}
END_TEST

/* In KiB: what the run that is held up holds or reserves, and what each temp of the other's chain takes. */
static const struct {
    size_t held, reserved, link;
} beside_continuations[] = {{34 << 10, 0, 1}, {1, 0, 17 << 10}, {0, 1, 17 << 10}, {1, 1, 30 << 10}};

START_TEST(a_run_with_a_continuation_goes_ahead_of_one_that_it_fits_beside) {
    enum { KIB = 1024 / sizeof(uint32_t) };
    remake_context((weir_context_options){.device_cap = 64 * MIB}, NULL);
    WEIR_AUTO weir_buffer *held = weir_temp(WEIR_U32, beside_continuations[_i].held * KIB);
    WEIR_AUTO weir_buffer *reserved = weir_temp(WEIR_U32, beside_continuations[_i].reserved * KIB);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    outcome first = {0}, second = {0};
    int filled = 0;
    uint32_t last = 0;
    weir_device_op *rest = after(go, WEIR_ALL(fill(held, 2), fill(reserved, 3)));
    start(and_then(WEIR_THEN(fill(held, 1), count_call(&filled), rest), weir_op_empty(), NULL), &first);
    RUN_UNTIL(filled);
    start(and_then(chain_of_temps(5, beside_continuations[_i].link * KIB, &last), weir_op_empty(), NULL),
          &second);
    RUN_UNTIL(second.destroyed);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ASSERT_SUCCEEDED(first);
    ASSERT_SUCCEEDED(second);
    ck_assert_uint_eq(last, 1);
}
END_TEST

START_TEST(a_body_needs_only_its_peak_in_a_run_with_a_continuation) {
    enum { COUNT = MIB / 4 };
    remake_context((weir_context_options){.device_cap = 2 * MIB}, NULL);
    WEIR_AUTO weir_buffer *twice = new_pinned_u32(1, 2);
    uint32_t last = 0;
    ASSERT_RUNS(and_then(weir_op_repeat(twice, chain_of_temps(20, COUNT, &last)), weir_op_empty(), NULL));
    ck_assert_uint_eq(last, 1);
}
END_TEST

START_TEST(temps_that_grow_leave_no_gaps_in_a_body) {
    enum { COUNT = MIB / 4 };
    remake_context((weir_context_options){.device_cap = 12 * MIB}, NULL);
    WEIR_AUTO weir_buffer *once = new_pinned_u32(1, 1);
    weir_buffer *x = weir_temp(WEIR_U32, COUNT);
    weir_device_op *body = fill(x, 1);
    for (size_t count = COUNT; count < 8 * (size_t)COUNT; count *= 2) {
        weir_buffer *y = weir_temp(WEIR_U32, 2 * count);
        WEIR_AUTO weir_buffer *low = view(y, 0, count), *high = view(y, count, count);
        body = WEIR_ALL(body, weir_op_copy(low, x), weir_op_copy(high, x));
        weir_unref(x);
        x = y;
    }
    WEIR_AUTO weir_buffer *end = view(x, weir_buffer_count(x) - 1, 1);
    weir_unref(x);
    uint32_t last = 0;
    ASSERT_RUNS(weir_op_repeat(once, WEIR_ALL(body, download(&last, end))));
    ck_assert_uint_eq(last, 1);
}
END_TEST

/* This runtime's runs follow one another with no gap, and the other's fits beside none of them. */
START_TEST(a_busy_runtime_does_not_starve_another) {
    enum { RUNS = 200 };
    remake_context((weir_context_options){.device_cap = 8 * MIB}, NULL);
    ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_DEVICE, 8 * MIB, &err));
    WEIR_AUTO weir_runtime *other = weir_runtime_new(loop, ctx, NULL, &err);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, 6 * MIB / 4), *part = view(temp, 0, N);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    int filled = 0;
    start(WEIR_THEN(fill(part, 1), count_call(&filled), after(go, add(part, 1))), NULL);
    for (int i = 1; i < RUNS; i++) start(fill(part, 1), NULL);
    RUN_UNTIL(filled);
    outcome there = {0};
    weir_unref(weir_submit(other, fill(part, 2), WEIR_SUBMIT_OPTIONS(NOTING(&there)), &err));
    run_for(5);
    ASSERT_OK(weir_promise_resolve(go, &err));
    RUN_UNTIL(there.destroyed);
    ASSERT_SUCCEEDED(there);
    ck_assert_uint_lt(counter(WEIR_RUNTIME_COMPLETED), RUNS / 2);
    drain();
    ck_assert_uint_eq(counter(WEIR_RUNTIME_COMPLETED), RUNS);
}
END_TEST

START_TEST(a_runtime_does_not_give_way_to_one_that_it_fits_beside) {
    remake_context((weir_context_options){.device_cap = 16 * MIB}, NULL);
    WEIR_AUTO weir_runtime *waiting = weir_runtime_new(loop, ctx, NULL, &err);
    WEIR_AUTO weir_runtime *third = weir_runtime_new(loop, ctx, NULL, &err);
    WEIR_AUTO weir_buffer *held = weir_temp(WEIR_U32, 6 * MIB / 4),
                          *large = weir_temp(WEIR_U32, 12 * MIB / 4);
    WEIR_AUTO weir_buffer *small = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    int filled = 0;
    start(WEIR_THEN(fill(held, 1), count_call(&filled), after(go, fill(held, 2))), NULL);
    RUN_UNTIL(filled);
    outcome behind = {0}, beside = {0};
    weir_unref(weir_submit(waiting, fill(large, 1), WEIR_SUBMIT_OPTIONS(NOTING(&behind)), &err));
    run_for(5);
    weir_unref(weir_submit(third, fill(small, 1), WEIR_SUBMIT_OPTIONS(NOTING(&beside)), &err));
    RUN_UNTIL(beside.destroyed);
    ASSERT_OK(weir_promise_resolve(go, &err));
    RUN_UNTIL(behind.destroyed);
    ASSERT_SUCCEEDED(beside);
    ASSERT_SUCCEEDED(behind);
}
END_TEST

START_TEST(two_runtimes_do_not_each_take_half_of_what_they_need) {
    enum { COUNT = MIB };
    remake_context((weir_context_options){.device_cap = 10 * MIB}, NULL);
    WEIR_AUTO weir_runtime *other = weir_runtime_new(loop, ctx, NULL, &err);
    WEIR_AUTO weir_buffer *a = weir_temp(WEIR_U32, COUNT), *b = weir_temp(WEIR_U32, COUNT);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    weir_device_op *op = WEIR_THEN(fill(a, 1), weir_op_wait_promise(go), weir_op_copy(b, a));
    outcome here = {0}, there = {0};
    start(weir_ref(op), &here);
    weir_unref(weir_submit(other, op, WEIR_SUBMIT_OPTIONS(NOTING(&there)), &err));
    run_for(30);
    ASSERT_OK(weir_promise_resolve(go, &err));
    RUN_UNTIL(here.destroyed && there.destroyed);
    ASSERT_SUCCEEDED(here);
    ASSERT_SUCCEEDED(there);
}
END_TEST

/* The wait cannot be skipped, since it took the buffer over from the stream. */
START_TEST(a_cancelled_event_wait_asks_for_no_temp) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *huge = weir_temp(WEIR_U32, (size_t)1 << 40);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    gate held = gate_new();
    gate_launch(held, stream);
    ASSERT_OK(weir_stream_fill(stream, x, weir_arg_u32(1), &err));
    WEIR_AUTO weir_event *event = weir_stream_record(stream, &err);
    outcome seen = {0};
    weir_device_op *wait = weir_op_uses(weir_op_wait_event(event), WEIR_USES(weir_scratch(huge)));
    WEIR_AUTO weir_future *future = submit(after(never, WEIR_THEN(wait, add(x, 1))), &seen);
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(seen.calls);
    gate_free(held);
    drain();
    ASSERT_ENDED(seen, WEIR_ERR_CANCELLED, "cancelled");
}
END_TEST

static uint64_t attempts(void) {
    return rt->scheduler.context_states[0]->temps.attempts;
}

/* Each turn makes a few attempts too, so the work has no device steps, whose time would make the turns vary.
 */
START_TEST(the_work_of_finding_memory_is_linear) {
    enum { TEMPS = 20000, ATTEMPTS_FOR_EACH = 8, IN_RUNS = 0, IN_ONE_RUN, IN_A_BODY };
    remake_context((weir_context_options){.device_cap = 4096}, NULL);
    ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_DEVICE, 4096, &err));
    WEIR_AUTO weir_buffer *once = new_pinned_u32(1, 1);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    weir_device_op *all = weir_op_empty();
    for (int i = 0; i < TEMPS; i++) {
        WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U8, 1024);
        weir_device_op *op =
            weir_op_uses(WEIR_THEN(weir_op_empty(), weir_op_wait_promise(go)), WEIR_USES(weir_scratch(temp)));
        if (_i == IN_RUNS)
            start(op, NULL);
        else
            all = WEIR_ALL(all, op);
    }
    start(_i == IN_A_BODY ? weir_op_if(once, all) : all, NULL);
    ASSERT_OK(weir_promise_resolve(go, &err));
    drain();
    ck_assert_uint_eq(counter(WEIR_RUNTIME_FAILED), 0);
    ck_assert_uint_le(attempts(), (uint64_t)TEMPS * ATTEMPTS_FOR_EACH);
}
END_TEST

void add_temp_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "temps");
    tcase_add_test(tests, an_allocation_too_large_in_the_middle_of_a_dag);
    tcase_add_loop_test(tests, an_allocation_that_fits_only_after_pending_frees, 0, 2);
    tcase_add_loop_test(tests, runs_that_each_fit_the_pool_do_not_starve_each_other_of_temps, 0, 2);
    tcase_add_loop_test(tests, a_later_run_does_not_take_the_temp_that_an_earlier_one_will_need, 0, 2);
    tcase_add_test(tests, runs_get_their_temps_in_order_whenever_they_ask);
    tcase_add_test(tests, a_later_run_does_not_take_the_only_chunk_that_an_earlier_one_fits);
    tcase_add_test(tests, making_room_for_a_temp_leaves_the_pinned_pool_alone);
    tcase_add_loop_test(tests, a_run_does_not_take_what_its_own_earlier_steps_need, 0, 6);
    tcase_add_test(tests, a_waiting_run_reserves_its_peak_and_no_more);
    tcase_add_loop_test(tests, a_run_that_cannot_succeed_or_is_cancelled_reserves_nothing, 0, 2);
    tcase_add_test(tests, free_chunks_that_are_each_too_small_do_not_keep_a_run_waiting);
    tcase_add_test(tests, a_small_temp_goes_ahead_though_the_pool_is_one_idle_chunk);
    tcase_add_test(tests, a_small_buffer_does_not_pin_the_chunk_of_a_large_temp);
    tcase_add_loop_test(tests, an_idle_chunk_of_temps_costs_buffers_and_reservations_nothing, 0, 2);
    tcase_add_test(tests, a_buffer_takes_the_chunk_of_a_temp_if_the_pool_cannot_grow);
    tcase_add_test(tests, the_temps_of_an_eager_body_need_only_their_peak);
    tcase_add_test(tests, a_continuation_gets_the_memory_that_its_run_has_given_back);
    tcase_add_loop_test(tests, other_work_does_not_cost_a_continuation_its_memory, 0, 2);
    tcase_add_test(tests, runs_leave_room_for_their_continuations);
    tcase_add_loop_test(tests, a_run_with_a_continuation_goes_ahead_of_one_that_it_fits_beside, 0,
                        LENGTH(beside_continuations));
    tcase_add_test(tests, a_body_needs_only_its_peak_in_a_run_with_a_continuation);
    tcase_add_test(tests, temps_that_grow_leave_no_gaps_in_a_body);
    tcase_add_test(tests, a_busy_runtime_does_not_starve_another);
    tcase_add_test(tests, a_runtime_does_not_give_way_to_one_that_it_fits_beside);
    tcase_add_test(tests, two_runtimes_do_not_each_take_half_of_what_they_need);
    tcase_add_test(tests, a_cancelled_event_wait_asks_for_no_temp);
    tcase_add_loop_test(tests, the_work_of_finding_memory_is_linear, 0, 3);
}
