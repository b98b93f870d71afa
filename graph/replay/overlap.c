/* The graph was ordered as if each slot were memory of its own. Bindings that overlap are allowed only where
 * the result is still the eager one, as with an output bound in place of an input. */
#include "graph/replay/graph.h"

enum { MAX_PAIRS_CHECKED = 1 << 14, FEW_SLOTS = 8 };

typedef struct {
    const weir__part *part;
    const weir__access *place;
} bound_part;

static uint64_t start_of(bound_part bound) {
    return bound.place->resource->base + bound.place->range.begin;
}

static bool sets_overlap(const weir__range_set *a, uint64_t a_start, const weir__range_set *b,
                         uint64_t b_start) {
    for (size_t i = 0; i < a->count; i++) {
        uint64_t begin = a_start + a->ranges[i].begin, end = a_start + a->ranges[i].end;
        if (end > b_start &&
            weir__range_set_overlaps(b, (weir__range){WEIR__MAX(begin, b_start) - b_start, end - b_start}))
            return true;
    }
    return false;
}

static bool writes_over(bound_part writer, bound_part other) {
    const weir__range_set *written[] = {&writer.part->writes, &writer.part->scratch};
    const weir__range_set *touched[] = {&other.part->reads, &other.part->writes, &other.part->scratch};
    for (size_t i = 0; i < WEIR__LENGTH(written); i++)
        for (size_t j = 0; j < WEIR__LENGTH(touched); j++)
            if (sets_overlap(written[i], start_of(writer), touched[j], start_of(other))) return true;
    return false;
}

/* Control flow has the uses of its body too, so only nodes that lie side by side need an edge. Its own tests
 * never run at the same time as its body. */
static bool keep_order(const weir__dag *dag, uint32_t first, uint32_t second) {
    const weir__node *a = &dag->nodes[first], *b = &dag->nodes[second];
    if (a->within != b->within || b->step == b->within) return true;
    if (a->step == b->step) return weir__step_function(a->step) || weir__step_control(a->step);
    return weir__precedes(dag, first, second);
}

static bool edges_cover(const weir__dag *dag, const weir__part *a, const weir__part *b) {
    if (a->user_count * b->user_count > MAX_PAIRS_CHECKED) return false;
    for (const struct weir__use_by_node *x = a->users; x < a->users + a->user_count; x++) {
        for (const struct weir__use_by_node *y = b->users; y < b->users + b->user_count; y++) {
            if (!x->writes && !y->writes) continue;
            if (!keep_order(dag, WEIR__MIN(x->node, y->node), WEIR__MAX(x->node, y->node))) return false;
        }
    }
    return true;
}

/* Host memory is copied in before the graph and out after it. That is right if the program reads it only
 * before it writes it. */
static bool staging_covers(bound_part reader, bound_part writer) {
    if (reader.part->resource->written || reader.place->resource->kind != WEIR__HOST) return false;
    const struct weir__use_by_node *first_write = writer.part->users;
    while (!first_write->writes) first_write++;
    return reader.part->users[reader.part->user_count - 1].node < first_write->node;
}

static bool is_safe(const weir_graph *graph, bound_part writer, bound_part other) {
    weir__range a = {start_of(writer), start_of(writer) + writer.part->resource->bytes};
    weir__range b = {start_of(other), start_of(other) + other.part->resource->bytes};
    if (!weir__ranges_overlap(a, b) || !writes_over(writer, other)) return true;
    if (writer.place->resource->kind == WEIR__HOST || other.place->resource->kind == WEIR__HOST)
        return staging_covers(other, writer);
    return edges_cover(&graph->dag, writer.part, other.part);
}

static weir_status refuse(const weir__part *a, const weir__part *b, weir_error *error) {
    if (a->resource->name && b->resource->name)
        return WEIR__INVALID(
            error,
            "slots '%s' and '%s' are bound to overlapping memory, and '%s' is written, in an order "
            "that the graph does not keep",
            a->resource->name, b->resource->name, a->resource->name);
    const weir__part *slot = a->resource->name ? a : b, *held = a->resource->name ? b : a;
    return WEIR__INVALID(
        error,
        "slot '%s' is bound to a buffer that the graph holds too, for %s, and it is written in an "
        "order that the graph does not keep",
        slot->resource->name, weir__step_name(held->resource->first_user));
}

static weir_status check_pair(const weir_graph *graph, bound_part a, bound_part b, weir_error *error) {
    if (a.part->resource->written && !is_safe(graph, a, b)) return refuse(a.part, b.part, error);
    if (b.part->resource->written && !is_safe(graph, b, a)) return refuse(b.part, a.part, error);
    return WEIR_OK;
}

typedef struct {
    bound_part bound;
    size_t next_writer; /* the index of the next part that is written */
} sorted_part;

static int compare_starts(const void *a, const void *b) {
    uint64_t x = start_of(((const sorted_part *)a)->bound), y = start_of(((const sorted_part *)b)->bound);
    return (x > y) - (x < y);
}

/* Visits only the pairs that share memory and have a writer. */
static weir_status check_by_address(const weir_graph *graph, const weir__access *places, weir_error *error) {
    sorted_part *sorted = weir__calloc(graph->part_count, sizeof *sorted);
    if (!sorted) return weir__no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < graph->part_count; i++)
        if (!weir__is_scalar(&graph->parts[i]))
            sorted[count++].bound = (bound_part){&graph->parts[i], &places[i]};
    qsort(sorted, count, sizeof *sorted, compare_starts);
    weir_status status = WEIR_OK;
    for (size_t i = count, next_writer = count; !status && i--;) {
        bound_part own = sorted[i].bound;
        bool writes = own.part->resource->written;
        uint64_t end = start_of(own) + own.part->resource->bytes;
        sorted[i].next_writer = next_writer;
        if (writes) next_writer = i;
        for (size_t j = i; !status;) {
            j = writes ? j + 1 : sorted[j].next_writer;
            if (j == count || start_of(sorted[j].bound) >= end) break;
            status = check_pair(graph, own, sorted[j].bound, error);
        }
    }
    free(sorted);
    return status;
}

weir_status weir__check_overlaps(const weir_graph *graph, const weir__access *places, weir_error *error) {
    if (graph->slot_count > FEW_SLOTS) return check_by_address(graph, places, error);
    weir_status status = WEIR_OK;
    for (size_t i = 0; i < graph->slot_count; i++)
        for (size_t j = i + 1; !status && j < graph->part_count; j++)
            if (!weir__is_scalar(&graph->parts[i]) && !weir__is_scalar(&graph->parts[j]))
                status = check_pair(graph, (bound_part){&graph->parts[i], &places[i]},
                                    (bound_part){&graph->parts[j], &places[j]}, error);
    return status;
}
