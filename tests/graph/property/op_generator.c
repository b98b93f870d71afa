#include "op_generator.h"

#include "arithmetic.h"
#include "interpreter.h"

enum { DEEPEST = 4, NODES_TO_SPARE = 512, TRACKER_EXACT_UP_TO = 16 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const node *any_op(generator *g, scope s, int depth);

static node *new_node(generator *g, node_kind kind) {
    node *n = &g->program->nodes[g->program->node_count];
    *n = (node){.kind = kind, .id = g->program->node_count++, .salt = roll(&g->dice)};
    return n;
}

static node *add_child(node *n, const node *child) {
    n->children[n->child_count++] = child;
    n->places |= child->places;
    n->has_shared |= child->has_shared;
    return n;
}

static node *wrap(generator *g, node_kind kind, const node *child) {
    return add_child(new_node(g, kind), child);
}

static operand *add_operand(node *n, view v) {
    n->places |= ONLY(v.place);
    n->operands[n->operand_count].view = v;
    return &n->operands[n->operand_count++];
}

static place_set readable(scope s) {
    return s.usable & ~SCALAR_SLOTS;
}

static place_set writable(scope s) {
    return readable(s) & ~READ_ONLY & ~s.read_only;
}

static int pick_place(generator *g, place_set among, uint32_t min_cells) {
    /* Slots and temps last only a short while, so they get more than their share. */
    place_set favoured = chance(&g->dice, 35) ? (SLOTS & ~ONLY(DEFAULT_SLOT)) | TEMPS : 0;
    int fitting[PLACES];
    uint32_t count = 0;
    for (int pass = 0; pass < 2 && !count; pass++, favoured = among)
        for (int place = 0; place < PLACES; place++)
            if (HAS(among & favoured, place) && place_cells(place) >= min_cells) fitting[count++] = place;
    return fitting[below(&g->dice, count)];
}

static view pick_sized(generator *g, place_set among, uint32_t count) {
    int place = pick_place(g, among, count);
    return (view){place, between(&g->dice, 0, place_cells(place) - count), count};
}

static view pick_view(generator *g, place_set among) {
    int place = pick_place(g, among, 0);
    if (chance(&g->dice, 25)) return whole(place);
    return pick_sized(g, ONLY(place), chance(&g->dice, 4) ? 0 : between(&g->dice, 1, place_cells(place)));
}

static node *launch_on(generator *g, scope s, node_kind kind, view target, view source) {
    node *n = new_node(g, kind);
    add_operand(n, target);
    add_operand(n, source);
    if (chance(&g->dice, 20)) n->delay_ns = between(&g->dice, 2000, 30000);
    if (s.usable & SCALAR_SLOTS && chance(&g->dice, 25)) {
        n->salt_slot = pick_place(g, s.usable & SCALAR_SLOTS, 0);
        n->places |= ONLY(n->salt_slot);
    }
    return n;
}

static node *launch_into(generator *g, scope s, node_kind kind, view target) {
    return launch_on(g, s, kind, target, pick_view(g, readable(s) & ~COPIES_ONLY));
}

/* With a slot for its count, it stands for a write of the whole target, whose rest must then read as zeros.
 */
static const node *derive_some(generator *g, scope s, view target) {
    node *n = launch_into(g, s, NODE_DERIVE_SOME, target);
    if (!n->salt_slot) n->salt_slot = pick_place(g, s.usable & SCALAR_SLOTS, 0);
    n->places |= ONLY(n->salt_slot);
    return n;
}

static const node *launch(generator *g, scope s) {
    if (s.usable & SCALAR_SLOTS && chance(&g->dice, 8))
        return derive_some(g, s, pick_sized(g, writable(s) & ~COPIES_ONLY, between(&g->dice, MAX_SOME, 20)));
    if (writable(s) & PINNED && chance(&g->dice, 8))
        return launch_into(g, s, NODE_STIR_AT, pick_view(g, writable(s) & PINNED));
    node_kind kind = chance(&g->dice, 70) ? NODE_STIR : NODE_DERIVE;
    node *n = launch_into(g, s, kind, pick_view(g, writable(s) & ~COPIES_ONLY));
    n->no_blocks = chance(&g->dice, 2);
    return n;
}

/* One within a place is rarer, because it mostly overlaps itself and is thrown away. */
static place_set sources_for(generator *g, scope s, view target) {
    bool within = target.count < CELLS / 8 && chance(&g->dice, 20);
    return within ? ONLY(target.place) : readable(s) & ~ONLY(target.place);
}

static const node *copy_into(generator *g, scope s, view target) {
    node *n = new_node(g, NODE_COPY);
    add_operand(n, target);
    add_operand(n, pick_sized(g, sources_for(g, s, target), target.count));
    return n;
}

static void add_rows(generator *g, node *n, place_set among) {
    uint32_t pitch = n->width + below(&g->dice, 5);
    add_operand(n, pick_sized(g, among, n->rows ? (n->rows - 1) * pitch + n->width : 0))->pitch = pitch;
}

static const node *copy_2d(generator *g, scope s) {
    node *n = new_node(g, NODE_COPY_2D);
    n->width = between(&g->dice, 1, 5);
    n->rows = chance(&g->dice, 4) ? 0 : between(&g->dice, 1, 4);
    add_rows(g, n, writable(s));
    add_rows(g, n, readable(s) & ~ONLY(n->operands[TARGET].view.place));
    return n;
}

static const node *fill(generator *g, view target) {
    node *n = new_node(g, NODE_FILL);
    add_operand(n, target);
    return n;
}

static const node *host_step(generator *g, scope s) {
    const place_set reachable = PINNED | HOST_MEMORY;
    if (s.frozen || !(writable(s) & reachable)) return launch(g, s);
    node *n = new_node(g, NODE_HOST);
    add_operand(n, pick_view(g, writable(s) & reachable));
    add_operand(n, pick_view(g, readable(s) & reachable));
    n->on_pool = chance(&g->dice, 40);
    n->fails = g->failures && chance(&g->dice, 10);
    return n;
}

static view value_for(generator *g, scope s, int slot, place_set avoided) {
    place_set among = HAS(READ_ONLY, slot) ? readable(s) : writable(s);
    if (!HAS(COPIES_ONLY, slot)) among &= ~COPIES_ONLY;
    if (among & HOST_MEMORY && chance(&g->dice, 50)) among &= HOST_MEMORY;
    if (among & ~avoided & (BUFFERS | HOST_MEMORY)) among &= ~avoided;
    return pick_sized(g, among, place_cells(slot));
}

/* Binds those of `slots` that the op has open, since any other name is an error. */
static const node *bind_slots(generator *g, scope s, const node *op, place_set slots, place_set avoided) {
    if (!(slots &= op->places)) return op;
    node *n = wrap(g, NODE_BIND, op);
    n->places &= ~slots;
    for (int slot = 0; slot < PLACES; slot++) {
        if (HAS(slots & BUFFER_SLOTS, slot)) add_operand(n, value_for(g, s, slot, avoided))->slot = slot;
        if (HAS(slots & SCALAR_SLOTS, slot))
            n->operands[n->operand_count++] = (operand){.slot = slot, .scalar = roll(&g->dice)};
    }
    return n;
}

static place_set some_slots(generator *g) {
    return (place_set)roll(&g->dice) & SLOTS;
}

static const node *replay(generator *g, scope s) {
    if (!s.graphs) return launch(g, s);
    node *n = new_node(g, NODE_REPLAY);
    do n->graph = (int)below(&g->dice, MAX_GRAPHS);
    while (!(s.graphs >> n->graph & 1));
    add_child(n, g->program->graphs[n->graph].body);
    n->has_shared = false; /* each replay has its own */
    place_set slots = some_slots(g) | (SLOTS & ~s.usable);
    return bind_slots(g, s, n, slots, chance(&g->dice, 90) ? n->places : 0);
}

static const node *leaf(generator *g, scope s) {
    uint32_t choice = below(&g->dice, 100);
    if (choice < 45) return launch(g, s);
    if (choice < 65) return copy_into(g, s, pick_view(g, writable(s)));
    if (choice < 72) return copy_2d(g, s);
    if (choice < 78) return fill(g, pick_view(g, writable(s) & ~COPIES_ONLY));
    if (choice < 81) return new_node(g, NODE_EMPTY);
    if (choice < 89) return host_step(g, s);
    return replay(g, s);
}

static node *add_children(generator *g, scope s, node *n, uint32_t count, int depth) {
    while (count--) {
        const node *child = any_op(g, s, depth);
        add_child(n, child);
        /* A shared op inside another might lie under a bind, and each appearance of that is a new one. */
        if (child->kind == NODE_SHARED || (!child->has_shared && !s.earlier)) s.earlier = child;
    }
    return n;
}

static const node *list(generator *g, scope s, int depth) {
    node *n = new_node(g, chance(&g->dice, 75) ? NODE_ALL : NODE_THEN);
    return add_children(g, s, n, between(&g->dice, 2, 4), depth);
}

static const node *with_temp(generator *g, scope s, int depth) {
    view temp = whole(s.temps + (int)below(&g->dice, LOOP_COUNTERS));
    uint32_t how = below(&g->dice, s.usable & SCALAR_SLOTS ? 6 : 4);
    const node *first = how == 0   ? fill(g, temp)
                        : how == 1 ? copy_into(g, s, temp)
                        : how >= 4 ? derive_some(g, s, temp)
                                   : launch_into(g, s, NODE_DERIVE, temp);
    s.usable |= ONLY(temp.place);
    node *n = wrap(g, NODE_ALL, first);
    add_children(g, s, n, below(&g->dice, 3), depth);
    return add_child(n, launch_on(g, s, NODE_STIR, pick_view(g, writable(s) & ~COPIES_ONLY), temp));
}

/* Enough narrow steps on one place for the tracker to need joins, and then some wide ones. */
static const node *fan(generator *g, scope s) {
    view hub = whole(pick_place(g, writable(s), CELLS));
    bool by_copies = HAS(COPIES_ONLY, hub.place);
    uint32_t spokes = between(&g->dice, TRACKER_EXACT_UP_TO + 1, CELLS / 2);
    uint32_t writing = 50 * below(&g->dice, 3), whole_reads = 100 * below(&g->dice, 2);
    node *n = new_node(g, NODE_ALL);
    for (uint32_t i = 0; i < spokes + 3; i++) {
        bool writes = chance(&g->dice, i < spokes ? writing : 40);
        view part = {hub.place, 2 * i, 2};
        if (i >= spokes) part = pick_sized(g, ONLY(hub.place), between(&g->dice, CELLS - 12, CELLS));
        if (!writes && !by_copies && chance(&g->dice, whole_reads)) part = hub;
        if (writes) {
            add_child(n, by_copies ? copy_into(g, s, part) : launch_into(g, s, NODE_STIR, part));
        } else if (by_copies) {
            node *copy = new_node(g, NODE_COPY);
            add_operand(copy, pick_sized(g, writable(s) & ~COPIES_ONLY, part.count));
            add_operand(copy, part);
            add_child(n, copy);
        } else {
            add_child(n, launch_on(g, s, NODE_STIR, pick_sized(g, writable(s) & ~COPIES_ONLY, 1), part));
        }
    }
    return n;
}

static const node *labelled(generator *g, scope s, int depth) {
    node *n = wrap(g, NODE_LABEL, any_op(g, s, depth));
    n->label = chance(&g->dice, 70) ? HELD_LABEL : "part";
    return n;
}

static const node *shared(generator *g, scope s, int depth) {
    node *once = wrap(g, NODE_SHARED, any_op(g, s, depth));
    once->has_shared = true;
    s.earlier = once;
    node *n = add_children(g, s, wrap(g, NODE_ALL, once), 1, depth);
    return add_child(n, add_children(g, s, wrap(g, NODE_THEN, once), 1, depth));
}

static const node *declaring(generator *g, scope s, int depth) {
    node *n = wrap(g, NODE_USES, any_op(g, s, depth));
    use_mode mode = (use_mode)between(&g->dice, USE_READ, USE_SCRATCH);
    add_operand(n, pick_view(g, (mode == USE_READ ? readable(s) : writable(s)) & ~COPIES_ONLY))->mode = mode;
    return n;
}

static const node *binding(generator *g, scope s, int depth) {
    place_set slots = some_slots(g);
    scope inside = s;
    inside.usable |= slots;
    inside.earlier = NULL;
    return bind_slots(g, s, list(g, inside, depth), slots, 0);
}

static const node *and_then(generator *g, scope s, int depth) {
    if (s.frozen || s.in_continuation) return list(g, s, depth);
    node *n = wrap(g, NODE_AND_THEN, any_op(g, s, depth));
    scope next = {.usable = ONLY(SEALED), .temps = CONTINUATION_TEMPS, .in_continuation = true};
    for (uint32_t i = 0, count = between(&g->dice, 1, 4); i < count; i++) {
        int place = pick_place(g, i ? readable(s) & ~SLOTS : writable(s) & BUFFERS, 0);
        if (HAS(next.usable, place)) continue;
        bool updates = HAS(writable(s), place) && (!i || chance(&g->dice, 60));
        add_operand(n, whole(place))->mode = updates ? USE_UPDATE : USE_READ;
        next.usable |= ONLY(place);
        if (!updates) next.read_only |= ONLY(place);
    }
    return chance(&g->dice, 90) ? add_child(n, any_op(g, next, depth)) : n;
}

/* A kernel sets the value to a few turns just before, except for some ifs, which take any value. */
static const node *control(generator *g, scope s, int depth) {
    if (s.straight) return list(g, s, depth);
    node_kind kind = (node_kind)between(&g->dice, NODE_IF, NODE_REPEAT);
    bool decides = kind != NODE_IF || chance(&g->dice, 75);
    place_set among = kind == NODE_WHILE ? ONLY(s.temps + LOOP_COUNTERS)
                      : decides          ? writable(s)
                                         : readable(s);
    view value = pick_sized(g, among & ~COPIES_ONLY, 1);
    node *n = new_node(g, NODE_ALL);
    if (decides) add_child(n, launch_into(g, s, NODE_DECIDE, value));

    if (s.earlier && s.earlier->has_shared) s.earlier = NULL;
    const node *body = any_op(g, s, depth);
    if (kind == NODE_WHILE) {
        node *count_down = new_node(g, NODE_COUNT_DOWN);
        add_operand(count_down, value);
        body = add_child(wrap(g, NODE_ALL, body), count_down);
    }
    node *flow = wrap(g, kind, body);
    add_operand(flow, value);
    return add_child(n, flow);
}

static const node *any_op(generator *g, scope s, int depth) {
    static const node *(*const compounds[])(generator *, scope, int) = {
        list,    list,     list,     list,   list,      with_temp, with_temp, with_temp, binding,
        binding, labelled, labelled, shared, declaring, and_then,  control,   control,   control};
    if (s.earlier && chance(&g->dice, 8)) return s.earlier;
    bool crowded = g->program->node_count > MAX_NODES - NODES_TO_SPARE;
    if (crowded || depth == DEEPEST || chance(&g->dice, depth ? 30 + 15 * depth : 10)) return leaf(g, s);
    if (chance(&g->dice, 3)) return fan(g, s);
    return compounds[below(&g->dice, COUNT_OF(compounds))](g, s, depth + 1);
}

const node *generate_op(generator *g, scope s) {
    for (int mark = g->program->node_count;; g->program->node_count = mark) {
        const node *op = chance(&g->dice, 25) ? replay(g, s) : any_op(g, s, 0);
        if (is_legal(op)) return op;
    }
}
