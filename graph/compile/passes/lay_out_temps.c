/* Gives each temp a place in one arena. Two share a cell only if every use of one is already before every use
 * of the other, so sharing adds no edge, and parallel branches stay parallel. */
#include "graph/compile/dag.h"

enum { MAX_FRONT = 16, CELLS_TRIED = 64 };

/* The first, or the last, nodes that use a temp. */
typedef struct {
    uint32_t count; /* past MAX_FRONT, it is no longer known */
    uint32_t nodes[MAX_FRONT];
} front;

typedef struct {
    const weir__resource *resource;
    front first, last;
    size_t cell;
} lifetime;

typedef struct {
    size_t bytes, offset;
    const lifetime *tenant; /* the latest */
} cell;

static void add_to_front(front *uses, uint32_t node) {
    if (uses->count < MAX_FRONT) uses->nodes[uses->count] = node;
    uses->count++;
}

static void note_use(const weir__dag *dag, lifetime *life, uint32_t node) {
    if (life->first.count <= MAX_FRONT) {
        uint32_t i = 0;
        while (i < life->first.count && life->first.nodes[i] != node &&
               !weir__precedes(dag, life->first.nodes[i], node))
            i++;
        if (i == life->first.count) add_to_front(&life->first, node);
    }
    if (life->last.count > MAX_FRONT) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < life->last.count; i++)
        if (life->last.nodes[i] != node && !weir__precedes(dag, life->last.nodes[i], node))
            life->last.nodes[kept++] = life->last.nodes[i];
    life->last.count = kept;
    add_to_front(&life->last, node);
}

/* Lists the temps in the order of their first use. `place` has each one's index in that list, plus one. */
static size_t find_lifetimes(const weir__dag *dag, lifetime *lives, size_t *place) {
    size_t count = 0;
    for (uint32_t node = 0; node < dag->count; node++) {
        /* A control-flow step stands for its whole body, which may run many times. */
        const weir__step *step = dag->nodes[node].within ? NULL : dag->nodes[node].step;
        for (uint32_t i = 0; step && i < step->access_count; i++) {
            const weir__resource *resource = step->accesses[i].resource;
            if (resource->kind != WEIR__TEMP) continue;
            if (!place[resource->index]) lives[(place[resource->index] = ++count) - 1].resource = resource;
            note_use(dag, &lives[place[resource->index] - 1], node);
        }
    }
    return count;
}

static bool ends_before(const weir__dag *dag, const lifetime *a, const lifetime *b) {
    if (a->last.count > MAX_FRONT || b->first.count > MAX_FRONT) return false;
    for (uint32_t i = 0; i < a->last.count; i++)
        for (uint32_t j = 0; j < b->first.count; j++)
            if (!weir__precedes(dag, a->last.nodes[i], b->first.nodes[j])) return false;
    return true;
}

/* The smallest free cell that is large enough, or else the largest free one; or `count` for a new one. */
static size_t choose_cell(const weir__dag *dag, const cell *cells, size_t count, const lifetime *life) {
    size_t best = count, bytes = life->resource->bytes;
    for (size_t i = count - WEIR__MIN(count, CELLS_TRIED); i < count; i++) {
        bool better = best == count || (cells[best].bytes < bytes
                                            ? cells[i].bytes > cells[best].bytes
                                            : cells[i].bytes >= bytes && cells[i].bytes < cells[best].bytes);
        if (better && ends_before(dag, cells[i].tenant, life)) best = i;
    }
    return best;
}

static void assign(weir__dag *dag, lifetime *lives, size_t count, cell *cells, bool share) {
    size_t cell_count = 0;
    for (lifetime *life = lives; life < lives + count; life++) {
        life->cell = share ? choose_cell(dag, cells, cell_count, life) : cell_count;
        cell_count += life->cell == cell_count;
        cells[life->cell].tenant = life;
        cells[life->cell].bytes = WEIR__MAX(cells[life->cell].bytes, life->resource->bytes);
    }
    for (size_t i = 0; i < cell_count; i++) {
        cells[i].offset = dag->arena_bytes;
        dag->arena_bytes += weir__round_up(cells[i].bytes, WEIR__POOL_ALIGNMENT);
    }
    for (size_t i = 0; i < count; i++)
        dag->arena_offsets[lives[i].resource->index] = cells[lives[i].cell].offset;
}

bool weir__pass_lay_out_temps(weir__dag *dag, bool share) {
    size_t resources = dag->plan->resource_count;
    lifetime *lives = weir__calloc(resources, sizeof *lives);
    cell *cells = weir__calloc(resources, sizeof *cells);
    size_t *place = weir__calloc(resources, sizeof *place);
    dag->arena_offsets = weir__calloc(resources, sizeof *dag->arena_offsets);
    bool ready = lives && cells && place && dag->arena_offsets;
    if (ready) assign(dag, lives, find_lifetimes(dag, lives, place), cells, share);
    free(lives);
    free(cells);
    free(place);
    return ready;
}
