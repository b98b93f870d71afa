/* Grows a context's device pool off the loop, one attempt at a time, and learns how large it can become. */
#pragma once

#include "async/thread/thread_pool.h"
#include "core/memory/pool.h"

typedef struct weir__pool_growth {
    weir__pool *pool;
    weir__thread_pool *threads;
    void (*on_ended)(struct weir__pool_growth *growth); /* called before anything else can take the memory */
    size_t device_bytes;
    size_t ceiling;    /* a guess at how large the pool can become */
    uint64_t ended_at; /* by uv_hrtime() */
    bool running;
    bool failed; /* the last attempt, for `bytes`, with `error` */

    /* While it is running, another thread has the rest. */
    weir__job job;
    size_t bytes, max_chunk, new_ceiling;
    weir__block *block;
    weir_error error;
} weir__pool_growth;

void weir__pool_growth_init(weir__pool_growth *growth, weir__pool *pool, weir__thread_pool *threads,
                            void (*on_ended)(weir__pool_growth *growth));

/* Tries for a new chunk of `bytes` up to `max_chunk`, and trims the pool if only that makes room. With 0
 * bytes it only looks for memory that has come free elsewhere. It does nothing while an attempt is running.
 */
void weir__pool_growth_start(weir__pool_growth *growth, size_t bytes, size_t max_chunk);

/* Whether a block of this size is within the cap and the device's memory. */
bool weir__could_ever_fit(weir__pool_growth *growth, size_t bytes);

/* The size of a block that can be had now, or by growing. */
static inline size_t weir__largest_obtainable(const weir__pool_growth *growth) {
    return weir__pool_room(growth->pool, growth->ceiling);
}
