#include "async/sched/staging.h"

#include "async/sched/run.h"

enum { SMALL_BLOCK = 32 << 10, DEFAULT_BYTES = 20 << 20, MIN_BYTES = 3 << 20 };

static bool init_blocks(weir__staging_blocks *blocks, cu_address start, size_t block_bytes, size_t count) {
    weir__step_queue_init(&blocks->waiters);
    blocks->free = weir__calloc(count, sizeof *blocks->free);
    if (!blocks->free) return false;
    for (size_t i = 0; i < count; i++) blocks->free[i] = start + i * block_bytes;
    blocks->count = count;
    blocks->free_count = count;
    return true;
}

weir_status weir__staging_init(weir__staging *staging, weir_context *context, size_t bytes,
                               weir_error *error) {
    if (!bytes) bytes = DEFAULT_BYTES;
    if (bytes < MIN_BYTES)
        return WEIR__INVALID(error, "staging_bytes is %zu, expected at least %d", bytes, MIN_BYTES);
    staging->pool = &context->pools[WEIR_MEMORY_PINNED];
    staging->memory = weir__pool_allocate(staging->pool, bytes, error);
    if (!staging->memory) return error->status;
    /* Four fifths go to the large blocks. */
    size_t large_count = bytes / 5 * 4 / WEIR__STAGING_CHUNK, large_bytes = large_count * WEIR__STAGING_CHUNK;
    cu_address start = staging->memory->address;
    if (!init_blocks(&staging->small, start + large_bytes, SMALL_BLOCK,
                     (bytes - large_bytes) / SMALL_BLOCK) ||
        !init_blocks(&staging->large, start, WEIR__STAGING_CHUNK, large_count))
        return weir__no_memory(error);
    return WEIR_OK;
}

void weir__staging_destroy(weir__staging *staging) {
    WEIR__ASSERT(staging->small.free_count == staging->small.count);
    WEIR__ASSERT(staging->large.free_count == staging->large.count);
    weir__pool_give(staging->pool, staging->memory);
    free(staging->small.free);
    free(staging->large.free);
}

static weir__staging_blocks *blocks_for(weir__staging *staging, size_t bytes) {
    WEIR__ASSERT(bytes <= WEIR__STAGING_CHUNK);
    return bytes > SMALL_BLOCK ? &staging->large : &staging->small;
}

cu_address weir__staging_try_take(weir__staging *staging, size_t bytes) {
    weir__staging_blocks *blocks = blocks_for(staging, bytes);
    return blocks->free_count ? blocks->free[--blocks->free_count] : 0;
}

bool weir__staging_acquire(weir__step *step, size_t bytes) {
    weir__staging_blocks *blocks = blocks_for(&weir__scheduler_of(step)->staging, bytes);
    weir__staged *staged = step->state;
    if (staged->block) return true;
    /* Half is kept for copies that can start at once, or those behind one long kernel would take it all. */
    if (blocks->free_count <= blocks->count / 2 && weir__step_wait_for_device(step)) return false;
    if (!blocks->free_count) {
        weir__step_wait_in(step, &blocks->waiters);
        return false;
    }
    WEIR__ASSERT(!weir__step_queue_first(&blocks->waiters));
    staged->block = blocks->free[--blocks->free_count];
    return true;
}

void weir__staging_give(weir__staging *staging, size_t bytes, cu_address block) {
    weir__staging_blocks *blocks = blocks_for(staging, bytes);
    weir__step *waiter = weir__step_queue_first(&blocks->waiters);
    if (waiter) {
        ((weir__staged *)waiter->state)->block = block;
        weir__step_resume(waiter);
    } else {
        WEIR__ASSERT(blocks->free_count < blocks->count);
        blocks->free[blocks->free_count++] = block;
    }
}

void weir__staging_release(weir__step *step, size_t bytes) {
    const weir__staged *staged = step->state;
    if (staged->block) weir__staging_give(&weir__scheduler_of(step)->staging, bytes, staged->block);
}
