#include "core/base/arena.h"

/* A run starts with small blocks, since thousands of small runs may be pending at once. */
enum { SMALL_BLOCK = 4 << 10, BLOCK = 32 << 10, MAX_CACHED_BYTES = 64 << 20 };

/* A burst of runs should not leave all its small blocks behind. */
enum { MAX_SMALL_BLOCKS = 256 };

struct weir__arena_block {
    weir__arena_block *next;
    size_t bytes;
};

static weir__arena_block *take_cached(weir__arena_cache *cache, size_t bytes) {
    if (!cache || (bytes != SMALL_BLOCK && bytes != BLOCK)) return NULL;
    weir__arena_blocks *list = bytes == BLOCK ? &cache->large : &cache->small;
    weir__arena_block *block = list->first;
    if (!block) return NULL;
    list->first = block->next;
    list->count--;
    return block;
}

static bool try_cache(weir__arena_cache *cache, weir__arena_block *block) {
    if (!cache || (block->bytes != SMALL_BLOCK && block->bytes != BLOCK)) return false;
    weir__arena_blocks *list = block->bytes == BLOCK ? &cache->large : &cache->small;
    if (list->count == (block->bytes == BLOCK ? MAX_CACHED_BYTES / BLOCK : MAX_SMALL_BLOCKS)) return false;
    block->next = list->first;
    list->first = block;
    list->count++;
    return true;
}

void *weir__arena_grow(weir__arena *arena, size_t bytes) {
    size_t size = WEIR__MAX(bytes, arena->blocks ? BLOCK : SMALL_BLOCK);
    weir__arena_block *block = take_cached(arena->cache, size);
    if (!block) block = weir__malloc(sizeof *block + size);
    if (!block) return NULL;
    *block = (weir__arena_block){arena->blocks, size};
    arena->blocks = block;
    char *start = (char *)(block + 1);
    arena->next = start + bytes;
    arena->end = start + size;
    return start;
}

void weir__arena_free(weir__arena *arena) {
    for (weir__arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        if (!try_cache(arena->cache, block)) free(block);
    }
    *arena = (weir__arena){0};
}

void weir__arena_cache_free(weir__arena_cache *cache) {
    weir__arena_free(&(weir__arena){.blocks = cache->large.first});
    weir__arena_free(&(weir__arena){.blocks = cache->small.first});
    *cache = (weir__arena_cache){0};
}
