/* Makes random programs: the options, the graphs, and what is done in which order. */
#include "op_generator.h"

/* Scatters steps with no regard for their edges. */
static size_t choose_by_load(void *data, const char *label, const size_t *queued, size_t stream_count) {
    (void)data, (void)label;
    size_t total = 0;
    for (size_t i = 0; i < stream_count; i++) total += queued[i];
    return stream_count ? total % stream_count : 0;
}

static weir_runtime_options runtime_options(dice *d) {
    static const int64_t polls[] = {0, WEIR_POLL_NEVER, WEIR_POLL_NEVER, WEIR_POLL_NEVER, 5, 50};
    weir_runtime_options options = {.size = sizeof options};
    if (chance(d, 50)) options.streams = between(d, 1, 8);
    if (chance(d, 30)) options.policy = chance(d, 70) ? WEIR_POLICY_ROUND_ROBIN : WEIR_POLICY_SINGLE;
    if (chance(d, 15)) options.choose_stream = choose_by_load;
    options.poll_us = chance(d, 3) ? WEIR_POLL_ALWAYS : polls[below(d, sizeof polls / sizeof *polls)];
    if (chance(d, 50)) options.staging_bytes = 3 << 20;
    return options;
}

static void add_graph(generator *g) {
    program *p = g->program;
    int index = p->graph_count++;
    scope inside = {.usable = HELD_BY_GRAPHS | OPTIONAL_SLOTS | (roll(&g->dice) & SLOTS),
                    .temps = GRAPH_TEMPS + index * TEMPS_IN_GROUP,
                    .graphs = (1u << index) - 1,
                    .frozen = true};
    p->graphs[index].body = generate_op(g, inside);

    weir_graph_options *options = &p->graphs[index].options;
    *options = (weir_graph_options){.size = sizeof *options, .instances = between(&g->dice, 1, 2)};
    options->max_instances = between(&g->dice, options->instances, 4);
    if (chance(&g->dice, 50)) options->skip_passes = roll(&g->dice) & WEIR_PASS_ALL;
}

static void add_action(program *p, action_kind kind, int subject) {
    p->actions[p->action_count++] = (action){kind, subject};
}

static void add_run(generator *g, scope s) {
    program *p = g->program;
    if (g->repeatable && chance(&g->dice, 80))
        s = (scope){.usable = s.usable, .temps = s.temps, .frozen = true, .straight = true};
    p->runs[p->run_count].op = generate_op(g, s);
    p->runs[p->run_count].priority = chance(&g->dice, 30) ? WEIR_PRIORITY_HIGH : WEIR_PRIORITY_NORMAL;
    add_action(p, DO_SUBMIT, p->run_count++);
}

static void add_release(generator *g, scope *s) {
    static const int releasable[] = {DEVICE_1, DEVICE_2, PINNED_0, PINNED_1};
    int place = releasable[below(&g->dice, sizeof releasable / sizeof *releasable)];
    int graph = (int)below(&g->dice, MAX_GRAPHS);
    if (s->graphs >> graph & 1 && chance(&g->dice, 50)) {
        s->graphs &= ~(1u << graph);
        add_action(g->program, DO_RELEASE_GRAPH, graph);
    } else if (HAS(s->usable, place)) {
        s->usable &= ~ONLY(place);
        add_action(g->program, DO_RELEASE_BUFFER, place);
    }
}

static int recent_run(generator *g) {
    int count = g->program->run_count;
    return chance(&g->dice, 50) ? count - 1 : (int)below(&g->dice, (uint32_t)count);
}

static void add_actions(generator *g) {
    program *p = g->program;
    scope s = {.usable = BUFFERS | HOST_MEMORY | OPTIONAL_SLOTS,
               .temps = EAGER_TEMPS,
               .graphs = (1u << p->graph_count) - 1};
    int runs = (int)between(&g->dice, 1, chance(&g->dice, 20) ? MAX_RUNS : 6);
    add_run(g, s);
    while (p->action_count < MAX_ACTIONS - 1) {
        uint32_t choice = below(&g->dice, 100);
        if (choice < 55 && p->run_count == runs) break;
        if (choice < 55)
            add_run(g, s);
        else if (choice < 72 && g->failures)
            add_action(p, DO_CANCEL, recent_run(g));
        else if (choice < 82 || (choice < 90 && g->repeatable))
            add_action(p, DO_TURN_LOOP, 0);
        else if (choice < 90)
            add_release(g, &s);
        else if (choice < 94)
            add_action(p, DO_SCRIBBLE, 0);
        else if (choice < 97)
            add_action(p, DO_WAIT, recent_run(g));
        else
            add_action(p, DO_CHECK, 0);
    }
    add_action(p, DO_CHECK, 0);
}

static void generate(program *p, uint64_t seed, bool repeatable) {
    generator g = {.dice = {seed}, .program = p, .repeatable = repeatable};
    p->seed = seed;
    p->graph_count = p->run_count = p->action_count = p->node_count = 0;
    p->schedule = chance(&g.dice, 85) ? seed + 1 : 0;
    p->holds = chance(&g.dice, 70);
    p->runtime = runtime_options(&g.dice);
    for (int place = 0; place < PLACES; place++)
        for (int i = 0; i < CELLS; i++) p->initial[place][i] = roll(&g.dice);
    g.failures = chance(&g.dice, 45);
    for (uint32_t graphs = below(&g.dice, MAX_GRAPHS + 1); graphs; graphs--) add_graph(&g);
    p->frozen_node_count = p->node_count;
    add_actions(&g);
}

void generate_program(program *p, uint64_t seed) {
    generate(p, seed, false);
}

void generate_repeatable_program(program *p, uint64_t seed) {
    generate(p, seed, true);
    p->schedule = 0;
    p->holds = false;
}
