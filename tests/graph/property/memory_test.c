/* Random runs under random caps. What fits in program order runs, with the right values, and a run that is
 * held up keeps only its peak from the others. */
#include "async/plan/standalone.h"
#include "async/plan/temp_layout.h"
#include "expect.h"
#include "random.h"
#include "seeds.h"

#include <inttypes.h>

enum { MAX_RUNS = 6, MAX_STEPS = 40, MAX_ALIVE = 6, MAX_CELLS = 4096, MAX_DEPTH = 2, GRANULE = 256 };
#define PROBE(run, step) (((size_t)(run) * MAX_STEPS + (size_t)(step)) * 2)

/* Each is filled with a value of its own, and both its ends are read back later. */
typedef struct {
    weir_buffer *buffer;
    uint32_t value;
    size_t bytes; /* as the pool counts them */
} live_temp;

typedef struct {
    dice *dice;
    int index, steps;
    uint32_t cells; /* of every temp, or 0 if they vary */
    bool has_bodies, keeps_temps_across_and_then;
    weir_buffer *probes, *twice, *shared; /* pinned, so the pool holds nothing but temps */
    weir_promise *promise;                /* that it may wait for, or NULL */
    uint32_t *expected;
    live_temp alive[MAX_ALIVE];
    size_t alive_count, bytes, peak;
} run_builder;

static weir_device_op *make_temp(run_builder *b) {
    uint32_t cells = b->cells ? b->cells : between(b->dice, 1, chance(b->dice, 50) ? 200 : MAX_CELLS);
    live_temp *temp = &b->alive[b->alive_count++];
    *temp = (live_temp){weir_temp(WEIR_U32, cells), roll(b->dice),
                        weir__round_up(cells * sizeof(uint32_t), GRANULE)};
    b->bytes += temp->bytes;
    b->peak = WEIR__MAX(b->peak, b->bytes);
    return fill(temp->buffer, temp->value);
}

static weir_device_op *probe_temp(run_builder *b, size_t index, bool for_the_last_time) {
    live_temp temp = b->alive[index];
    size_t at = PROBE(b->index, b->steps++), cells = weir_buffer_count(temp.buffer);
    WEIR_AUTO weir_buffer *to = view(b->probes, at, 2);
    b->expected[at] = b->expected[at + 1] = temp.value;
    weir_device_op *op = cells > 1 ? weir_op_copy_2d(to, 1, temp.buffer, cells - 1, 1, 2)
                                   : weir_op_uses(fill(to, temp.value), WEIR_USES(weir_reads(temp.buffer)));
    if (chance(b->dice, 15)) op = weir_op_uses(op, WEIR_USES(weir_scratch(b->shared)));
    if (!for_the_last_time) return op;
    b->alive[index] = b->alive[--b->alive_count];
    b->bytes -= temp.bytes;
    weir_unref(temp.buffer);
    return op;
}

static weir_device_op *append(run_builder *b, weir_device_op *op, weir_device_op *next) {
    return chance(b->dice, 80) ? WEIR_ALL(op, next) : WEIR_THEN(op, next);
}

static weir_device_op *no_more(void *data, void *const *memory) {
    (void)data, (void)memory;
    return NULL;
}

/* It leaves alive the temps that were so before it, and no others. */
static weir_device_op *sequence(run_builder *b, int depth) {
    size_t outer = b->alive_count;
    weir_device_op *op = weir_op_empty();
    for (uint32_t left = between(b->dice, 1, depth ? 10 : 60); left && b->steps < MAX_STEPS - MAX_ALIVE;
         left--) {
        uint32_t choice = below(b->dice, 100), own = (uint32_t)(b->alive_count - outer);
        if (choice < 45 && b->alive_count < MAX_ALIVE)
            op = append(b, op, make_temp(b));
        else if (choice < 80 && own)
            op = append(b, op, probe_temp(b, outer + below(b->dice, own), true));
        else if (choice < 88 && b->alive_count)
            op = append(b, op, probe_temp(b, below(b->dice, (uint32_t)b->alive_count), false));
        else if (choice < 92 && b->promise)
            op = append(b, op, weir_op_wait_promise(b->promise));
        else if (choice == 93 && (b->keeps_temps_across_and_then || (!depth && !b->alive_count)))
            op = append(b, op, weir_op_and_then(weir_op_empty(), no_more, NULL));
        else if (choice >= 94 && b->has_bodies && depth < MAX_DEPTH)
            op = append(b, op, weir_op_repeat(b->twice, sequence(b, depth + 1)));
    }
    while (b->alive_count > outer) op = append(b, op, probe_temp(b, b->alive_count - 1, true));
    return op;
}

static size_t layout_bytes(const weir_device_op *op) {
    weir__plan *plan = weir__plan_dry_run(ctx, op, &err);
    weir__temp_layout layout = {0};
    ck_assert_msg(plan && weir__lay_out_temps(plan, 0, &layout), "%s", err.message);
    weir__plan_free(plan);
    return layout.bytes;
}

typedef enum {
    EXACT,     /* the cap is the most that the live temps of one run add up to */
    ONE_CHUNK, /* the pool is one chunk that a buffer keeps from being trimmed, with room for one run's layout
                */
    PLENTY,    /* the first run is held up until the others have ended, and the cap has room for that */
    REGIMES
} regime;

typedef struct {
    uint64_t seed;
    dice dice;
    regime regime;
    int run_count;
    weir_device_op *ops[MAX_RUNS];
    weir_promise *promises[MAX_RUNS];
    weir_future *futures[MAX_RUNS];
    outcome seen[MAX_RUNS];
    bool cancelled[MAX_RUNS];
    weir_buffer *probes;
    uint32_t expected[PROBE(MAX_RUNS, 0)];
    size_t cap;
} workload;

static void build_runs(workload *w) {
    WEIR_AUTO weir_buffer *twice = new_pinned_u32(1, 2), *shared = new_pinned_u32(1, 0),
                          *own = new_pinned_u32(1, 0);
    uint32_t cells = chance(&w->dice, 25) ? between(&w->dice, 1, MAX_CELLS) : 0;
    size_t held_up = 0;
    for (int i = 0; i < w->run_count; i++) {
        bool is_held_up = w->regime == PLENTY && i == 0;
        w->promises[i] = weir_promise_new(&err);
        run_builder b = {.dice = &w->dice,
                         .index = i,
                         .cells = cells,
                         .has_bodies = w->regime != EXACT || cells,
                         .keeps_temps_across_and_then = cells && w->regime != PLENTY,
                         .probes = w->probes,
                         .twice = twice,
                         .shared = is_held_up ? own : shared,
                         .promise = w->promises[i],
                         .expected = w->expected};
        w->ops[i] = sequence(&b, 0);
        if (chance(&w->dice, 30)) w->ops[i] = weir_op_and_then(w->ops[i], no_more, NULL);
        if (is_held_up) w->ops[i] = after(w->promises[i], w->ops[i]);
        size_t layout = layout_bytes(w->ops[i]);
        ck_assert_msg(cells ? layout == b.peak : layout >= b.peak,
                      "seed %" PRIu64 ": a layout of %zu for a peak of %zu", w->seed, layout, b.peak);
        if (is_held_up)
            held_up = layout;
        else
            w->cap = WEIR__MAX(w->cap, w->regime == EXACT ? b.peak : layout);
    }
    /* One run may leave gaps in the memory that the next has to share with the reservation. */
    if (w->regime == PLENTY) w->cap = held_up + 2 * w->cap;
    w->cap +=
        GRANULE * (w->regime == ONE_CHUNK) + (chance(&w->dice, 50) ? GRANULE * below(&w->dice, 200) : 0);
}

static void set_cap(size_t cap) {
    RUN_UNTIL(device_in_use() == 0);
    ASSERT_OK(weir_context_trim(ctx, &err));
    weir__pool *pool = &ctx->pools[WEIR_MEMORY_DEVICE];
    pthread_mutex_lock(&pool->lock);
    pool->cap = cap;
    pthread_mutex_unlock(&pool->lock);
}

static void run_all(workload *w) {
    for (int i = 0; i < w->run_count; i++) {
        weir_priority priority = chance(&w->dice, 25) ? WEIR_PRIORITY_HIGH : WEIR_PRIORITY_NORMAL;
        w->futures[i] =
            submit_with(w->ops[i], WEIR_SUBMIT_OPTIONS(NOTING(&w->seen[i]), .priority = priority));
        if (chance(&w->dice, 30)) uv_run(loop, UV_RUN_NOWAIT);
    }
    for (int i = w->run_count - 1; i >= 0; i--) {
        for (uint32_t turns = below(&w->dice, 30); turns; turns--) uv_run(loop, UV_RUN_NOWAIT);
        if (i == 0 && w->regime == PLENTY) RUN_UNTIL(counter(WEIR_RUNTIME_PENDING) == 1);
        if (chance(&w->dice, 8)) w->cancelled[i] = weir_future_cancel(w->futures[i]);
        ASSERT_OK(weir_promise_resolve(w->promises[i], &err));
    }
    drain();
    uv_run(loop, UV_RUN_DEFAULT);
}

static void check_runs(workload *w) {
    const uint32_t *found = weir_buffer_data(w->probes);
    for (int i = 0; i < w->run_count; i++) {
        const weir_error *error = &w->seen[i].error;
        if (error->status != (w->cancelled[i] ? WEIR_ERR_CANCELLED : WEIR_OK))
            ck_abort_msg("seed %" PRIu64 ": run %d under a cap of %zu: %s", w->seed, i, w->cap,
                         error->message);
        if (!w->cancelled[i] &&
            memcmp(found + PROBE(i, 0), w->expected + PROBE(i, 0), PROBE(1, 0) * sizeof *found) != 0)
            ck_abort_msg("seed %" PRIu64 ": a temp of run %d was overwritten", w->seed, i);
        weir_unref(w->futures[i]);
        weir_unref(w->promises[i]);
    }
}

START_TEST(what_fits_in_program_order_runs_under_any_cap) {
    static workload w;
    for (seed_range seeds = seeds_for(5); has_seed(&seeds); seeds.current++) {
        w = (workload){.seed = seeds.current, .dice = {seeds.current}, .regime = seeds.current % REGIMES};
        w.run_count = (int)between(&w.dice, 1, MAX_RUNS);
        w.probes = new_pinned_u32(LENGTH(w.expected), 0);
        weir_testing_seed(chance(&w.dice, 80) ? w.seed : 0);
        build_runs(&w);
        set_cap(w.cap);
        if (w.regime != EXACT || chance(&w.dice, 50))
            ASSERT_OK(weir_context_reserve(ctx, WEIR_MEMORY_DEVICE, w.cap, &err));
        WEIR_AUTO weir_buffer *pin = w.regime == ONE_CHUNK ? new_u32(1, 0) : NULL;
        run_all(&w);
        check_runs(&w);
        weir_unref(w.probes);
    }
}
END_TEST

void add_memory_tests(TCase *tests) {
    tcase_add_test(tests, what_fits_in_program_order_runs_under_any_cap);
}
