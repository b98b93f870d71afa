#include "graph/cache/offer.h"

#include "core/base/testing_hooks.h"
#include "graph/cache/build.h"
#include "graph/cache/step.h"

enum { RUNS_BETWEEN_MEASUREMENTS = 256 };

/* Copies alone are better left to the copy engines, and large ones overlap their staging when they are eager.
 */
static bool could_gain(const weir__outline *outline) {
    return outline->launch_count && !outline->has_slow_copy &&
           outline->staging[WEIR__UPLOADS].bytes <= WEIR__STAGING_CHUNK &&
           outline->staging[WEIR__DOWNLOADS].bytes <= WEIR__STAGING_CHUNK;
}

static weir__cache_entry *find_entry(weir__cache *cache) {
    const weir__outline *outline = &cache->outline;
    WEIR__FOR_EACH(entry, &cache->buckets[outline->hash % WEIR__CACHE_BUCKETS], weir__cache_entry,
                   in_bucket) {
        if (entry->hash == outline->hash && weir__structure_has_outline(entry->structure, outline))
            return entry;
    }
    return NULL;
}

/* A graph starts only after all that any of its steps follows. For long steps, that costs more than it saves.
 */
static bool would_lose_overlap(weir__cache_entry *entry) {
    if (!entry->is_slow || !entry->cache->outline.overlaps_earlier) return false;
    entry->runs_left_eager++;
    return entry->runs_left_eager % RUNS_BETWEEN_MEASUREMENTS != 0;
}

static bool has_idle_instance_of_shape(const weir__cache_entry *entry, uint64_t shape_hash) {
    WEIR__FOR_EACH(instance, &entry->idle, weir__group_instance, link) {
        if (instance->shape_hash == shape_hash) return true;
    }
    return false;
}

void weir__cache_offer(weir__cache *cache, weir__plan *plan) {
    weir__outline *outline = &cache->outline;
    weir__step *first = plan->steps.first;
    if (first->kind->work == WEIR__OTHER_WORK) return; /* such as a replay, or the lead of a template */
    if (plan->steps.count > WEIR__MAX_CACHED_STEPS || plan->has_groups || weir__testing_hooks_are_in_use())
        return;
    if (!weir__outline_steps(outline, first, NULL) || outline->waits_on_host || outline->joins_host_writes)
        return;
    plan->needs_no_host = true;
    if (!could_gain(outline) || !cache->contexts[outline->context_index]) return;

    cache->now++;
    weir__cache_entry *entry = find_entry(cache);
    if (entry) {
        entry->last_used = cache->now;
        weir__list_remove(&entry->by_use);
        weir__list_append(&cache->by_use, &entry->by_use);
        if (would_lose_overlap(entry)) return;
    }
    if (!entry || !entry->built_count || entry->lacked_instance) {
        if (entry) entry->lacked_instance = false;
        weir__cache_miss(cache, entry, first);
    } else if (!weir__list_empty(&entry->idle) && !has_idle_instance_of_shape(entry, outline->shape_hash)) {
        weir__cache_shape_miss(entry, first);
    }
    if (entry && entry->built_count) weir__add_cache_lead(entry, plan);
}
