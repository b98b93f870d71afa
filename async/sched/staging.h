/* Plain host memory is copied through fixed pinned blocks, of two sizes: small ones, and chunks of large
 * copies. */
#pragma once

#include "async/sched/kind.h"

/* The blocks of one size. */
typedef struct {
    size_t count, free_count;
    cu_address *free;
    weir__step_queue waiters;
} weir__staging_blocks;

/* Starts as {0}. */
typedef struct {
    weir__pool *pool;
    weir__block *memory;
    weir__staging_blocks small, large;
} weir__staging;

/* The state of a step that stages starts with this. */
typedef struct {
    weir__host_work work;
    cu_address block; /* or 0 */
} weir__staged;

/* Takes `bytes` of the context's pinned memory, or a default amount for 0. Destroy it after a failure too,
 * while the context lives. `error` is not NULL. */
weir_status weir__staging_init(weir__staging *staging, weir_context *context, size_t bytes,
                               weir_error *error);
void weir__staging_destroy(weir__staging *staging);

/* Gives the step a block for at most WEIR__STAGING_CHUNK bytes; or makes it wait, and returns false. */
bool weir__staging_acquire(weir__step *step, size_t bytes);

/* Passes the step's block on, if it has one. It takes the same `bytes`. */
void weir__staging_release(weir__step *step, size_t bytes);

/* The same two for a holder that cannot wait. The first returns 0 if no block is free. */
cu_address weir__staging_try_take(weir__staging *staging, size_t bytes);
void weir__staging_give(weir__staging *staging, size_t bytes, cu_address block);
