/* The fixed pinned blocks through which plain host memory is copied: small ones, and chunks of large copies.
 */
#include "async/sched/run.h"

enum { SMALL_BLOCK = 32 << 10, DEFAULT_BYTES = 20 << 20, MIN_BYTES = 3 << 20 };

static bool carve(weir__staging *staging, cu_address start, size_t block_bytes, size_t count) {
    *staging = (weir__staging){.block_bytes = block_bytes, .block_count = count};
    weir__list_init(&staging->waiters);
    if (!(staging->free = weir__calloc(count, sizeof *staging->free))) return false;
    for (; staging->free_count < count; start += block_bytes) staging->free[staging->free_count++] = start;
    return true;
}

weir_status weir__staging_init(weir_runtime *runtime, weir_error *error) {
    size_t bytes = runtime->options.staging_bytes ? runtime->options.staging_bytes : DEFAULT_BYTES;
    if (bytes < MIN_BYTES)
        return WEIR__INVALID(error, "staging_bytes is %zu, expected at least %d", bytes, MIN_BYTES);
    runtime->staging_memory = weir__pool_allocate(&runtime->context->pools[WEIR_MEMORY_PINNED], bytes, error);
    if (!runtime->staging_memory) return error->status;
    size_t chunks = bytes / 5 * 4 / WEIR__STAGING_CHUNK, large_bytes = chunks * WEIR__STAGING_CHUNK;
    cu_address start = runtime->staging_memory->address;
    if (!carve(&runtime->staging[0], start + large_bytes, SMALL_BLOCK, (bytes - large_bytes) / SMALL_BLOCK) ||
        !carve(&runtime->staging[1], start, WEIR__STAGING_CHUNK, chunks))
        return weir__no_memory(error);
    return WEIR_OK;
}

void weir__staging_destroy(weir_runtime *runtime) {
    weir__pool_give(&runtime->context->pools[WEIR_MEMORY_PINNED], runtime->staging_memory);
    for (size_t i = 0; i < WEIR__LENGTH(runtime->staging); i++) free(runtime->staging[i].free);
}

static weir__staging *staging_for(const weir__step *step, size_t bytes) {
    return &step->plan->runtime->staging[bytes > SMALL_BLOCK];
}

bool weir__staging_acquire(weir__step *step, size_t bytes) {
    weir__staging *staging = staging_for(step, bytes);
    weir__staged *staged = step->state;
    if (staged->block) return true;
    /* Half is kept for copies that can start at once, or those behind one long kernel would take it all. */
    if (staging->free_count <= staging->block_count / 2 && weir__step_wait_for_device(step)) return false;
    if (staging->free_count)
        staged->block = staging->free[--staging->free_count];
    else
        weir__step_hold(step, WEIR__PARKED, &staging->waiters);
    return staged->block;
}

void weir__staging_release(weir__step *step, size_t bytes) {
    weir__staging *staging = staging_for(step, bytes);
    cu_address block = ((weir__staged *)step->state)->block;
    if (!block) return;
    weir__step *waiter = WEIR__FIRST(&staging->waiters, weir__step, link);
    if (waiter) {
        ((weir__staged *)waiter->state)->block = block;
        weir__step_resume(waiter);
    } else {
        staging->free[staging->free_count++] = block;
    }
}
