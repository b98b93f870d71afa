#include "runner.h"

#include "builder.h"
#include "interpreter.h"
#include "support.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { PATIENCE_MS = 30 * 1000 };

typedef struct {
    weir_future *future; /* NULL if it was refused */
    weir_error error;
    int calls, retired, destroyed;
    bool cancelled;
} submission;

typedef struct {
    const program *program;
    tally *totals;
    weir_runtime *runtime;
    world world;
    uint32_t host[CONST_HOST - HOST_0 + 1][CELLS];
    submission runs[MAX_RUNS];
    weir_template *templates[MAX_RUNS]; /* or NULL */
    int submitted, judged;
    weir_buffer *scribbles[MAX_ACTIONS];
    int scribble_count;
    model model;
} runner;

/* It outlives a failed test, whose handles may still be on the loop. */
static uv_timer_t watchdog;

__attribute__((format(printf, 2, 3))) static void give_up(const runner *r, const char *format, ...) {
    char why[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    print_program(r->program, stderr);
    for (int i = 0; i < r->submitted; i++)
        fprintf(stderr, "run %d: %s, %d callbacks. %s\n", i, weir_status_name(r->runs[i].error.status),
                r->runs[i].calls, r->runs[i].error.message);
    ck_abort_msg("WEIR_MODEL_SEED=%" PRIu64 ": %s", r->program->seed, why);
}

static void expect_no_error(const runner *r, const char *doing) {
    if (err.status) give_up(r, "%s: %s", doing, err.message);
}

static weir_buffer *new_buffer(bool pinned, const uint32_t *values) {
    weir_buffer *buffer = new_either(pinned, ctx, WEIR_U32, CELLS);
    weir_buffer_write(buffer, values, CELLS * sizeof *values, &err);
    return buffer;
}

static weir_buffer *new_place(runner *r, int place) {
    const uint32_t *initial = r->program->initial[place];
    if (HAS(BUFFERS, place)) return new_buffer(HAS(PINNED, place), initial);
    if (HAS(HOST_MEMORY, place)) {
        void *memory = memcpy(r->host[place - HOST_0], initial, sizeof *r->host);
        return place == CONST_HOST ? weir_host_const(WEIR_U32, memory, CELLS)
                                   : weir_host(WEIR_U32, memory, CELLS);
    }
    if (place == DEFAULT_SLOT) {
        view v = default_slot_fallback;
        WEIR_AUTO weir_buffer *fallback = weir_buffer_view(r->world.places[v.place], v.first, v.count, &err);
        return weir_slot_with_default(place_name(place), fallback);
    }
    if (HAS(BUFFER_SLOTS, place)) return weir_slot(place_name(place), WEIR_U32, place_cells(place));
    return HAS(TEMPS, place) ? weir_temp(WEIR_U32, place_cells(place)) : NULL;
}

/* Temps and arenas then start with something other than zeros. */
static void poison_pool(void) {
    static uint32_t poison[16 * 1024];
    memset(poison, 0xa5, sizeof poison);
    weir_unref(weir_buffer_from_host(ctx, WEIR_U32, poison, sizeof poison / sizeof *poison, &err));
}

static void set_up(runner *r) {
    const program *p = r->program;
    weir_testing_seed(p->schedule);
    poison_pool();
    memcpy(r->model.values, p->initial, sizeof p->initial);
    r->runtime = weir_runtime_new(loop, ctx, &p->runtime, &err);
    for (int place = 0; place < PLACES; place++) r->world.places[place] = new_place(r, place);
    weir_buffer_seal(r->world.places[SEALED], &err);
    expect_no_error(r, "setting up");
    for (int i = 0; i < p->graph_count; i++) {
        weir_device_op *body = build_op(&r->world, p->graphs[i].body);
        r->world.graphs[i] = weir_graph_freeze(r->runtime, body, &p->graphs[i].options, &err);
        expect_no_error(r, "freezing");
    }
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    submission *run = data;
    run->calls++;
    if (error) run->error = *error;
}

static void on_retired(void *data) {
    submission *run = data;
    run->retired += run->calls;
}

static void on_destroyed(void *data) {
    ((submission *)data)->destroyed++;
}

static void submit_run(runner *r, int index) {
    submission *run = &r->runs[r->submitted++];
    weir_device_op *op = build_op(&r->world, r->program->runs[index].op);
    if (r->templates[index]) op = weir_op_through(r->templates[index], op);
    run->future = weir_submit(r->runtime, op,
                              WEIR_SUBMIT_OPTIONS(.on_done = on_done, .on_retired = on_retired, .data = run,
                                                  .destroy_data = on_destroyed,
                                                  .priority = r->program->runs[index].priority),
                              &run->error);
    if (run->calls) give_up(r, "run %d called back inside its submit", index);
}

static void hold_work(const runner *r) {
    if (r->program->holds) weir_testing_hold(HELD_LABEL);
}

static void wait_for(runner *r, int index) {
    weir_testing_let_go(HELD_LABEL);
    while (!r->runs[index].destroyed)
        if (!uv_run(loop, UV_RUN_ONCE) && !r->runs[index].destroyed)
            give_up(r, "the loop ended before run %d did", index);
    hold_work(r);
}

/* If weir has freed memory that work still uses, this is likely to get it. */
static void scribble(runner *r, bool pinned) {
    r->scribbles[r->scribble_count++] = new_buffer(pinned, r->program->initial[SLOT_0]);
    expect_no_error(r, "scribbling");
}

static void check_scribbles(runner *r) {
    for (; r->scribble_count; r->scribble_count--) {
        WEIR_AUTO weir_buffer *buffer = r->scribbles[r->scribble_count - 1];
        uint32_t values[CELLS];
        weir_buffer_read(buffer, values, sizeof values, &err);
        expect_no_error(r, "reading a scribble");
        if (memcmp(values, r->program->initial[SLOT_0], sizeof values) != 0)
            give_up(r, "something wrote to a buffer that no op names");
    }
}

static bool may_end_so(const submission *run, const findings *found) {
    if (run->cancelled) return run->error.status == WEIR_ERR_CANCELLED;
    switch (run->error.status) {
    case WEIR_OK: return run->future && !found->host_fails;
    case WEIR_ERR_USER: return found->host_fails || found->host_may_fail;
    case WEIR_ERR_DEPENDENCY: return found->reads_doubt;
    case WEIR_ERR_INVALID: return found->aliased || (!run->future && strstr(run->error.message, "template"));
    default: return false;
    }
}

static void judge(runner *r, int index) {
    const submission *run = &r->runs[index];
    model after = r->model;
    findings found = interpret(&after, r->program->runs[index].op);
    if (!may_end_so(run, &found))
        give_up(r, "run %d had no reason to end with %s. %s", index, weir_status_name(run->error.status),
                run->error.message);
    if (run->error.status) note_failure(&after, &found);
    if (run->future) r->model = after;
    r->totals->runs_by_status[run->error.status]++;
    if (run->error.status) return;
    r->totals->eager_turns += found.eager_turns;
    r->totals->frozen_turns += found.frozen_turns;
}

static void compare_values(runner *r, view v, const uint32_t *values) {
    for (uint32_t cell = v.first; cell < v.first + v.count; cell++) {
        if (r->model.unknown[v.place] >> cell & 1) continue;
        uint32_t expected = r->model.values[v.place][cell], found = values[cell - v.first];
        if (found != expected)
            give_up(r, "after run %d, %s[%u] is %08x, not %08x", r->judged - 1, place_name(v.place), cell,
                    found, expected);
        r->totals->cells_compared++;
    }
}

/* Halves a view that has an invalid part, to compare all the rest. */
static void compare_buffer(runner *r, view v) {
    WEIR_AUTO weir_buffer *part = weir_buffer_view(r->world.places[v.place], v.first, v.count, &err);
    uint32_t values[CELLS], half = v.count / 2;
    weir_error error = {0};
    if (weir_buffer_read(part, values, v.count * sizeof *values, &error) == WEIR_OK) {
        compare_values(r, v, values);
    } else if (error.status == WEIR_ERR_DEPENDENCY && half) {
        compare_buffer(r, (view){v.place, v.first, half});
        compare_buffer(r, (view){v.place, v.first + half, v.count - half});
    } else if (error.status != WEIR_ERR_DEPENDENCY || !(r->model.doubtful[v.place] >> v.first & 1)) {
        give_up(r, "after run %d, %s[%u] cannot be read: %s", r->judged - 1, place_name(v.place), v.first,
                error.message);
    }
}

static void check(runner *r) {
    for (int i = r->judged; i < r->submitted; i++) wait_for(r, i);
    while (r->judged < r->submitted) judge(r, r->judged++);
    for (int place = 0; place < PLACES; place++) {
        if (HAS(BUFFERS, place) && r->world.places[place]) compare_buffer(r, whole(place));
        if (HAS(HOST_MEMORY, place)) compare_values(r, whole(place), r->host[place - HOST_0]);
    }
    check_scribbles(r);
}

static void perform(runner *r, action a) {
    switch (a.kind) {
    case DO_SUBMIT: submit_run(r, a.subject); break;
    case DO_CANCEL: r->runs[a.subject].cancelled |= weir_future_cancel(r->runs[a.subject].future); break;
    case DO_WAIT: wait_for(r, a.subject); break;
    case DO_TURN_LOOP: uv_run(loop, UV_RUN_NOWAIT); break;
    case DO_RELEASE_BUFFER:
        weir_unref(r->world.places[a.subject]);
        r->world.places[a.subject] = NULL;
        scribble(r, HAS(PINNED, a.subject));
        break;
    case DO_RELEASE_GRAPH:
        weir_unref(r->world.graphs[a.subject]);
        r->world.graphs[a.subject] = NULL;
        scribble(r, false);
        break;
    case DO_SCRIBBLE: scribble(r, false); break;
    case DO_CHECK: check(r); break;
    }
}

static void tear_down(runner *r) {
    weir_testing_let_go(HELD_LABEL);
    for (int i = 0; i < r->submitted; i++) weir_unref(r->runs[i].future);
    for (int i = 0; i < MAX_GRAPHS; i++) weir_unref(r->world.graphs[i]);
    for (int place = 0; place < PLACES; place++) weir_unref(r->world.places[place]);
    weir_unref(r->runtime);
    uv_run(loop, UV_RUN_DEFAULT);
}

static void check_callbacks(const runner *r) {
    for (int i = 0; i < r->submitted; i++) {
        const submission *run = &r->runs[i];
        int due = run->future != NULL;
        if (run->calls != due || run->retired != due || run->destroyed != 1)
            give_up(r, "run %d was done %d times, retired %d times and destroyed %d times", i, run->calls,
                    run->retired, run->destroyed);
    }
}

static void on_hang(uv_timer_t *timer) {
    give_up(timer->data, "it hangs");
}

static runner *begin(const program *p, weir_module *module, tally *totals) {
    static runner r;
    r = (runner){.program = p, .totals = totals, .world.module = module};
    uv_timer_init(loop, &watchdog);
    watchdog.data = &r;
    uv_timer_start(&watchdog, on_hang, PATIENCE_MS, 0);
    uv_unref((uv_handle_t *)&watchdog);
    set_up(&r);
    return &r;
}

static void end(runner *r) {
    tear_down(r);
    check_callbacks(r);
    uv_close((uv_handle_t *)&watchdog, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
}

void run_program(const program *p, weir_module *module, weir_context *far, weir_module *far_module,
                 tally *totals) {
    runner *r = begin(p, module, totals);
    if (far && !weir_runtime_add_context(r->runtime, far, &err)) r->world.far_module = far_module;
    expect_no_error(r, "adding a context");
    hold_work(r);
    for (int i = 0; i < p->action_count; i++) perform(r, p->actions[i]);
    end(r);
}

/* A run that no template can do keeps none. */
static void make_templates(runner *r) {
    for (int i = 0; i < r->program->run_count; i++) {
        weir_error error = {0};
        r->templates[i] = weir_template_new(r->runtime, build_op(&r->world, r->program->runs[i].op),
                                            WEIR_TEMPLATE_OPTIONS(.instances = 1), &error);
        bool is_expected = error.status == WEIR_ERR_UNSUPPORTED || strstr(error.message, "replay");
        if (error.status && !is_expected) give_up(r, "making a template of run %d: %s", i, error.message);
    }
}

/* Otherwise the first cancel would leave some buffer invalid for good. */
static void restore_places(runner *r) {
    for (int place = 0; place < PLACES; place++) {
        const uint32_t *initial = r->program->initial[place];
        if (HAS(BUFFERS, place) && place != SEALED)
            weir_buffer_write(r->world.places[place], initial, CELLS * sizeof *initial, &err);
        if (HAS(HOST_MEMORY, place)) memcpy(r->host[place - HOST_0], initial, sizeof *r->host);
    }
    expect_no_error(r, "restoring the buffers");
    r->model = (model){0};
    memcpy(r->model.values, r->program->initial, sizeof r->program->initial);
}

static void end_round(runner *r) {
    uv_run(loop, UV_RUN_DEFAULT); /* which also lets a build end */
    check_callbacks(r);
    for (int i = 0; i < r->submitted; i++) weir_unref(r->runs[i].future);
    memset(r->runs, 0, sizeof r->runs);
    r->submitted = r->judged = 0;
}

void repeat_program(program *p, int rounds, weir_module *module, tally *totals) {
    static node original_nodes[MAX_NODES];
    memcpy(original_nodes, p->nodes, (size_t)p->node_count * sizeof *p->nodes);
    runner *r = begin(p, module, totals);
    if (p->uses_templates) make_templates(r);
    for (int round = 0; round < rounds; round++) {
        vary_program(p, original_nodes, (uint64_t)round);
        if (round % 2) restore_places(r);
        for (int i = 0; i < p->action_count; i++) perform(r, p->actions[i]);
        end_round(r);
    }
    totals->as_graphs += weir_runtime_counter(r->runtime, WEIR_RUNTIME_AS_GRAPHS);
    totals->evictions += weir_runtime_counter(r->runtime, WEIR_RUNTIME_GRAPH_EVICTIONS);
    for (int i = 0; i < p->run_count; i++) {
        totals->through_templates += weir_template_counter(r->templates[i], WEIR_TEMPLATE_LAUNCHES);
        weir_unref(r->templates[i]);
    }
    end(r);
}
