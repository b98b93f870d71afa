#include "async/plan/temp_layout.h"

typedef struct {
    uint8_t context_index;
    uint64_t position;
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
        uint64_t begin = at->position++;
        const weir__control *control = weir__step_control(step);
        if (control) find_lifetimes(at, &control->body, around_bodies);
        uint64_t end = at->position++;
        for (uint32_t i = 0; i < step->access_count; i++) {
            weir__temp_lifetime *lifetime = lifetime_of(at, &step->accesses[i]);
            if (!lifetime) continue;
            lifetime->needed_at = WEIR__MIN(lifetime->needed_at, begin);
            bool is_used_outside = around_bodies && (lifetime->first < begin || lifetime->last > end);
            if (is_used_outside || !(step->accesses[i].mode & WEIR__IN_BODY)) extend(lifetime, begin, end);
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

static void give_back(weir__pool *offsets, weir__resource *temp) {
    weir__pool_give(offsets, temp->block);
    temp->block = NULL;
}

/* Takes and gives back the temps in program order, from a pool that has only offsets. */
static bool place(weir__temp_lifetime *const *by_first, weir__temp_layout *layout) {
    weir__pool offsets;
    if (!weir__offset_pool_init(&offsets)) return false;
    size_t placed = 0, ended = 0;
    for (; placed < layout->count; placed++) {
        weir__temp_lifetime *next = by_first[placed];
        while (layout->by_last[ended]->last < next->first)
            give_back(&offsets, layout->by_last[ended++]->temp);
        next->temp->block = weir__pool_take(&offsets, next->temp->bytes);
        if (!next->temp->block) break;
        next->offset = next->temp->block->address;
        size_t end = weir__round_up(next->offset + next->temp->bytes, WEIR__POOL_ALIGNMENT);
        layout->bytes = WEIR__MAX(layout->bytes, end);
    }
    while (ended < layout->count) give_back(&offsets, layout->by_last[ended++]->temp);
    weir__offset_pool_destroy(&offsets);
    return placed == layout->count;
}

bool weir__lay_out_temps(weir__plan *plan, uint8_t context_index, weir__temp_layout *layout) {
    size_t count = 0;
    for (const weir__resource *temp = plan->resources; temp; temp = temp->next)
        count += is_included(temp, context_index);
    weir__temp_lifetime *lifetimes = WEIR__TAKE(&plan->arena, weir__temp_lifetime, count);
    weir__temp_lifetime **by_first = WEIR__TAKE(&plan->arena, weir__temp_lifetime *, count);
    weir__temp_layout made = {.by_last = WEIR__TAKE(&plan->arena, weir__temp_lifetime *, count)};
    if (!lifetimes || !by_first || !made.by_last) return false;

    for (weir__resource *temp = plan->resources; temp; temp = temp->next) {
        if (!is_included(temp, context_index)) continue;
        temp->lifetime = &lifetimes[made.count];
        *temp->lifetime = (weir__temp_lifetime){.temp = temp, .first = UINT64_MAX, .needed_at = UINT64_MAX};
        by_first[made.count] = temp->lifetime;
        made.by_last[made.count++] = temp->lifetime;
    }
    find_lifetimes(&(walk){context_index, 0}, &plan->steps, false);
    find_lifetimes(&(walk){context_index, 0}, &plan->steps, true);
    qsort((void *)by_first, count, sizeof *by_first, compare_firsts);
    qsort((void *)made.by_last, count, sizeof *made.by_last, compare_lasts);
    if (!place(by_first, &made)) return false;
    *layout = made;
    return true;
}
