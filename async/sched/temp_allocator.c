/* A temp gets its memory when its first step is ready, and gives it back when its last has retired.
 *
 * If the pool has none, it is grown off the loop. If it cannot grow, the step waits for as long as work that
 * was pending at that time can still release something, and later runs queue behind it. A run never takes
 * what an earlier one will need, or the two could each end up waiting for the other. Each context
 * keeps its own account of this. */
#include "async/sched/run.h"

#include "core/stream/stream.h"

static void set_held(weir__site *site, size_t held, bool stuck) {
    weir__shortage *shortage = &site->shortage;
    size_t before = shortage->stuck ? 0 : shortage->held, after = stuck ? 0 : held;
    if (after != before) atomic_fetch_add(&site->context->returning_bytes, after - before);
    shortage->held = held;
    shortage->stuck = stuck;
}

static weir__pool *device_pool(const weir__site *site) {
    return &site->context->pools[WEIR_MEMORY_DEVICE];
}

static weir__site *site_of(const weir__plan *plan, const weir__resource *temp) {
    return plan->runtime->sites[temp->site];
}

/* On this site; or on any, if that is NULL. */
static weir__resource *missing_temp(const weir__step *step, const weir__site *site) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        weir__resource *resource = step->accesses[i].resource;
        if (resource->kind == WEIR__TEMP && !resource->block && !resource->borrowed && resource->bytes &&
            (!site || resource->site == site->index))
            return resource;
    }
    return NULL;
}

static void change_need(weir__site *site, weir__run *run, size_t more, size_t less) {
    size_t change = weir__round_up(more, WEIR__POOL_ALIGNMENT) - weir__round_up(less, WEIR__POOL_ALIGNMENT);
    run->root->temp_bytes_needed[site->index] += change;
    site->shortage.needed += change;
}

void weir__temps_expect(weir__run *run) {
    for (const weir__resource *temp = run->plan.resources; temp; temp = temp->next)
        if (temp->kind == WEIR__TEMP && !temp->borrowed && temp->users)
            change_need(site_of(&run->plan, temp), run, temp->bytes, 0);
}

static bool leaves_enough(weir__site *site, const weir__step *step) {
    const weir__run *root = weir__root_of(step);
    if (site->shortage.needed == root->temp_bytes_needed[site->index]) return true;
    /* A block cannot span two chunks, so free bytes that lie apart are not to be counted on. */
    size_t room = weir__pool_largest_available(device_pool(site), site->shortage.ceiling);
    if (site->shortage.needed <= room) return true;
    size_t earlier = 0;
    for (const weir__run *run = WEIR__FIRST(&site->runtime->runs, weir__run, link);
         run != root && earlier <= room; run = WEIR__NEXT(&site->runtime->runs, run, weir__run, link))
        earlier += run->temp_bytes_needed[site->index];
    return !earlier || earlier + root->temp_bytes_needed[site->index] <= room;
}

/* Returns the first temp that the pool has no room for, or NULL. */
static const weir__resource *take_all(weir__site *site, const weir__step *step) {
    weir__resource *temp;
    while ((temp = missing_temp(step, site)) &&
           (temp->block = weir__pool_take(device_pool(site), temp->bytes))) {
        temp->address = temp->block->address;
        change_need(site, weir__run_of(step), 0, temp->bytes);
        set_held(site, site->shortage.held + temp->bytes, site->shortage.stuck);
    }
    return temp;
}

static uint64_t serial_of(const weir__step *step) {
    return weir__root_of(step)->plan.serial;
}

static bool acquire_on(weir__site *site, weir__step *step) {
    weir__shortage *shortage = &site->shortage;
    const weir__step *first = WEIR__FIRST(&shortage->waiters, weir__step, link);
    bool comes_later = first && serial_of(first) < serial_of(step);
    if (!(comes_later && shortage->failed) && leaves_enough(site, step) && !take_all(site, step)) return true;

    weir__step_hold(step, WEIR__SHORT, NULL);
    weir__link *before = comes_later ? shortage->waiters.previous : &shortage->waiters;
    while (before != &shortage->waiters &&
           serial_of(WEIR__CONTAINER(before, weir__step, link)) > serial_of(step))
        before = before->previous;
    weir__list_prepend(before, &step->link);
    return false;
}

bool weir__temps_acquire(weir__step *step) {
    for (const weir__resource *temp; (temp = missing_temp(step, NULL));)
        if (!acquire_on(site_of(step->plan, temp), step)) return false;
    return true;
}

void weir__temps_release(weir__step *step) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        weir__resource *resource = step->accesses[i].resource;
        if (resource->kind != WEIR__TEMP || resource->borrowed || --resource->users) continue;
        weir__site *site = site_of(step->plan, resource);
        if (!resource->block) { /* all its steps were skipped */
            change_need(site, weir__run_of(step), 0, resource->bytes);
            continue;
        }
        weir__pool_give(device_pool(site), resource->block);
        set_held(site, site->shortage.held - resource->bytes, site->shortage.stuck);
        resource->block = NULL;
        resource->address = 0;
    }
}

static void grow(weir__job *job) {
    weir__site *site = WEIR__CONTAINER(job, weir__site, shortage.growth);
    weir__shortage *shortage = &site->shortage;
    weir__context_reclaim(site->context);
    if (shortage->trim) weir__pool_trim(device_pool(site));
    shortage->grown = weir__pool_allocate(device_pool(site), shortage->bytes, &shortage->error);
}

static void after_growth(weir__job *job) {
    weir__site *site = WEIR__CONTAINER(job, weir__site, shortage.growth);
    weir__shortage *shortage = &site->shortage;
    shortage->growing = false;
    shortage->failed = !shortage->grown;
    shortage->newest = site->runtime->last_serial;
    size_t reserved = weir__pool_reserved(device_pool(site));
    shortage->ceiling = shortage->grown ? WEIR__MAX(shortage->ceiling, reserved)
                                        : WEIR__MIN(shortage->ceiling, reserved + shortage->bytes - 1);
    weir__pool_give(device_pool(site), shortage->grown);
    weir__shortage_tend(site); /* before anything else takes it */
}

static void start_growth(weir__site *site, size_t bytes, bool trim) {
    weir__shortage *shortage = &site->shortage;
    shortage->bytes = bytes;
    shortage->trim = trim;
    shortage->growing = true;
    shortage->error.status = WEIR_OK;
    shortage->growth = (weir__job){.work = grow, .done = after_growth};
    weir__crew_add(&site->runtime->builders, &shortage->growth);
}

static bool memory_may_come(weir__site *site) {
    bool moving = weir__has_deliveries(site->runtime);
    for (const weir__site *other = site->runtime->sites[0]; other; other = other->next)
        moving |= other->shortage.growing; /* a run that waits for that may hold memory here */
    for (const weir__run *run = WEIR__FIRST(&site->runtime->runs, weir__run, link);
         run && !moving && run->plan.serial <= site->shortage.newest;
         run = WEIR__NEXT(&site->runtime->runs, run, weir__run, link))
        moving = run->moving;
    set_held(site, site->shortage.held, !moving);
    return moving || atomic_load(&site->context->returning_bytes);
}

/* Returns whether the step has stopped waiting. */
static bool tend_first(weir__site *site, weir__step *step) {
    weir__shortage *shortage = &site->shortage;
    if (!leaves_enough(site, step)) return false;
    const weir__resource *temp = take_all(site, step);
    if (!temp) {
        weir__step_resume(step);
        return true;
    }
    if (shortage->growing) return false;
    if (!shortage->failed || shortage->bytes != temp->bytes) {
        start_growth(site, temp->bytes, false);
        return false;
    }
    weir__pool *pool = device_pool(site);
    bool could_fit = shortage->error.status == WEIR_ERR_NO_MEMORY &&
                     temp->bytes <= WEIR__MIN(pool->cap, site->context->limits.memory);
    if (could_fit && memory_may_come(site)) return false;
    /* The free memory may lie in chunks that are each too small. Trimming stalls, so it comes last. */
    if (could_fit && !shortage->trim) {
        start_growth(site, temp->bytes, true);
        return false;
    }
    weir_error error = {0};
    weir__propagate(&error, &shortage->error, "a temp");
    weir__step_fail(step, &error);
    return true;
}

void weir__shortage_tend(weir__site *site) {
    weir__shortage *shortage = &site->shortage;
    for (weir__step *step; (step = WEIR__FIRST(&shortage->waiters, weir__step, link));
         shortage->failed = false)
        if (!tend_first(site, step)) return;
    shortage->failed = false;
    if (shortage->stuck) set_held(site, shortage->held, false);
}
