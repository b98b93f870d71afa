/* Memory that is handed out piece by piece and released all at once. Starts as {0}. One thread at a time. */
#pragma once

#include "core/base/heap.h"

typedef struct weir__arena_block weir__arena_block;

enum { WEIR__ARENA_BLOCK_SIZES = 3 };

typedef struct {
    weir__arena_block *first;
    size_t count;
} weir__arena_blocks;

/* Blocks kept for the next arena, so that a steady load does not go back to malloc. Starts as {0}. */
typedef struct {
    weir__arena_blocks by_size[WEIR__ARENA_BLOCK_SIZES];
} weir__arena_cache;

typedef struct {
    char *next, *end;
    weir__arena_block *blocks;
    weir__arena_cache *cache; /* may be NULL */
} weir__arena;

/* The slow path of weir__arena_take(). */
WEIR__FOR_PIPELINE void *weir__arena_grow(weir__arena *arena, size_t bytes);

/* Leaves the arena as {0}. */
WEIR__FOR_PIPELINE void weir__arena_free(weir__arena *arena);
void weir__arena_cache_free(weir__arena_cache *cache);

/* Aligned to eight bytes and not cleared; or NULL. */
static inline void *weir__arena_take(weir__arena *arena, size_t bytes) {
    bytes = (bytes + 7) & ~(size_t)7;
    if (!arena->next || bytes > (size_t)(arena->end - arena->next)) return weir__arena_grow(arena, bytes);
    arena->next += bytes;
    return arena->next - bytes;
}

#define WEIR__TAKE(arena, type, count) ((type *)weir__arena_take(arena, (count) * sizeof(type)))
