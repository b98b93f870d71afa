/* What a replay reads and writes, as the rest of the program sees it. */
#include "graph/replay/graph.h"

static bool add_unwritten(weir__part *part, weir__range range) {
    const weir__range_set *written = &part->writes;
    for (size_t i = weir__range_set_find(written, range.begin);
         i < written->count && written->ranges[i].begin < range.end; i++) {
        if (!weir__range_set_add(&part->reads, (weir__range){range.begin, written->ranges[i].begin}))
            return false;
        range.begin = written->ranges[i].end;
    }
    return weir__range_set_add(&part->reads, range);
}

static bool add_rows(weir__part *part, const weir__access *access, unsigned mode) {
    if (access->mode & WEIR__SCRATCH) return weir__add_rows(&part->scratch, access);
    if (mode == WEIR__WRITE) return weir__add_rows(&part->writes, access);
    if (!weir__range_set_overlaps(&part->writes, access->range)) return weir__add_rows(&part->reads, access);
    for (size_t row = 0; row < weir__row_count(access); row++)
        if (!add_unwritten(part, weir__row(access, row))) return false;
    return true;
}

/* Turns a set into accesses, with one for each run of evenly spaced ranges, as a 2D copy leaves them. */
static bool add_accesses(weir_graph *graph, weir__part *part, const weir__range_set *set, unsigned mode) {
    for (size_t first = 0, last; first < set->count; first = last + 1) {
        const weir__range *ranges = set->ranges;
        weir__rows shape = {ranges[first].end - ranges[first].begin, 0};
        if (first + 1 < set->count) shape.pitch = ranges[first + 1].begin - ranges[first].begin;
        for (last = first; last + 1 < set->count &&
                           ranges[last + 1].begin == ranges[last].begin + shape.pitch &&
                           ranges[last + 1].end == ranges[last].end + shape.pitch;)
            last++;
        if (last - first < WEIR__EXACT_UP_TO) last = first; /* a few are better ordered one by one */
        weir__rows *rows = last > first ? WEIR__TAKE(&graph->plan.arena, weir__rows, 1) : NULL;
        if ((last > first && !rows) ||
            !WEIR__RESERVE(part->accesses, part->access_capacity, part->access_count + 1))
            return false;
        if (rows) *rows = shape;
        part->accesses[part->access_count++] =
            (weir__access){.range = {ranges[first].begin, ranges[last].end}, .rows = rows, .mode = mode};
        graph->access_count++;
        if (mode == WEIR__READ) part->bytes_read += shape.bytes * (last - first + 1);
        if (mode == WEIR__WRITE) part->bytes_written += shape.bytes * (last - first + 1);
    }
    return true;
}

static bool list_accesses(weir_graph *graph, weir__part *part) {
    /* A temp gets its memory from being accessed, and the graph needs an address even if it touches none. */
    weir__range_set nothing = {&(weir__range){0}, 1, 1};
    return add_accesses(graph, part, &part->reads, WEIR__READ) &&
           add_accesses(graph, part, &part->writes, WEIR__WRITE) &&
           add_accesses(graph, part, &part->scratch, WEIR__WRITE | WEIR__SCRATCH) &&
           (part->access_count || weir__is_scalar(part) || add_accesses(graph, part, &nothing, WEIR__READ));
}

static bool add_user(weir__part *part, const weir__node *nodes, uint32_t node, bool writes) {
    part->in_memory_node |=
        !nodes[node].function && !nodes[node].does_nothing && nodes[node].role != WEIR__CONDITIONAL;
    if (!part->user_count || part->users[part->user_count - 1].node != node) {
        if (!WEIR__RESERVE(part->users, part->user_capacity, part->user_count + 1)) return false;
        part->users[part->user_count++] = (struct weir__use_by_node){.node = node};
    }
    part->users[part->user_count - 1].writes |= writes;
    return true;
}

static bool add_node(weir_graph *graph, uint32_t node, weir__part *const *part_of) {
    const weir__step *step = graph->dag.nodes[node].step;
    bool outermost = !graph->dag.nodes[node].within; /* a control-flow step has its body's accesses */
    for (unsigned mode = WEIR__READ; mode <= WEIR__WRITE; mode++) {
        for (const weir__access *access = step->accesses; access < step->accesses + step->access_count;
             access++) {
            weir__part *part = part_of[access->resource->index];
            if (!part || !(access->mode & mode)) continue;
            /* A launch of no threads that "reads" touches nothing, and must not count as scratch, which is
             * written. */
            bool touches = access->mode & WEIR__WRITE || !(access->mode & WEIR__SCRATCH);
            if ((touches && outermost && !add_rows(part, access, mode)) ||
                !add_user(part, graph->dag.nodes, node, mode == WEIR__WRITE))
                return false;
        }
    }
    if (!step->kind->check || !step->state) return true;
    if (!WEIR__RESERVE(graph->scalar_nodes, graph->scalar_node_capacity, graph->scalar_node_count + 1))
        return false;
    graph->scalar_nodes[graph->scalar_node_count++] = node;
    return true;
}

static void list_parts(weir_graph *graph, weir__part **part_of, bool slots) {
    for (const weir__resource *resource = graph->plan.resources; resource; resource = resource->next) {
        if (slots ? resource->kind != WEIR__SLOT : !weir__has_memory(resource->kind) || resource->sealed)
            continue;
        part_of[resource->index] = &graph->parts[graph->part_count++];
        part_of[resource->index]->resource = resource;
    }
}

bool weir__find_parts(weir_graph *graph) {
    size_t resources = graph->plan.resource_count;
    weir__part **part_of = (weir__part **)weir__calloc(resources, sizeof *part_of);
    graph->parts = weir__calloc(resources, sizeof *graph->parts);
    graph->scalars = weir__calloc(resources, sizeof *graph->scalars);
    bool found = part_of && graph->parts && graph->scalars;
    if (found) {
        list_parts(graph, part_of, true);
        graph->slot_count = graph->part_count;
        list_parts(graph, part_of, false);
    }
    for (uint32_t node = 0; found && node < graph->dag.count; node++)
        found = !graph->dag.nodes[node].step || add_node(graph, node, part_of);
    for (size_t i = 0; found && i < graph->part_count; i++) found = list_accesses(graph, &graph->parts[i]);
    free((void *)part_of);
    return found;
}

void weir__free_parts(weir_graph *graph) {
    for (size_t i = 0; i < graph->part_count; i++) {
        weir__range_set_free(&graph->parts[i].reads);
        weir__range_set_free(&graph->parts[i].writes);
        weir__range_set_free(&graph->parts[i].scratch);
        free(graph->parts[i].accesses);
        free(graph->parts[i].users);
    }
    free(graph->parts);
    free(graph->scalars);
    free(graph->scalar_nodes);
}
