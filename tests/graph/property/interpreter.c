#include "interpreter.h"

#include "arithmetic.h"

#include <string.h>

typedef struct binds {
    const node *bind;
    const struct binds *outer;
} binds;

typedef struct {
    model *model;
    findings *found;
    bool frozen, rehearsing;
    bool shared_ran[MAX_NODES];
} machine;

static void run(machine *m, const node *n, const binds *bound);

/* The innermost value of a slot. It leaves `*bound` at the binds under which that value is to be read. */
static const operand *find_binding(const binds **bound, int slot) {
    while (*bound) {
        const node *bind = (*bound)->bind;
        *bound = (*bound)->outer;
        for (int i = 0; i < bind->operand_count; i++)
            if (bind->operands[i].slot == slot) return &bind->operands[i];
    }
    return NULL;
}

static view resolve(view v, const binds *bound) {
    while (HAS(BUFFER_SLOTS, v.place)) {
        const operand *binding = find_binding(&bound, v.place);
        if (!binding && v.place != DEFAULT_SLOT) break;
        view value = binding ? binding->view : default_slot_fallback;
        v = (view){value.place, value.first + v.first, v.count};
    }
    return v;
}

static cell_set cells_of(view v) {
    return (((cell_set)1 << v.count) - 1) << v.first;
}

static bool overlap(view a, view b) {
    return a.place == b.place && cells_of(a) & cells_of(b);
}

static uint32_t *values_of(machine *m, view v) {
    return m->model->values[v.place] + v.first;
}

/* Returns which of them are unknown, counted from the view's start. */
static cell_set note_read(machine *m, view v) {
    m->found->reads_doubt |= (m->model->doubtful[v.place] & cells_of(v)) != 0;
    return (m->model->unknown[v.place] & cells_of(v)) >> v.first;
}

static void note_write(machine *m, view v, cell_set unknown) {
    cell_set cells = cells_of(v);
    m->found->writes[v.place] |= cells;
    m->model->doubtful[v.place] &= ~cells;
    m->model->unknown[v.place] = (m->model->unknown[v.place] & ~cells) | (unknown << v.first & cells);
}

/* weir has to take a declaration at its word, although no value changes. */
static void declare(machine *m, view v, use_mode mode) {
    if (mode != USE_SCRATCH) note_read(m, v);
    if (mode == USE_UPDATE) m->found->writes[v.place] |= cells_of(v);
}

static void declare_operands(machine *m, const node *n, const binds *bound) {
    for (int i = 0; i < n->operand_count; i++)
        declare(m, resolve(n->operands[i].view, bound), n->operands[i].mode);
}

static void compute(machine *m, const node *n, view y, view x, const binds *bound) {
    if (n->no_blocks) {
        declare(m, x, USE_READ);
        declare(m, y, USE_UPDATE);
        return;
    }
    const operand *scalar = n->salt_slot ? find_binding(&bound, n->salt_slot) : NULL;
    uint32_t salt = scalar ? scalar->scalar : n->salt;
    cell_set unknown = note_read(m, x) ? ~(cell_set)0 : 0;
    if (n->kind == NODE_DERIVE_SOME) y.count = salt / SALT_FOR_A_CELL;
    if (n->kind == NODE_DERIVE || n->kind == NODE_DERIVE_SOME) {
        derive_values(salt, x.count, values_of(m, x), y.count, values_of(m, y));
    } else if (n->kind == NODE_DECIDE) {
        *values_of(m, y) = turns_from(salt, x.count, values_of(m, x));
    } else {
        unknown |= note_read(m, y);
        stir_values(salt, x.count, values_of(m, x), y.count, values_of(m, y));
    }
    note_write(m, y, unknown);
    m->found->host_fails |= n->fails;
}

static void copy(machine *m, view to, view from) {
    memmove(values_of(m, to), values_of(m, from), to.count * sizeof(uint32_t));
    note_write(m, to, note_read(m, from));
}

static void run_leaf(machine *m, const node *n, const binds *bound) {
    view to = resolve(n->operands[TARGET].view, bound), from = resolve(n->operands[SOURCE].view, bound);
    if (n->kind == NODE_COPY || n->kind == NODE_COPY_2D) m->found->illegal |= overlap(to, from);
    switch (n->kind) {
    case NODE_COPY: copy(m, to, from); break;
    case NODE_COPY_2D:
        for (uint32_t row = 0; row < n->rows; row++)
            copy(m, (view){to.place, to.first + row * n->operands[TARGET].pitch, n->width},
                 (view){from.place, from.first + row * n->operands[SOURCE].pitch, n->width});
        break;
    case NODE_FILL:
        for (uint32_t i = 0; i < to.count; i++) values_of(m, to)[i] = n->salt;
        note_write(m, to, 0);
        break;
    case NODE_COUNT_DOWN:
        *values_of(m, to) = one_turn_less(*values_of(m, to));
        note_write(m, to, note_read(m, to));
        break;
    default: compute(m, n, to, from, bound);
    }
}

/* Whatever can be read of a temp before it is written is zeros. */
static void clear_temps(const machine *m, int first) {
    for (int place = first; place < first + TEMPS_IN_GROUP; place++) {
        memset(m->model->values[place], 0, sizeof m->model->values[place]);
        m->model->doubtful[place] = m->model->unknown[place] = 0;
    }
}

/* A replay, a continuation or a body's turn, whose shared ops run anew each time. */
static void run_afresh(const machine *m, const node *n, const binds *bound, bool frozen) {
    machine inner = {.model = m->model, .found = m->found, .frozen = frozen, .rehearsing = m->rehearsing};
    run(&inner, n, bound);
}

/* weir checks a body, and answers for what it would write, whether or not it runs. */
static findings rehearse(const machine *m, const node *body, const binds *bound) {
    model trial = *m->model;
    findings would = {0};
    run(&(machine){.model = &trial, .found = &would, .frozen = m->frozen, .rehearsing = true}, body, bound);
    m->found->illegal |= would.illegal;
    m->found->aliased |= would.aliased;
    m->found->reads_doubt |= would.reads_doubt;
    for (int place = 0; place < PLACES; place++) {
        m->found->writes[place] |= would.writes[place];
        if (m->frozen && would.writes[place] & m->model->doubtful[place]) m->found->reads_doubt = true;
    }
    return would;
}

static void run_control(machine *m, const node *n, const binds *bound) {
    view value = resolve(n->operands[0].view, bound);
    findings would = rehearse(m, n->children[0], bound);
    bool known = !note_read(m, value) && !m->rehearsing;
    for (uint32_t left = *values_of(m, value); known && left;) {
        run_afresh(m, n->children[0], bound, m->frozen);
        ++*(m->frozen ? &m->found->frozen_turns : &m->found->eager_turns);
        if (n->kind == NODE_WHILE) {
            known = !note_read(m, value);
            left = *values_of(m, value);
        } else {
            left = n->kind == NODE_REPEAT ? left - 1 : 0;
        }
    }
    if (known) return;
    m->found->host_may_fail |= would.host_fails || would.host_may_fail;
    for (int place = 0; place < PLACES; place++) m->model->unknown[place] |= would.writes[place];
}

static bool bindings_overlap(const node *replay, const binds *bound) {
    view reached[PLACES];
    int count = 0;
    for (int place = 0; place < PLACES; place++) {
        if (!HAS(replay->places & (BUFFERS | BUFFER_SLOTS), place)) continue;
        reached[count] = resolve(whole(place), bound);
        for (int i = 0; i < count; i++)
            if (overlap(reached[i], reached[count])) return true;
        count++;
    }
    return false;
}

static void run(machine *m, const node *n, const binds *bound) {
    switch (n->kind) {
    case NODE_EMPTY:
    case NODE_ALL:
    case NODE_THEN:
    case NODE_LABEL:
        for (int i = 0; i < n->child_count; i++) run(m, n->children[i], bound);
        break;
    case NODE_SHARED:
        if (!m->shared_ran[n->id]) run(m, n->children[0], bound);
        m->shared_ran[n->id] = true;
        break;
    case NODE_USES:
        declare_operands(m, n, bound);
        run(m, n->children[0], bound);
        break;
    case NODE_BIND: run(m, n->children[0], &(binds){n, bound}); break;
    case NODE_AND_THEN:
        run(m, n->children[0], bound);
        declare_operands(m, n, bound);
        clear_temps(m, CONTINUATION_TEMPS);
        if (n->child_count > 1) run_afresh(m, n->children[1], NULL, false);
        break;
    case NODE_REPLAY:
        m->found->aliased |= bindings_overlap(n, bound);
        clear_temps(m, GRAPH_TEMPS + n->graph * TEMPS_IN_GROUP);
        run_afresh(m, n->children[0], bound, true);
        break;
    case NODE_IF:
    case NODE_WHILE:
    case NODE_REPEAT: run_control(m, n, bound); break;
    default: run_leaf(m, n, bound);
    }
}

findings interpret(model *m, const node *op) {
    findings found = {0};
    machine whole_run = {.model = m, .found = &found};
    clear_temps(&whole_run, EAGER_TEMPS);
    run(&whole_run, op, NULL);
    return found;
}

void note_failure(model *m, const findings *failed) {
    for (int place = 0; place < PLACES; place++) {
        m->doubtful[place] |= failed->writes[place];
        if (HAS(HOST_MEMORY, place)) m->unknown[place] |= failed->writes[place];
    }
}

bool is_legal(const node *op) {
    return !interpret(&(model){0}, op).illegal;
}
