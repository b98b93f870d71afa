#include "core/base/arena.h"

/* An arena starts with small blocks, since thousands of small runs may be pending at once. A cache keeps few
 * of those, so that a burst does not leave them all behind. */
static const struct {
    size_t bytes, max_cached;
} block_sizes[WEIR__ARENA_BLOCK_SIZES] = {{2 << 10, 256}, {8 << 10, 256}, {32 << 10, 2048}};

struct weir__arena_block {
    weir__arena_block *next;
    size_t bytes;
};

/* The index of the size of the block that follows this one, which may be NULL. */
static size_t next_size(const weir__arena_block *block) {
    size_t index = 0;
    while (block && index + 1 < WEIR__ARENA_BLOCK_SIZES && block_sizes[index].bytes <= block->bytes) index++;
    return index;
}

static weir__arena_block *take_cached(weir__arena_blocks *list) {
    weir__arena_block *block = list->first;
    if (!block) return NULL;
    list->first = block->next;
    list->count--;
    return block;
}

static bool try_cache(weir__arena_cache *cache, weir__arena_block *block) {
    for (size_t index = 0; cache && index < WEIR__ARENA_BLOCK_SIZES; index++) {
        weir__arena_blocks *list = &cache->by_size[index];
        if (block->bytes != block_sizes[index].bytes || list->count == block_sizes[index].max_cached)
            continue;
        block->next = list->first;
        list->first = block;
        list->count++;
        return true;
    }
    return false;
}

void *weir__arena_grow(weir__arena *arena, size_t bytes) {
    size_t index = next_size(arena->blocks), size = WEIR__MAX(bytes, block_sizes[index].bytes);
    bool may_be_cached = arena->cache && size == block_sizes[index].bytes;
    weir__arena_block *block = may_be_cached ? take_cached(&arena->cache->by_size[index]) : NULL;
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
    for (size_t index = 0; index < WEIR__ARENA_BLOCK_SIZES; index++)
        weir__arena_free(&(weir__arena){.blocks = cache->by_size[index].first});
    *cache = (weir__arena_cache){0};
}
