/* The lead of a cached run. It never waits for memory or an instance: without them, its group runs eagerly.
 */
#include "graph/cache/step.h"

#include "core/base/testing_hooks.h"

#include <string.h>
#include <uv.h>

/* A graph saves a few microseconds for each step, which is nothing to steps as long as this. */
enum { SLOW_STEP_NS = 100000 };

typedef struct {
    weir__lead lead;
    weir__cache_entry *entry;
    uint64_t issued_ns; /* 0 unless the run is timed */
    bool is_timed;
} cache_lead;

static bool borrow_memory(weir__step *step) {
    cache_lead *own = step->state;
    weir__lead *lead = &own->lead;
    for (int way = 0; way < WEIR__STAGING_WAYS; way++) {
        if (!lead->need[way].count) continue;
        lead->staging[way] = weir__borrow_staging(step, lead->need[way].bytes);
        if (!lead->staging[way]) return false;
    }
    if (!lead->arena_bytes) return true;
    weir__cache *cache = own->entry->cache;
    if (lead->arena_bytes >
        cache->max_device_bytes - weir__cache_counted(cache, WEIR_RUNTIME_GRAPH_DEVICE_BYTES))
        return false;
    lead->arena = weir__borrow_arena(step, lead->arena_bytes);
    if (!lead->arena) return false;
    weir__cache_count(cache, WEIR_RUNTIME_GRAPH_DEVICE_BYTES, lead->arena_bytes);
    return true;
}

/* The time since the previous run's end leaves out any wait for that run. */
static void note_duration(weir__cache_entry *entry, uint64_t issued_ns) {
    uint64_t now = uv_hrtime(), duration = now - WEIR__MAX(issued_ns, entry->last_end_ns);
    entry->last_end_ns = now;
    entry->is_slow = duration > (uint64_t)entry->structure->work_count * SLOW_STEP_NS;
}

static void release(weir__step *step) {
    const cache_lead *own = step->state;
    const weir__lead *lead = &own->lead;
    weir__cache_entry *entry = own->entry;
    if (own->issued_ns) note_duration(entry, own->issued_ns);
    if (lead->instance) {
        weir__list_prepend(&entry->idle, &lead->instance->link);
        entry->in_use--;
    }
    if (lead->arena) {
        weir__return_arena(step, lead->arena);
        weir__cache_count(entry->cache, WEIR_RUNTIME_GRAPH_DEVICE_BYTES, -lead->arena_bytes);
    }
    /* Backwards, so that the next run gets the same blocks. */
    for (int way = WEIR__STAGING_WAYS - 1; way >= 0; way--)
        if (lead->staging[way]) weir__return_staging(step, lead->need[way].bytes, lead->staging[way]);
    entry->users--;
}

static bool run_eagerly(weir__step *step) {
    release(step);
    weir__group_dissolve(step);
    return false;
}

/* Runs that would only wait on the device leave some instances for those that can start. */
static bool waits_for_device(weir__step *step, const weir__cache_entry *entry) {
    bool is_short = entry->in_use >= WEIR__MAX(entry->built_count / 2, 2) || weir__list_empty(&entry->idle);
    return is_short && weir__step_wait_for_device(step);
}

static bool prepare(weir__step *step) {
    const cache_lead *own = step->state;
    weir__cache_entry *entry = own->entry;
    if (own->lead.is_patched) return true;
    if (waits_for_device(step, entry)) {
        if (entry->built_count == 1) entry->lacked_instance = true;
        return false;
    }
    if (weir__list_empty(&entry->idle)) {
        entry->lacked_instance = true;
        return run_eagerly(step);
    }
    if (weir__testing_hooks_are_in_use() || !weir__group_is_all_valid(step) || !borrow_memory(step))
        return run_eagerly(step);
    weir__lead_take_instance(step, &entry->idle);
    entry->in_use++;
    if (!weir__lead_patch(step)) return run_eagerly(step);
    return weir__lead_copy_in(step);
}

static void issued(weir__step *step, weir__timeline *timeline) {
    cache_lead *own = step->state;
    weir__lead_issued(step, timeline);
    if (own->is_timed) own->issued_ns = uv_hrtime();
    own->entry->hits++;
    weir__cache_count(own->entry->cache, WEIR_RUNTIME_AS_GRAPHS, 1);
}

static const weir__step_kind lead_step = {.name = "graph",
                                          .prepare = prepare,
                                          .enqueue = weir__lead_launch,
                                          .issued = issued,
                                          .finish = weir__lead_finish,
                                          .release = release};

void weir__add_cache_lead(weir__cache_entry *entry, weir__plan *plan) {
    const weir__outline *outline = &entry->cache->outline;
    weir__step *step = weir__step_new(plan, &lead_step, 0);
    cache_lead *own = WEIR__TAKE(&plan->arena, cache_lead, 1);
    if (!step || !own) return;
    *own = (cache_lead){
        .lead.group.last = plan->steps.last, .entry = entry, .is_timed = outline->overlaps_earlier};
    step->state = own;
    step->label = plan->steps.first->label;
    weir__step_list_insert(&plan->steps, NULL, step);
    entry->users++;
    if (!weir__lead_init(step, outline, entry->structure, outline->temps) || !weir__group_link(step))
        run_eagerly(step);
}
