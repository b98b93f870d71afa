#include "graph/cache/build.h"

#include <uv.h>

/* What driver 580 was seen to take for an executable graph, rounded up; and weir's own for each step. */
enum { DEVICE_BYTES_OF_INSTANCE = 128 << 10, HOST_BYTES_OF_INSTANCE = 8 << 10, HOST_BYTES_OF_NODE = 8 << 10 };
enum { HOST_BYTES_OF_STEP = 1 << 10, HOST_BYTES_OF_WORD = 64 };

/* Looking for idle streams holds launches back, so it is done less and less often while they stay busy. */
#define MIN_BACKOFF_NS UINT64_C(250000000)
#define MAX_BACKOFF_NS UINT64_C(8000000000)

enum { RUNS_BEFORE_RETRY = 10000, MAX_INSTANCES_FOR_SHAPES = 128 };

static size_t structure_bytes(const weir__outline *outline) {
    return (size_t)outline->step_count * HOST_BYTES_OF_STEP + outline->word_count * HOST_BYTES_OF_WORD;
}

static size_t instance_bytes(uint32_t steps) {
    return HOST_BYTES_OF_INSTANCE + ((size_t)steps + 1) * HOST_BYTES_OF_NODE;
}

static void free_entry(weir__cache_entry *entry) {
    while (!weir__list_empty(&entry->idle)) {
        weir__group_instance *instance = WEIR__FIRST(&entry->idle, weir__group_instance, link);
        weir__list_remove(&instance->link);
        weir__group_instance_free(instance);
    }
    weir__structure_free(entry->structure);
    free(entry);
}

void weir__free_entries(weir__link *entries) {
    for (weir__link *link = entries->next, *next; link != entries; link = next) {
        next = link->next;
        free_entry(WEIR__CONTAINER(link, weir__cache_entry, by_use));
    }
    weir__list_init(entries);
}

static void count_host_bytes(weir__cache_entry *entry, size_t more) {
    entry->host_bytes += more;
    weir__cache_count(entry->cache, WEIR_RUNTIME_GRAPH_HOST_BYTES, more);
}

static void add_instance(weir__cache_entry *entry, weir__group_instance *instance) {
    weir__cache *cache = entry->cache;
    instance->flag = cache->flags + (size_t)cache->free_flags[--cache->free_flag_count] * WEIR__FLAG_BYTES;
    entry->instance_count++;
    count_host_bytes(entry, instance_bytes(entry->structure->step_count));
    weir__cache_count(cache, WEIR_RUNTIME_GRAPH_DEVICE_BYTES, DEVICE_BYTES_OF_INSTANCE);
}

static void remove_instance(weir__cache_entry *entry, cu_address flag) {
    weir__cache *cache = entry->cache;
    cache->free_flags[cache->free_flag_count++] = (uint16_t)((flag - cache->flags) / WEIR__FLAG_BYTES);
    entry->instance_count--;
    count_host_bytes(entry, -instance_bytes(entry->structure->step_count));
    weir__cache_count(cache, WEIR_RUNTIME_GRAPH_DEVICE_BYTES, -(uint64_t)DEVICE_BYTES_OF_INSTANCE);
}

static void evict(weir__cache *cache, weir__cache_entry *entry) {
    WEIR__ASSERT(!entry->users);
    WEIR__FOR_EACH(instance, &entry->idle, weir__group_instance, link) {
        remove_instance(entry, instance->flag);
    }
    count_host_bytes(entry, -entry->host_bytes);
    weir__list_remove(&entry->in_bucket);
    weir__list_remove(&entry->by_use);
    weir__list_append(&cache->build.evicted, &entry->by_use);
    weir__note_eviction(&cache->admission, entry->hits, cache->now);
    weir__cache_count(cache, WEIR_RUNTIME_GRAPH_ENTRIES, -UINT64_C(1));
    weir__cache_count(cache, WEIR_RUNTIME_GRAPH_EVICTIONS, 1);
}

typedef struct {
    size_t entries, instances, host_bytes, device_bytes;
} usage;

static usage usage_after_build(const weir__cache *cache, bool is_new) {
    const weir__outline *outline = &cache->outline;
    return (usage){.entries = weir__cache_counted(cache, WEIR_RUNTIME_GRAPH_ENTRIES) + is_new,
                   .instances = WEIR__MAX_CACHE_INSTANCES - cache->free_flag_count + 1,
                   .host_bytes = weir__cache_counted(cache, WEIR_RUNTIME_GRAPH_HOST_BYTES) +
                                 instance_bytes(outline->step_count) +
                                 (is_new ? structure_bytes(outline) : 0),
                   .device_bytes = weir__cache_counted(cache, WEIR_RUNTIME_GRAPH_DEVICE_BYTES) +
                                   DEVICE_BYTES_OF_INSTANCE};
}

static bool fits(const weir__cache *cache, usage used) {
    return used.entries <= cache->max_entries && used.instances <= WEIR__MAX_CACHE_INSTANCES &&
           used.host_bytes <= cache->max_host_bytes && used.device_bytes <= cache->max_device_bytes;
}

/* How many of the least recently used entries must go; or SIZE_MAX if those last used before `since` are too
 * few. */
static size_t count_victims(const weir__cache *cache, usage used, uint64_t since) {
    size_t count = 0;
    const weir__cache_entry *entry = WEIR__FIRST(&cache->by_use, weir__cache_entry, by_use);
    for (; !fits(cache, used); entry = WEIR__NEXT(&cache->by_use, entry, weir__cache_entry, by_use)) {
        if (!entry || entry->last_used >= since) return SIZE_MAX;
        if (entry->users) continue;
        count++;
        used.entries--;
        used.instances -= entry->instance_count;
        used.host_bytes -= entry->host_bytes;
        used.device_bytes -= (size_t)entry->instance_count * DEVICE_BYTES_OF_INSTANCE;
    }
    return count;
}

static void evict_oldest(weir__cache *cache, size_t count) {
    for (weir__link *link = cache->by_use.next, *next; count; link = next) {
        next = link->next;
        weir__cache_entry *entry = WEIR__CONTAINER(link, weir__cache_entry, by_use);
        if (entry->users) continue;
        evict(cache, entry);
        count--;
    }
}

static weir__cache_entry *add_entry(weir__cache *cache, const weir__step *first) {
    const weir__outline *outline = &cache->outline;
    weir__cache_entry *entry = weir__calloc(1, sizeof *entry);
    if (entry)
        entry->structure = weir__structure_new(cache->contexts[outline->context_index], outline, first);
    if (!entry || !entry->structure) {
        free(entry);
        return NULL;
    }
    entry->cache = cache;
    entry->hash = outline->hash;
    entry->last_used = cache->now;
    weir__list_init(&entry->idle);
    weir__list_init(&entry->by_use);
    weir__list_init(&entry->in_bucket);
    weir__list_append(&cache->by_use, &entry->by_use);
    weir__list_append(&cache->buckets[entry->hash % WEIR__CACHE_BUCKETS], &entry->in_bucket);
    count_host_bytes(entry, structure_bytes(outline));
    weir__cache_count(cache, WEIR_RUNTIME_GRAPH_ENTRIES, 1);
    return entry;
}

static void run_build(weir__job *job) {
    weir__cache_build *build = WEIR__CONTAINER(job, weir__cache_build, job);
    weir__free_entries(&build->evicted);
    weir__structure *structure = build->entry->structure;
    build->status = WEIR_ERR_NO_MEMORY;
    if (structure->is_compiled || weir__structure_compile(structure))
        build->status = weir__group_instance_build(build->instance, build->streams, build->stream_count,
                                                   &(weir_error){0});
    if (build->status) weir__group_instance_free(build->instance);
    weir__structure_unref_modules(structure);
}

static void after_build(weir__job *job) {
    weir__cache_build *build = WEIR__CONTAINER(job, weir__cache_build, job);
    weir__cache_entry *entry = build->entry;
    build->entry = NULL;
    entry->users--;
    if (!build->status) {
        weir__list_append(&entry->idle, &build->instance->link);
        entry->built_count++;
        build->backoff_ns = 0;
        weir__cache_count(entry->cache, WEIR_RUNTIME_GRAPH_BUILDS, 1);
        return;
    }
    remove_instance(entry, build->flag);
    if (build->status == WEIR_ERR_BUSY) {
        build->backoff_ns = WEIR__MIN(WEIR__MAX(2 * build->backoff_ns, MIN_BACKOFF_NS), MAX_BACKOFF_NS);
        build->gave_up_at = uv_hrtime();
    } else {
        entry->no_build_until = entry->cache->now + RUNS_BEFORE_RETRY;
    }
}

static bool may_start(const weir__cache_build *build) {
    if (build->entry) return false;
    return !build->backoff_ns || uv_hrtime() - build->gave_up_at >= build->backoff_ns;
}

static void start_build(weir__cache_entry *entry, const weir__step *first) {
    weir__cache_build *build = &entry->cache->build;
    weir__group_instance *instance = weir__group_instance_new(entry->structure);
    if (!instance || !weir__set_first_values(instance, first)) {
        weir__group_instance_free(instance);
        return;
    }
    instance->shape_hash = entry->cache->outline.shape_hash;
    add_instance(entry, instance);
    entry->users++;
    weir__structure_ref_modules(entry->structure);
    build->entry = entry;
    build->instance = instance;
    build->flag = instance->flag;
    build->stream_count =
        weir__runtime_streams(entry->cache->runtime, entry->cache->outline.context_index, build->streams);
    build->job = (weir__job){.work = run_build, .done = after_build};
    if (weir__runtime_start_job(entry->cache->runtime, &build->job)) return;
    weir__group_instance_free(instance);
    weir__structure_unref_modules(entry->structure);
    build->status = WEIR_ERR_NO_MEMORY;
    after_build(&build->job);
}

void weir__cache_miss(weir__cache *cache, weir__cache_entry *entry, const weir__step *first) {
    if (entry &&
        (entry->instance_count >= cache->max_instances_of_entry || cache->now < entry->no_build_until))
        return;
    weir__misses *misses = weir__note_miss(&cache->admission, cache->outline.hash, cache->now);
    if (misses->count < WEIR__MISSES_TO_BUILD || !may_start(&cache->build)) return;
    usage used = usage_after_build(cache, !entry);
    if (!fits(cache, used) && !weir__may_evict(&cache->admission, misses)) return;
    size_t victims = count_victims(cache, used, misses->first_at);
    weir__forget_misses(misses);
    if (victims == SIZE_MAX) return;
    evict_oldest(cache, victims);
    if (!entry) entry = add_entry(cache, first);
    if (entry) start_build(entry, first);
}

void weir__cache_shape_miss(weir__cache_entry *entry, const weir__step *first) {
    weir__cache *cache = entry->cache;
    if (entry->instance_count >= MAX_INSTANCES_FOR_SHAPES || cache->now < entry->no_build_until) return;
    usage used = usage_after_build(cache, false);
    if (!fits(cache, (usage){used.entries, 2 * used.instances, 2 * used.host_bytes, 2 * used.device_bytes}))
        return;
    uint64_t shapes = cache->outline.shape_hash;
    weir__misses *misses =
        weir__note_miss(&cache->admission, entry->hash + (shapes ^ shapes >> 32) + 1, cache->now);
    if (misses->count < WEIR__MISSES_TO_BUILD || !may_start(&cache->build)) return;
    weir__forget_misses(misses);
    start_build(entry, first);
}
