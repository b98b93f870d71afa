/* The public calls on a context's pools. */
#include "core/context/library.h"
#include "core/context/reclaim.h"
#include "core/memory/pool.h"

static weir__pool *pool_of(weir_context *context, weir_memory memory) {
    return context && (size_t)memory < WEIR__POOLS ? &context->pools[memory] : NULL;
}

size_t weir_context_in_use(weir_context *context, weir_memory memory) {
    weir__pool *pool = pool_of(context, memory);
    return pool ? weir__pool_in_use(pool) : 0;
}

size_t weir_context_reserved(weir_context *context, weir_memory memory) {
    weir__pool *pool = pool_of(context, memory);
    return pool ? weir__pool_reserved(pool) : 0;
}

weir_status weir_context_reserve(weir_context *context, weir_memory memory, size_t bytes, weir_error *error) {
    weir_status status = weir__context_check(context, error);
    if (status || !bytes) return status;
    weir__pool *pool = pool_of(context, memory);
    if (!pool) return WEIR__INVALID(error, "%d is not a weir_memory", (int)memory);
    weir_error cause = {0};
    weir__block *block = weir__pool_take(pool, bytes);
    if (!block) block = weir__pool_grow(pool, bytes, SIZE_MAX, &cause);
    if (block) block->for_temps = false; /* buffers may have it too */
    weir__pool_give(pool, block);
    return cause.status ? weir__propagate(error, &cause, NULL) : WEIR_OK;
}

weir_status weir_context_trim(weir_context *context, weir_error *error) {
    weir_status status = weir__context_check(context, error);
    if (status) return status;
    weir__flush_deferred_releases();
    weir__unload_released_libraries(context);
    weir__context_reclaim(context);
    for (size_t i = 0; i < WEIR__POOLS; i++) weir__pool_trim(&context->pools[i]);
    return WEIR_OK;
}
