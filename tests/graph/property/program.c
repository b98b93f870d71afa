#include "program.h"

#include <inttypes.h>

static const struct {
    const char *name;
    uint32_t cells;
} places[EAGER_TEMPS] = {
    [DEVICE_0] = {"device0", CELLS},
    [DEVICE_1] = {"device1", CELLS},
    [PINNED_0] = {"pinned0", CELLS},
    [SEALED] = {"sealed", CELLS},
    [DEVICE_2] = {"device2", CELLS},
    [DEVICE_3] = {"device3", CELLS},
    [PINNED_1] = {"pinned1", CELLS},
    [HOST_0] = {"host0", CELLS},
    [HOST_1] = {"host1", CELLS},
    [CONST_HOST] = {"const_host", CELLS},
    [SLOT_0] = {"slot0", 20},
    [SLOT_1] = {"slot1", 8},
    [READ_SLOT] = {"read_slot", 8},
    [COPY_SLOT] = {"copy_slot", 12},
    [COPY_FROM_SLOT] = {"copy_from_slot", 7},
    [DEFAULT_SLOT] = {"default_slot", 10},
    [SCALAR_0] = {"scalar0", 0},
    [SCALAR_1] = {"scalar1", 0},
};

const view default_slot_fallback = {DEVICE_3, 5, 10};

const char *place_name(int place) {
    static const char *const temps[TEMPS_IN_GROUP] = {"temp0", "temp1", "temp2", "counters"};
    return place < EAGER_TEMPS ? places[place].name : temps[(place - EAGER_TEMPS) % TEMPS_IN_GROUP];
}

uint32_t place_cells(int place) {
    static const uint32_t temps[TEMPS_IN_GROUP] = {CELLS, 24, 9, 3};
    return place < EAGER_TEMPS ? places[place].cells : temps[(place - EAGER_TEMPS) % TEMPS_IN_GROUP];
}

view whole(int place) {
    return (view){place, 0, place_cells(place)};
}

static void print_operand(const node *n, const operand *o, FILE *to) {
    static const char *const modes[] = {"reads", "updates", "scratch"};
    fputc(' ', to);
    if (n->kind == NODE_BIND) fprintf(to, "%s=", place_name(o->slot));
    if (n->kind == NODE_USES || n->kind == NODE_AND_THEN) fprintf(to, "%s:", modes[o->mode]);
    if (HAS(SCALAR_SLOTS, o->slot))
        fprintf(to, "%u", o->scalar);
    else
        fprintf(to, "%s[%u,%u)", place_name(o->view.place), o->view.first, o->view.first + o->view.count);
    if (n->kind == NODE_COPY_2D) fprintf(to, "/%u", o->pitch);
}

static void print_node(const node *n, int depth, FILE *to) {
    static const char *const kinds[] = {"derive",   "derive_some", "stir",  "stir_at", "decide", "count_down",
                                        "copy",     "copy_2d",     "fill",  "empty",   "host",   "replay",
                                        "all",      "then",        "label", "shared",  "uses",   "bind",
                                        "and_then", "if",          "while", "repeat"};
    fprintf(to, "%*s#%d %s", 2 * depth, "", n->id, kinds[n->kind]);
    for (int i = 0; i < n->operand_count; i++) print_operand(n, &n->operands[i], to);
    if (n->kind == NODE_COPY_2D) fprintf(to, " %u rows of %u", n->rows, n->width);
    if (n->kind == NODE_REPLAY) fprintf(to, " graph %d", n->graph);
    if (n->label) fprintf(to, " %s", n->label);
    if (n->salt_slot) fprintf(to, " salt=%s", place_name(n->salt_slot));
    fprintf(to, "%s%s%s%s\n", n->delay_ns ? " (slow)" : "", n->no_blocks ? " (no blocks)" : "",
            n->on_pool ? " (on the pool)" : "", n->fails ? " (fails)" : "");
    if (n->kind == NODE_REPLAY) return;
    for (int i = 0; i < n->child_count; i++) print_node(n->children[i], depth + 1, to);
}

static void print_action(const program *p, action a, FILE *to) {
    switch (a.kind) {
    case DO_SUBMIT:
        fprintf(to, "submit run %d at priority %d\n", a.subject, (int)p->runs[a.subject].priority);
        print_node(p->runs[a.subject].op, 1, to);
        break;
    case DO_CANCEL: fprintf(to, "cancel run %d\n", a.subject); break;
    case DO_WAIT: fprintf(to, "wait for run %d\n", a.subject); break;
    case DO_TURN_LOOP: fputs("turn the loop\n", to); break;
    case DO_RELEASE_BUFFER: fprintf(to, "release %s\n", place_name(a.subject)); break;
    case DO_RELEASE_GRAPH: fprintf(to, "release graph %d\n", a.subject); break;
    case DO_SCRIBBLE: fputs("scribble\n", to); break;
    case DO_CHECK: fputs("check\n", to); break;
    }
}

void print_program(const program *p, FILE *to) {
    fprintf(to, "seed %" PRIu64 ": %u streams, policy %d%s, poll_us %" PRId64 "%s\n", p->seed,
            p->runtime.streams, (int)p->runtime.policy, p->runtime.choose_stream ? " (overridden)" : "",
            p->runtime.poll_us, p->holds ? ", with holds" : "");
    for (int i = 0; i < p->graph_count; i++) {
        const weir_graph_options *options = &p->graphs[i].options;
        fprintf(to, "freeze graph %d: %u to %u instances, skip_passes %" PRIu64 "\n", i, options->instances,
                options->max_instances, options->skip_passes);
        print_node(p->graphs[i].body, 1, to);
    }
    for (int i = 0; i < p->action_count; i++) print_action(p, p->actions[i], to);
}
