/* Gives each temp a position in one arena. Two share a cell only if every use of one is already before every
 * use of the other, so sharing adds no edge, and parallel branches stay parallel. */
#include "graph/compile/passes/passes.h"
#include "graph/compile/reachability.h"

enum { MAX_FRONTIER = 16, CELLS_TRIED = 64 };

/* The first, or the last, nodes that use a temp. */
typedef struct {
    uint32_t count; /* past MAX_FRONTIER, it is no longer known */
    uint32_t nodes[MAX_FRONTIER];
} frontier;

typedef struct {
    const weir__resource *resource;
    frontier first, last;
    size_t cell;
} lifetime;

/* A range of the arena, which temps use one after another. */
typedef struct {
    size_t bytes, offset;
    const lifetime *last_temp;
} cell;

static void add_to_frontier(frontier *uses, uint32_t node) {
    if (uses->count < MAX_FRONTIER) uses->nodes[uses->count] = node;
    uses->count++;
}

static void note_use(const weir__dag *dag, lifetime *temp, uint32_t node) {
    if (temp->first.count <= MAX_FRONTIER) {
        uint32_t i = 0;
        while (i < temp->first.count && temp->first.nodes[i] != node &&
               !weir__precedes(dag, temp->first.nodes[i], node))
            i++;
        if (i == temp->first.count) add_to_frontier(&temp->first, node);
    }
    if (temp->last.count > MAX_FRONTIER) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < temp->last.count; i++)
        if (temp->last.nodes[i] != node && !weir__precedes(dag, temp->last.nodes[i], node))
            temp->last.nodes[kept++] = temp->last.nodes[i];
    temp->last.count = kept;
    add_to_frontier(&temp->last, node);
}

/* Lists the temps in the order of their first use. `position` has each one's index in that list, plus one. */
static size_t find_lifetimes(const weir__dag *dag, lifetime *lifetimes, size_t *position) {
    size_t count = 0;
    for (uint32_t node = 0; node < dag->count; node++) {
        /* A control-flow step stands for its whole body, which may run many times. */
        if (dag->nodes[node].within || !weir__makes_accesses(&dag->nodes[node])) continue;
        const weir__step *step = dag->nodes[node].step;
        for (uint32_t i = 0; i < step->access_count; i++) {
            const weir__resource *resource = step->accesses[i].resource;
            if (resource->kind != WEIR__TEMP) continue;
            if (!position[resource->index]) {
                lifetimes[count++].resource = resource;
                position[resource->index] = count;
            }
            note_use(dag, &lifetimes[position[resource->index] - 1], node);
        }
    }
    return count;
}

static bool ends_before(const weir__dag *dag, const lifetime *a, const lifetime *b) {
    if (a->last.count > MAX_FRONTIER || b->first.count > MAX_FRONTIER) return false;
    for (uint32_t i = 0; i < a->last.count; i++)
        for (uint32_t j = 0; j < b->first.count; j++)
            if (!weir__precedes(dag, a->last.nodes[i], b->first.nodes[j])) return false;
    return true;
}

static bool fits_better(const cell *candidate, const cell *best, size_t bytes) {
    if (best->bytes < bytes) return candidate->bytes > best->bytes;
    return candidate->bytes >= bytes && candidate->bytes < best->bytes;
}

/* The smallest free cell that is large enough, or else the largest free one; or `count` for a new one. */
static size_t choose_cell(const weir__dag *dag, const cell *cells, size_t count, const lifetime *temp) {
    size_t best = count, bytes = temp->resource->bytes;
    for (size_t i = count - WEIR__MIN(count, CELLS_TRIED); i < count; i++) {
        bool better = best == count || fits_better(&cells[i], &cells[best], bytes);
        if (better && ends_before(dag, cells[i].last_temp, temp)) best = i;
    }
    return best;
}

static void assign(weir__dag *dag, lifetime *lifetimes, size_t count, cell *cells, bool share) {
    size_t cell_count = 0;
    for (lifetime *temp = lifetimes; temp < lifetimes + count; temp++) {
        temp->cell = share ? choose_cell(dag, cells, cell_count, temp) : cell_count;
        if (temp->cell == cell_count) cell_count++;
        cells[temp->cell].last_temp = temp;
        cells[temp->cell].bytes = WEIR__MAX(cells[temp->cell].bytes, temp->resource->bytes);
    }
    for (size_t i = 0; i < cell_count; i++) {
        cells[i].offset = dag->arena_bytes;
        dag->arena_bytes += weir__round_up(cells[i].bytes, WEIR__POOL_ALIGNMENT);
    }
    for (size_t i = 0; i < count; i++)
        dag->arena_offsets[lifetimes[i].resource->index] = cells[lifetimes[i].cell].offset;
}

bool weir__pass_lay_out_temps(weir__dag *dag, bool share) {
    if (!weir__dag_find_reachability(dag)) return false;
    size_t resources = dag->plan->resource_count;
    lifetime *lifetimes = weir__calloc(resources, sizeof *lifetimes);
    cell *cells = weir__calloc(resources, sizeof *cells);
    size_t *position = weir__calloc(resources, sizeof *position);
    dag->arena_offsets = weir__calloc(resources, sizeof *dag->arena_offsets);
    bool ready = lifetimes && cells && position && dag->arena_offsets;
    if (ready) assign(dag, lifetimes, find_lifetimes(dag, lifetimes, position), cells, share);
    free(lifetimes);
    free(cells);
    free(position);
    return ready;
}
