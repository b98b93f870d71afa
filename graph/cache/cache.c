/* The cache's life, which is its runtime's. So this layer is where a runtime is made. */
#include "graph/cache/build.h"
#include "graph/cache/offer.h"
#include "graph/compile/kernel_module.h"

#define MIB ((size_t)1 << 20)

enum { DEFAULT_ENTRIES = 128, DEFAULT_HOST_MIB = 128, DEFAULT_DEVICE_MIB = 1024 };
enum { ALL_FLAG_BYTES = WEIR__MAX_CACHE_INSTANCES * WEIR__FLAG_BYTES, HIGH_PRIORITY_STREAMS = 2 };

static weir__cache *cache_of(const weir__plan_hook *hook) {
    return WEIR__CONTAINER(hook, weir__cache, hook);
}

static void offer(weir__plan_hook *hook, weir__plan *plan) {
    weir__cache_offer(cache_of(hook), plan);
}

/* Loading stalls the device, so it is not left to the first build. If it fails, ops there run eagerly. */
static void add_context(weir__plan_hook *hook, weir_context *context, size_t index) {
    if (weir__graph_kernels(context, &(weir_error){0})) cache_of(hook)->contexts[index] = weir_ref(context);
}

static uint64_t counter(const weir__plan_hook *hook, weir_runtime_counter_id id) {
    const weir__cache *cache = cache_of(hook);
    return (size_t)id < WEIR__LENGTH(cache->counters) ? weir__cache_counted(cache, id) : 0;
}

static bool free_cache(weir__deferred_release *release) {
    weir__cache *cache = WEIR__CONTAINER(release, weir__cache, release);
    weir__free_entries(&cache->by_use);
    weir__free_entries(&cache->build.evicted);
    weir__outline_free(&cache->outline);
    for (size_t i = 0; i < WEIR__MAX_CONTEXTS; i++) weir_unref(cache->contexts[i]);
    free(cache);
    return true;
}

static void destroy(weir__plan_hook *hook) {
    weir__cache *cache = cache_of(hook);
    WEIR__ASSERT(!cache->build.entry);
    weir__runtime_give_staging(cache->runtime, ALL_FLAG_BYTES, cache->flags);
    if (weir__list_empty(&cache->by_use) && weir__list_empty(&cache->build.evicted))
        free_cache(&cache->release);
    else
        weir__defer_release(&cache->release, free_cache);
}

static size_t or_default(size_t value, size_t default_value) {
    return value ? value : default_value;
}

static weir_status add_cache(weir_runtime *runtime, weir_error *error) {
    const weir_runtime_options *options = weir__runtime_options(runtime);
    if (options->graph_cache_entries == WEIR_GRAPH_CACHE_OFF || options->choose_stream) return WEIR_OK;
    weir__cache *cache = weir__calloc(1, sizeof *cache);
    if (!cache) return weir__no_memory(error);
    cache->hook = (weir__plan_hook){offer, add_context, counter, destroy};
    cache->runtime = runtime;
    cache->max_entries = or_default((size_t)options->graph_cache_entries, DEFAULT_ENTRIES);
    cache->max_host_bytes = or_default(options->graph_cache_host_bytes, DEFAULT_HOST_MIB * MIB);
    cache->max_device_bytes = or_default(options->graph_cache_device_bytes, DEFAULT_DEVICE_MIB * MIB);
    cache->max_instances_of_entry = options->streams + HIGH_PRIORITY_STREAMS;
    weir__list_init(&cache->by_use);
    weir__list_init(&cache->build.evicted);
    for (size_t i = 0; i < WEIR__CACHE_BUCKETS; i++) weir__list_init(&cache->buckets[i]);
    cache->flags = weir__runtime_take_staging(runtime, ALL_FLAG_BYTES);
    WEIR__ASSERT(cache->flags);
    for (size_t i = 0; i < WEIR__MAX_CACHE_INSTANCES; i++) cache->free_flags[i] = (uint16_t)i;
    cache->free_flag_count = WEIR__MAX_CACHE_INSTANCES;
    weir__runtime_set_plan_hook(runtime, &cache->hook);
    add_context(&cache->hook, weir_runtime_context(runtime), 0);
    return WEIR_OK;
}

weir_runtime *weir_runtime_new(struct uv_loop_s *loop, weir_context *context,
                               const weir_runtime_options *options, weir_error *error) {
    weir_runtime *runtime = weir__runtime_new(loop, context, options, error);
    weir_error cause = {0};
    if (!runtime || !add_cache(runtime, &cause)) return runtime;
    weir__propagate(error, &cause, NULL);
    weir_unref(runtime);
    return NULL;
}
