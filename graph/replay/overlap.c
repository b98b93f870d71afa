#include "graph/replay/overlap.h"

#include "graph/compile/reachability.h"

enum { MAX_PAIRS_CHECKED = 1 << 14, FEW_SLOTS = 8 };

typedef struct {
    const weir__operand *operand;
    const weir__access *location;
} bound_operand;

static uint64_t start_of(bound_operand bound) {
    return bound.location->resource->tracker_base + bound.location->range.begin;
}

static bool touches_any(const weir__touched *touched, weir__region region) {
    return weir__byte_set_overlaps(&touched->reads, region) ||
           weir__byte_set_overlaps(&touched->writes, region) ||
           weir__byte_set_overlaps(&touched->scratch, region);
}

static bool writes_over(bound_operand writer, bound_operand other) {
    for (size_t a = 0; a < writer.operand->access_count; a++) {
        const weir__access *access = &writer.operand->accesses[a];
        if (!(access->mode & WEIR__WRITE)) continue;
        weir__region written = weir__access_region(access), parts[WEIR__MAX_CLIPPED];
        written.begin += start_of(writer);
        size_t count = weir__region_clip(written, (weir__range){start_of(other), UINT64_MAX}, parts);
        for (size_t i = 0; i < count; i++) {
            parts[i].begin -= start_of(other);
            if (touches_any(&other.operand->touched, parts[i])) return true;
        }
    }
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

static bool edges_cover(const weir__dag *dag, const weir__operand *a, const weir__operand *b) {
    if (a->user_count * b->user_count > MAX_PAIRS_CHECKED) return false;
    for (const struct weir__operand_use *x = a->users; x < a->users + a->user_count; x++) {
        for (const struct weir__operand_use *y = b->users; y < b->users + b->user_count; y++) {
            if (!x->writes && !y->writes) continue;
            if (!keep_order(dag, WEIR__MIN(x->node, y->node), WEIR__MAX(x->node, y->node))) return false;
        }
    }
    return true;
}

/* Host memory is copied in before the graph and out after it. That is right if the program reads it only
 * before it writes it. */
static bool staging_covers(bound_operand reader, bound_operand writer) {
    if (reader.operand->resource->written || reader.location->resource->kind != WEIR__HOST) return false;
    const struct weir__operand_use *first_write = writer.operand->users;
    while (!first_write->writes) first_write++;
    return reader.operand->users[reader.operand->user_count - 1].node < first_write->node;
}

static bool is_safe(const weir_graph *graph, bound_operand writer, bound_operand other) {
    weir__range a = {start_of(writer), start_of(writer) + writer.operand->resource->bytes};
    weir__range b = {start_of(other), start_of(other) + other.operand->resource->bytes};
    if (!weir__ranges_overlap(a, b) || !writes_over(writer, other)) return true;
    if (writer.location->resource->kind == WEIR__HOST || other.location->resource->kind == WEIR__HOST)
        return staging_covers(other, writer);
    return edges_cover(&graph->dag, writer.operand, other.operand);
}

static weir_status refuse(const weir__operand *a, const weir__operand *b, weir_error *error) {
    if (a->resource->name && b->resource->name)
        return WEIR__INVALID(
            error,
            "slots '%s' and '%s' are bound to overlapping memory, and '%s' is written, in an order "
            "that the graph does not keep",
            a->resource->name, b->resource->name, a->resource->name);
    const weir__operand *slot = a->resource->name ? a : b, *held = a->resource->name ? b : a;
    return WEIR__INVALID(
        error,
        "slot '%s' is bound to a buffer that the graph holds too, for %s, and it is written in an "
        "order that the graph does not keep",
        slot->resource->name, weir__step_name(held->resource->first_step));
}

static weir_status check_pair(const weir_graph *graph, bound_operand a, bound_operand b, weir_error *error) {
    if (a.operand->resource->written && !is_safe(graph, a, b)) return refuse(a.operand, b.operand, error);
    if (b.operand->resource->written && !is_safe(graph, b, a)) return refuse(b.operand, a.operand, error);
    return WEIR_OK;
}

typedef struct {
    bound_operand bound;
    size_t next_writer; /* the index of the next operand that is written */
} sorted_operand;

static int compare_starts(const void *a, const void *b) {
    uint64_t x = start_of(((const sorted_operand *)a)->bound),
             y = start_of(((const sorted_operand *)b)->bound);
    return (x > y) - (x < y);
}

/* Visits only the pairs that share memory and have a writer. */
static weir_status check_by_address(const weir_graph *graph, const weir__access *locations,
                                    weir_error *error) {
    sorted_operand *sorted = weir__calloc(graph->footprint.operand_count, sizeof *sorted);
    if (!sorted) return weir__no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < graph->footprint.operand_count; i++)
        if (!weir__is_scalar(&graph->footprint.operands[i]))
            sorted[count++].bound = (bound_operand){&graph->footprint.operands[i], &locations[i]};
    qsort(sorted, count, sizeof *sorted, compare_starts);
    weir_status status = WEIR_OK;
    for (size_t i = count, next_writer = count; !status && i--;) {
        bound_operand own = sorted[i].bound;
        bool writes = own.operand->resource->written;
        uint64_t end = start_of(own) + own.operand->resource->bytes;
        sorted[i].next_writer = next_writer;
        if (writes) next_writer = i;
        /* A writer is checked against every later operand that it reaches, and a reader only against writers.
         */
        for (size_t j = i; !status;) {
            j = writes ? j + 1 : sorted[j].next_writer;
            if (j == count || start_of(sorted[j].bound) >= end) break;
            status = check_pair(graph, own, sorted[j].bound, error);
        }
    }
    free(sorted);
    return status;
}

weir_status weir__check_overlaps(const weir_graph *graph, const weir__access *locations, weir_error *error) {
    if (graph->footprint.slot_count > FEW_SLOTS) return check_by_address(graph, locations, error);
    weir_status status = WEIR_OK;
    for (size_t i = 0; i < graph->footprint.slot_count; i++)
        for (size_t j = i + 1; !status && j < graph->footprint.operand_count; j++)
            if (!weir__is_scalar(&graph->footprint.operands[i]) &&
                !weir__is_scalar(&graph->footprint.operands[j]))
                status = check_pair(graph, (bound_operand){&graph->footprint.operands[i], &locations[i]},
                                    (bound_operand){&graph->footprint.operands[j], &locations[j]}, error);
    return status;
}
