#include "core/base/arena.h"

/* A run starts with small blocks, since thousands of small runs may be pending at once. */
enum { SMALL_BLOCK = 4 << 10, BLOCK = 32 << 10, MAX_CACHED_BYTES = 64 << 20 };

struct weir__arena_block {
    weir__arena_block *next;
    size_t bytes;
};

void *weir__arena_grow(weir__arena *arena, size_t bytes) {
    size_t size = WEIR__MAX(bytes, arena->blocks ? BLOCK : SMALL_BLOCK);
    weir__arena_block *block = size == BLOCK && arena->cache ? arena->cache->blocks : NULL;
    if (block) {
        arena->cache->blocks = block->next;
        arena->cache->bytes -= BLOCK;
    } else {
        block = weir__malloc(sizeof *block + size);
        if (!block) return NULL;
    }
    *block = (weir__arena_block){arena->blocks, size};
    arena->blocks = block;
    char *start = (char *)(block + 1);
    arena->next = start + bytes;
    arena->end = start + size;
    return start;
}

void weir__arena_free(weir__arena *arena) {
    weir__arena_cache *cache = arena->cache;
    for (weir__arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        if (cache && block->bytes == BLOCK && cache->bytes < MAX_CACHED_BYTES) {
            block->next = cache->blocks;
            cache->blocks = block;
            cache->bytes += BLOCK;
        } else {
            free(block);
        }
    }
    *arena = (weir__arena){0};
}

void weir__arena_cache_free(weir__arena_cache *cache) {
    weir__arena_free(&(weir__arena){.blocks = cache->blocks});
    *cache = (weir__arena_cache){0};
}
