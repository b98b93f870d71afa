#include "async/sched/pool_growth.h"

#include "core/context/reclaim.h"

void weir__pool_growth_init(weir__pool_growth *growth, weir__pool *pool, weir__thread_pool *threads,
                            void (*on_ended)(weir__pool_growth *growth)) {
    *growth = (weir__pool_growth){.pool = pool,
                                  .threads = threads,
                                  .on_ended = on_ended,
                                  .device_bytes = pool->context->limits.memory,
                                  .ceiling = pool->context->limits.free_memory};
}

/* Leaves its results alone if the driver fails. */
static void ask_driver(const weir__pool *pool, size_t *free_bytes, size_t *device_bytes) {
    WEIR__USE_CONTEXT(pool->context);
    pool->context->driver->MemGetInfo(free_bytes, device_bytes);
}

bool weir__could_ever_fit(weir__pool_growth *growth, size_t bytes) {
    size_t cap = growth->pool->cap, free_bytes;
    /* A test may have changed the device's size. */
    if (bytes > growth->device_bytes && bytes <= cap)
        ask_driver(growth->pool, &free_bytes, &growth->device_bytes);
    return bytes <= WEIR__MIN(cap, growth->device_bytes);
}

static void grow(weir__pool_growth *growth) {
    weir__pool *pool = growth->pool;
    growth->block = weir__pool_grow(pool, growth->bytes, growth->max_chunk, &growth->error);
    /* Trimming stalls the device, so it is done only if it should help. */
    if (!growth->block && weir__pool_unused(pool) &&
        weir__pool_room(pool, growth->new_ceiling) >= growth->bytes) {
        weir__pool_trim(pool);
        growth->error.status = WEIR_OK;
        growth->block = weir__pool_grow(pool, growth->bytes, growth->max_chunk, &growth->error);
    }
    if (growth->block) return;
    /* Unused chunks count too. The loop may have had a block of one just now, and so prevented the trim. */
    growth->new_ceiling = WEIR__MIN(growth->new_ceiling, weir__pool_reserved(pool) + growth->bytes - 1);
}

static void run_job(weir__job *job) {
    weir__pool_growth *growth = WEIR__CONTAINER(job, weir__pool_growth, job);
    weir__context_reclaim(growth->pool->context);
    size_t free_bytes = 0, device_bytes;
    ask_driver(growth->pool, &free_bytes, &device_bytes);
    growth->new_ceiling = weir__pool_reserved(growth->pool) + free_bytes;
    if (growth->bytes) grow(growth);
}

static void after_job(weir__job *job) {
    weir__pool_growth *growth = WEIR__CONTAINER(job, weir__pool_growth, job);
    growth->running = false;
    growth->failed = growth->bytes && !growth->block;
    growth->ceiling = growth->new_ceiling;
    growth->ended_at = uv_hrtime();
    if (growth->block) growth->block->for_temps = true;
    weir__pool_give(growth->pool, growth->block);
    growth->on_ended(growth);
}

void weir__pool_growth_start(weir__pool_growth *growth, size_t bytes, size_t max_chunk) {
    if (growth->running) return;
    growth->running = true;
    growth->bytes = bytes;
    growth->max_chunk = max_chunk;
    growth->block = NULL;
    growth->error.status = WEIR_OK;
    growth->job = (weir__job){.work = run_job, .done = after_job};
    weir__thread_pool_submit(growth->threads, &growth->job);
}
