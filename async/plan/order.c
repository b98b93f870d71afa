#include "async/plan/order.h"

typedef struct {
    weir__tracking tracking;
    weir__plan *plan;
    weir__step_list *steps;
    weir__step *previous; /* the step before the tracked one */
    const weir__history *history;
    const weir__access *access;
} ordering;

static bool add_edge(weir__tracking *tracking, weir__step *from, weir__step *to, bool from_wrote) {
    const ordering *order = (const ordering *)tracking;
    weir__buffer_kind memory = order->access->resource->kind;
    bool is_join = to != tracking->step;
    unsigned flags = 0;
    if (memory == WEIR__HOST) {
        flags = WEIR__EDGE_HOST;
        if (from_wrote && order->access->mode & WEIR__READ) flags |= WEIR__EDGE_HOST_DATA;
    }
    if (from->plan != to->plan && !order->history->on_edge(&from, to, &flags)) return false;
    if (!from) return true;
    /* A stream can order the device's work, but not the host's. Pinned memory is open to both. */
    if (is_join)
        to->writes_host_late |= from->writes_host_late;
    else if (memory == WEIR__HOST || (memory == WEIR__PINNED && from->writes_host_late))
        to->after_retirement = true;
    return weir__add_edge(from, to, flags);
}

static weir__step *add_join(weir__tracking *tracking) {
    ordering *order = (ordering *)tracking;
    weir__step *join = weir__step_new(order->plan, &weir__join_step, 0);
    if (!join) return NULL;
    join->unskippable = true;
    weir__step_list_insert(order->steps, order->previous, join);
    order->previous = join;
    return join;
}

__attribute__((always_inline)) static inline bool track_access(ordering *order, weir__tracker *own,
                                                               const weir__access *access, bool writes) {
    const weir__resource *resource = access->resource;
    bool is_write = access->mode & WEIR__WRITE;
    if (resource->sealed || is_write != writes) return true;
    order->access = access;
    weir__tracker *tracker = order->history && resource->kind != WEIR__TEMP ? order->history->tracker : own;
    return weir__track(tracker, weir__tracked_range(access), writes, &order->tracking);
}

__attribute__((always_inline)) static inline bool track_accesses(ordering *order, weir__tracker *own,
                                                                 bool writes) {
    const weir__step *step = order->tracking.step;
    for (uint32_t i = 0; i < step->access_count; i++)
        if (!track_access(order, own, &step->accesses[i], writes)) return false;
    return true;
}

/* Orders a preparation as if it made the later step's accesses. An edge for host memory carries data, so it
 * must reach that step itself. */
static bool track_later_step(ordering *order, weir__tracker *own, const weir__step *later) {
    for (int writes = 0; later && writes <= 1; writes++)
        for (const weir__access *access = later->accesses; access < later->accesses + later->access_count;
             access++)
            if (access->resource->kind != WEIR__HOST && !track_access(order, own, access, writes))
                return false;
    return true;
}

bool weir__order(weir__plan *plan, weir__step_list *steps, const weir__history *history) {
    ordering order = {
        .tracking = {.edge = add_edge, .join = add_join}, .plan = plan, .steps = steps, .history = history};
    weir__tracker own = {.arena.cache = plan->arena.cache};
    bool ordered = true;
    for (weir__step *step = steps->first; step && ordered; step = step->next) {
        weir__expect_later_step(step);
        order.tracking.step = step;
        if (step->kind->is_preparation) ordered = track_later_step(&order, &own, step->state);
        ordered = ordered && track_accesses(&order, &own, false) && track_accesses(&order, &own, true);
        order.previous = step;
    }
    weir__tracker_clear(&own);
    return ordered;
}
