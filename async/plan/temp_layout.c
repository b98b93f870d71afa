#include "async/plan/temp_layout.h"

#include "core/base/lookahead.h"

typedef struct {
    uint8_t context_index;
    uint64_t position;
    uint64_t continuation_end; /* of the latest and_then, or 0 */
    bool spans_continuation, has_bodies;
} walk;

static bool is_included(const weir__resource *resource, uint8_t context_index) {
    return weir__lacks_memory(resource) && !resource->too_large && resource->context_index == context_index;
}

static weir__temp_lifetime *lifetime_of(const walk *at, const weir__access *access) {
    return is_included(access->resource, at->context_index) ? access->resource->lifetime : NULL;
}

static void extend(weir__temp_lifetime *lifetime, uint64_t first, uint64_t last) {
    lifetime->first = WEIR__MIN(lifetime->first, first);
    lifetime->last = WEIR__MAX(lifetime->last, last);
}

/* A body may run many times, so a temp that is also used outside it lives all through it. That is known only
 * once every step has been seen, so the first pass skips what is used in bodies, and the second extends it.
 * It recurses as control flow nests, at most 16 deep. */
static void find_lifetimes(walk *at, const weir__step_list *steps, bool around_bodies) {
    for (const weir__step *step = steps->first; step; step = step->next) {
        weir__expect_later_step(step);
        uint64_t begin = at->position++;
        const weir__control *control = weir__step_control(step);
        if (control) {
            at->has_bodies = true;
            find_lifetimes(at, &control->body, around_bodies);
        }
        uint64_t end = at->position++;
        if (weir__is_continuation(step)) at->continuation_end = end;
        for (uint32_t i = 0; i < step->access_count; i++) {
            weir__temp_lifetime *lifetime = lifetime_of(at, &step->accesses[i]);
            if (!lifetime) continue;
            lifetime->needed_at = WEIR__MIN(lifetime->needed_at, begin);
            bool is_used_outside = around_bodies && (lifetime->first < begin || lifetime->last > end);
            if (is_used_outside || !(step->accesses[i].mode & WEIR__IN_BODY)) extend(lifetime, begin, end);
            if (lifetime->first < at->continuation_end) at->spans_continuation = true;
        }
    }
}

/* Of temps that begin together, the larger goes first. */
static int compare_firsts(const void *a, const void *b) {
    const weir__temp_lifetime *x = *(weir__temp_lifetime *const *)a, *y = *(weir__temp_lifetime *const *)b;
    if (x->first != y->first) return x->first < y->first ? -1 : 1;
    return (x->temp->bytes < y->temp->bytes) - (x->temp->bytes > y->temp->bytes);
}

static int compare_lasts(const void *a, const void *b) {
    const weir__temp_lifetime *x = *(weir__temp_lifetime *const *)a, *y = *(weir__temp_lifetime *const *)b;
    return (x->last > y->last) - (x->last < y->last);
}

/* Temps mostly begin and end in the order in which they were made, and then this takes linear time. */
static void sort(weir__temp_lifetime **lifetimes, size_t count, int (*compare)(const void *, const void *)) {
    size_t sorted = 1;
    while (sorted < count && compare(&lifetimes[sorted - 1], &lifetimes[sorted]) <= 0) sorted++;
    if (sorted < count) qsort((void *)lifetimes, count, sizeof *lifetimes, compare);
}

static void give_back(weir__pool *offsets, weir__resource *temp) {
    weir__pool_give(offsets, temp->block);
    temp->block = NULL;
}

/* Takes and gives back the temps in the order of their positions, from a pool that has only offsets. It sorts
 * `by_first` and the layout's `by_last`. */
static bool place(weir__temp_lifetime **by_first, weir__temp_layout *layout) {
    weir__pool offsets;
    if (!weir__offset_pool_init(&offsets)) return false;
    sort(by_first, layout->count, compare_firsts);
    sort(layout->by_last, layout->count, compare_lasts);
    layout->bytes = 0;
    size_t placed = 0, ended = 0, most_in_use = 0;
    for (; placed < layout->count; placed++) {
        weir__temp_lifetime *next = by_first[placed];
        while (layout->by_last[ended]->last < next->first)
            give_back(&offsets, layout->by_last[ended++]->temp);
        next->temp->block = weir__pool_take(&offsets, next->temp->bytes);
        if (!next->temp->block) break;
        next->offset = next->temp->block->address;
        size_t end = weir__round_up(next->offset + next->temp->bytes, WEIR__POOL_ALIGNMENT);
        layout->bytes = WEIR__MAX(layout->bytes, end);
        most_in_use = WEIR__MAX(most_in_use, offsets.in_use);
    }
    layout->has_gaps = layout->bytes > most_in_use;
    while (ended < layout->count) give_back(&offsets, layout->by_last[ended++]->temp);
    weir__offset_pool_destroy(&offsets);
    return placed == layout->count;
}

static void reverse_time(const weir__temp_layout *layout) {
    for (size_t i = 0; i < layout->count; i++) {
        weir__temp_lifetime *lifetime = layout->by_last[i];
        uint64_t first = lifetime->first;
        lifetime->first = UINT64_MAX - lifetime->last;
        lifetime->last = UINT64_MAX - first;
    }
}

/* Whether a temp ends after another is needed, and before that one begins. Both lists are sorted. */
static bool shares_in_a_body(weir__temp_lifetime *const *by_first, const weir__temp_layout *layout) {
    for (size_t i = 0, ended = 0; i < layout->count; i++) {
        while (layout->by_last[ended]->last < by_first[i]->first) ended++;
        if (ended && layout->by_last[ended - 1]->last >= by_first[i]->needed_at) return true;
    }
    return false;
}

/* Temps that grow leave gaps that later ones cannot use. From the last to the first, they shrink. */
static bool place_tightly(weir__temp_lifetime **by_first, weir__temp_layout *layout) {
    if (!place(by_first, layout)) return false;
    layout->shares_in_a_body = shares_in_a_body(by_first, layout);
    if (!layout->has_gaps) return true;
    size_t forwards = layout->bytes;
    reverse_time(layout);
    bool placed = place(by_first, layout);
    reverse_time(layout);
    if (!placed || layout->bytes >= forwards) return place(by_first, layout);
    sort(layout->by_last, layout->count, compare_lasts);
    return true;
}

bool weir__lay_out_temps(weir__plan *plan, uint8_t context_index, weir__temp_layout *layout) {
    size_t count = plan->resource_count; /* at most */
    weir__temp_lifetime *lifetimes = WEIR__TAKE(&plan->arena, weir__temp_lifetime, count);
    weir__temp_lifetime **by_first = WEIR__TAKE(&plan->arena, weir__temp_lifetime *, count);
    weir__temp_layout made = {.by_last = WEIR__TAKE(&plan->arena, weir__temp_lifetime *, count)};
    if (!lifetimes || !by_first || !made.by_last) return false;

    for (weir__resource *temp = plan->resources; temp; temp = temp->next) {
        weir__expect_later_item(temp, temp->next, sizeof *temp);
        if (!is_included(temp, context_index)) continue;
        temp->lifetime = &lifetimes[made.count];
        *temp->lifetime = (weir__temp_lifetime){.temp = temp, .first = UINT64_MAX, .needed_at = UINT64_MAX};
        made.count++;
    }
    /* The oldest first, since that is nearly sorted. */
    for (size_t i = 0; i < made.count; i++) by_first[i] = made.by_last[i] = &lifetimes[made.count - 1 - i];
    walk first_pass = {.context_index = context_index}, second_pass = first_pass;
    find_lifetimes(&first_pass, &plan->steps, false);
    if (first_pass.has_bodies) find_lifetimes(&second_pass, &plan->steps, true);
    made.spans_continuation = first_pass.spans_continuation || second_pass.spans_continuation;
    if (!place_tightly(by_first, &made)) return false;
    *layout = made;
    return true;
}
