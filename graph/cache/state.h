/* A runtime's cache of graphs, by structure. A plan goes through offer.c at its submit. On a hit, step.c runs
 * it; after enough misses, build.c adds an instance. It all belongs to the loop's thread, but for the build.
 *
 * Between runs it holds no memory of the context's pools: a run borrows its arena and its staging. */
#pragma once

#include "graph/cache/admission.h"
#include "graph/group/lead.h"

enum {
    WEIR__MAX_CACHED_STEPS = 4096, /* a build holds other launches back for about 2 us a step */
    WEIR__MAX_CACHE_INSTANCES = 512,
    WEIR__FLAG_BYTES = 64,
    WEIR__CACHE_BUCKETS = 512
};

typedef struct {
    struct weir__cache *cache;
    weir__link by_use, in_bucket;
    uint64_t hash;
    weir__structure *structure; /* a first build has its compiled part */
    weir__link idle;            /* instances, the most recently used first */
    uint32_t instance_count;    /* one that is being built too */
    uint32_t built_count, in_use;
    bool lacked_instance; /* since a plan of it was last offered */
    size_t users;         /* leads and a build, which keep it from being evicted */
    size_t host_bytes;    /* of the structure and its instances */
    uint64_t last_used, hits;
    uint64_t no_build_until; /* after one has failed */

    /* Whether its launches are too long for a graph to save anything. */
    bool is_slow;
    uint32_t runs_left_eager; /* for that reason, since it was measured */
    uint64_t last_end_ns;
} weir__cache_entry;

/* One at a time. The thread has all of it. */
typedef struct {
    weir__job job;
    weir__cache_entry *entry; /* NULL unless it is under way */
    weir__group_instance *instance;
    cu_address flag;    /* the instance's, which is gone after a failure */
    weir__link evicted; /* entries, for it to free first */
    cu_stream streams[WEIR__MAX_POOLED_STREAMS];
    size_t stream_count;
    weir_status status;
    uint64_t gave_up_at, backoff_ns; /* while builds find the streams busy */
} weir__cache_build;

typedef struct weir__cache {
    weir__plan_hook hook;
    weir_runtime *runtime;
    size_t max_entries, max_host_bytes, max_device_bytes, max_instances_of_entry;
    uint64_t now; /* plans that it has considered */
    weir__outline outline;
    weir__link by_use; /* entries, the least recently used first */
    weir__link buckets[WEIR__CACHE_BUCKETS];
    weir__cache_build build;

    cu_address flags; /* a block of the runtime's staging */
    uint16_t free_flags[WEIR__MAX_CACHE_INSTANCES];
    size_t free_flag_count;

    weir__deferred_release release;
    weir_context *contexts[WEIR__MAX_CONTEXTS]; /* references, for that release; NULL if it has no graphs */

    _Atomic uint64_t counters[WEIR_RUNTIME_GRAPH_DEVICE_BYTES + 1];
    weir__admission admission;
} weir__cache;

static inline uint64_t weir__cache_counted(const weir__cache *cache, weir_runtime_counter_id counter) {
    return atomic_load_explicit(&cache->counters[counter], memory_order_relaxed);
}

static inline void weir__cache_count(weir__cache *cache, weir_runtime_counter_id counter, uint64_t more) {
    weir__count_up(&cache->counters[counter], more);
}
