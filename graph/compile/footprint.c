#include "graph/compile/footprint.h"

enum { MAX_SEPARATE_ROWS = 16 };

/* Adds to the reads whatever of the range the graph has not written yet. */
static bool add_unwritten(weir__operand *operand, weir__range range) {
    const weir__range_set *written = &operand->writes;
    for (size_t i = weir__range_set_find(written, range.begin);
         i < written->count && written->ranges[i].begin < range.end; i++) {
        if (!weir__range_set_add(&operand->reads, (weir__range){range.begin, written->ranges[i].begin}))
            return false;
        range.begin = written->ranges[i].end;
    }
    return weir__range_set_add(&operand->reads, range);
}

static bool add_rows(weir__operand *operand, const weir__access *access, unsigned mode) {
    if (access->mode & WEIR__SCRATCH) return weir__add_rows(&operand->scratch, access);
    if (mode == WEIR__WRITE) return weir__add_rows(&operand->writes, access);
    if (!weir__range_set_overlaps(&operand->writes, access->range))
        return weir__add_rows(&operand->reads, access);
    for (size_t row = 0; row < weir__row_count(access); row++)
        if (!add_unwritten(operand, weir__row(access, row))) return false;
    return true;
}

/* How many ranges from `first` on are evenly spaced and of one length, as the rows of a 2D copy are. */
static size_t count_rows(const weir__range_set *set, size_t first) {
    const weir__range *ranges = set->ranges;
    if (first + 1 == set->count) return 1;
    uint64_t pitch = ranges[first + 1].begin - ranges[first].begin;
    size_t last = first;
    while (last + 1 < set->count && ranges[last + 1].begin == ranges[last].begin + pitch &&
           ranges[last + 1].end == ranges[last].end + pitch)
        last++;
    return last - first + 1;
}

static bool add_access(weir__operand *operand, weir__arena *arena, const weir__range *ranges,
                       size_t row_count, unsigned mode) {
    size_t row_bytes = ranges[0].end - ranges[0].begin;
    weir__access access = {.range = {ranges[0].begin, ranges[row_count - 1].end}, .mode = mode};
    if (row_count > 1) {
        weir__rows *rows = WEIR__TAKE(arena, weir__rows, 1);
        if (!rows) return false;
        *rows = (weir__rows){row_bytes, ranges[1].begin - ranges[0].begin};
        access.rows = rows;
    }
    if (!WEIR__RESERVE(operand->accesses, operand->access_capacity, operand->access_count + 1)) return false;
    operand->accesses[operand->access_count++] = access;
    if (mode == WEIR__READ) operand->bytes_read += row_bytes * row_count;
    if (mode == WEIR__WRITE) operand->bytes_written += row_bytes * row_count;
    return true;
}

/* Many rows become one access, which is ordered by its whole span. A few are better ordered one by one. */
static bool add_accesses(weir__operand *operand, weir__arena *arena, const weir__range_set *set,
                         unsigned mode) {
    for (size_t first = 0; first < set->count;) {
        size_t row_count = count_rows(set, first);
        if (row_count <= MAX_SEPARATE_ROWS) row_count = 1;
        if (!add_access(operand, arena, &set->ranges[first], row_count, mode)) return false;
        first += row_count;
    }
    return true;
}

static bool list_accesses(weir__operand *operand, weir__arena *arena) {
    if (!add_accesses(operand, arena, &operand->reads, WEIR__READ) ||
        !add_accesses(operand, arena, &operand->writes, WEIR__WRITE) ||
        !add_accesses(operand, arena, &operand->scratch, WEIR__WRITE | WEIR__SCRATCH))
        return false;
    if (operand->access_count || weir__is_scalar(operand)) return true;
    /* A temp gets its memory from being accessed, and the graph needs an address even if it touches no byte.
     */
    return add_access(operand, arena, &(weir__range){0}, 1, WEIR__READ);
}

static bool add_user(weir__operand *operand, const weir__node *nodes, uint32_t node, bool writes) {
    if (!nodes[node].function && !nodes[node].does_nothing && nodes[node].role != WEIR__CONDITIONAL)
        operand->in_memory_node = true;
    if (!operand->user_count || operand->users[operand->user_count - 1].node != node) {
        if (!WEIR__RESERVE(operand->users, operand->user_capacity, operand->user_count + 1)) return false;
        operand->users[operand->user_count++] = (struct weir__operand_use){.node = node};
    }
    if (writes) operand->users[operand->user_count - 1].writes = true;
    return true;
}

static bool add_node(weir__footprint *footprint, const weir__dag *dag, uint32_t node,
                     weir__operand *const *operand_of) {
    const weir__step *step = dag->nodes[node].step;
    bool outermost = !dag->nodes[node].within; /* a control-flow step has its body's accesses */
    for (unsigned mode = WEIR__READ; mode <= WEIR__WRITE; mode++) {
        for (const weir__access *access = step->accesses; access < step->accesses + step->access_count;
             access++) {
            weir__operand *operand = operand_of[access->resource->index];
            if (!operand || !(access->mode & mode)) continue;
            /* A read that is marked as scratch, as by a launch of no threads, touches nothing. */
            bool touches = access->mode & WEIR__WRITE || !(access->mode & WEIR__SCRATCH);
            if (touches && outermost && !add_rows(operand, access, mode)) return false;
            if (!add_user(operand, dag->nodes, node, mode == WEIR__WRITE)) return false;
        }
    }
    if (!step->kind->check) return true;
    if (!WEIR__RESERVE(footprint->scalar_nodes, footprint->scalar_node_capacity,
                       footprint->scalar_node_count + 1))
        return false;
    footprint->scalar_nodes[footprint->scalar_node_count++] = node;
    return true;
}

static void add_operand(weir__footprint *footprint, const weir__resource *resource,
                        weir__operand **operand_of) {
    weir__operand *operand = &footprint->operands[footprint->operand_count++];
    operand->resource = resource;
    operand_of[resource->index] = operand;
}

static bool fill(weir__footprint *footprint, const weir__dag *dag, weir__operand **operand_of) {
    for (const weir__resource *resource = dag->plan->resources; resource; resource = resource->next)
        if (resource->kind == WEIR__SLOT) add_operand(footprint, resource, operand_of);
    footprint->slot_count = footprint->operand_count;
    for (const weir__resource *resource = dag->plan->resources; resource; resource = resource->next)
        if (weir__has_memory(resource->kind) && !resource->sealed)
            add_operand(footprint, resource, operand_of);

    for (uint32_t node = 0; node < dag->count; node++)
        if (dag->nodes[node].step && !add_node(footprint, dag, node, operand_of)) return false;
    for (size_t i = 0; i < footprint->operand_count; i++) {
        if (!list_accesses(&footprint->operands[i], &dag->plan->arena)) return false;
        footprint->access_count += footprint->operands[i].access_count;
    }
    return true;
}

bool weir__footprint_find(weir__footprint *footprint, const weir__dag *dag) {
    size_t resources = dag->plan->resource_count;
    weir__operand **operand_of = (weir__operand **)weir__calloc(resources, sizeof *operand_of);
    footprint->operands = weir__calloc(resources, sizeof *footprint->operands);
    bool found = operand_of && footprint->operands && fill(footprint, dag, operand_of);
    free((void *)operand_of);
    return found;
}

void weir__footprint_free(weir__footprint *footprint) {
    for (size_t i = 0; i < footprint->operand_count; i++) {
        weir__range_set_free(&footprint->operands[i].reads);
        weir__range_set_free(&footprint->operands[i].writes);
        weir__range_set_free(&footprint->operands[i].scratch);
        free(footprint->operands[i].accesses);
        free(footprint->operands[i].users);
    }
    free(footprint->operands);

    free(footprint->scalar_nodes);
}
