/* Free blocks lie in bins by size, eight to each power of two, and merge with their free neighbours. */
#include "core/memory/pool.h"

#include "core/context/context.h"

#include <string.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define CHUNK_ALIGNMENT (2 * MIB)
#define LARGEST_SPARE_CHUNK (256 * MIB)
#define LARGEST_GUARDED_CHUNK (64 * MIB)
#define LARGEST_BLOCK ((size_t)1 << 60)
enum { BIN_SCAN_LIMIT = 16 };

/* These exist only in a program built with AddressSanitizer. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __asan_poison_memory_region(const volatile void *, size_t) __attribute__((weak, visibility("default")));
void __asan_unpoison_memory_region(const volatile void *, size_t)
    __attribute__((weak, visibility("default")));
/* NOLINTEND(bugprone-reserved-identifier) */

static void forbid(const weir__block *block) {
    if (block->guarded) __asan_poison_memory_region(weir__pointer(block->address), block->bytes);
}

static void permit(const weir__block *block, size_t bytes) {
    if (block->guarded) __asan_unpoison_memory_region(weir__pointer(block->address), bytes);
}

static unsigned bin_of(size_t bytes) {
    unsigned power = 63 - (unsigned)__builtin_clzll(bytes | 8);
    return power * 8 + (unsigned)((bytes >> (power - 3)) & 7);
}

static void add_to_bin(weir__pool *pool, weir__block *block) {
    unsigned bin = bin_of(block->bytes);
    block->is_free = true;
    block->previous = NULL;
    block->next = pool->bins[bin];
    if (block->next) block->next->previous = block;
    pool->bins[bin] = block;
    pool->occupied[bin / 64] |= 1ULL << bin % 64;
}

static void remove_from_bin(weir__pool *pool, weir__block *block) {
    unsigned bin = bin_of(block->bytes);
    block->is_free = false;
    if (block->next) block->next->previous = block->previous;
    *(block->previous ? &block->previous->next : &pool->bins[bin]) = block->next;
    if (!pool->bins[bin]) pool->occupied[bin / 64] &= ~(1ULL << bin % 64);
}

static weir__block *first_in_bins_from(const weir__pool *pool, unsigned bin) {
    for (unsigned word = bin / 64; word < WEIR__LENGTH(pool->occupied); word++) {
        uint64_t bits = pool->occupied[word] & (word == bin / 64 ? ~0ULL << bin % 64 : ~0ULL);
        if (bits) return pool->bins[word * 64 + (unsigned)__builtin_ctzll(bits)];
    }
    return NULL;
}

static weir__block *find_fit(const weir__pool *pool, size_t bytes) {
    unsigned bin = bin_of(bytes), scanned = 0;
    weir__block *larger = pool->exact ? NULL : first_in_bins_from(pool, bin + 1);
    for (weir__block *block = pool->bins[bin]; block; block = block->next) {
        if (pool->exact ? block->bytes == bytes : block->bytes >= bytes) return block;
        if (larger && ++scanned == BIN_SCAN_LIMIT) break;
    }
    return larger;
}

static size_t block_size(const weir__pool *pool, size_t bytes) {
    /* Advice and migration go by pages, which two managed buffers should not share. */
    if (pool->memory == WEIR_MEMORY_MANAGED) return weir__round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
    return pool->exact ? bytes : weir__round_up(bytes, WEIR__POOL_ALIGNMENT);
}

/* Puts the first `bytes` of a block that is in no bin to use. With no memory to split it, all of it is. */
static void carve(weir__pool *pool, weir__block *block, size_t bytes) {
    size_t size = block_size(pool, bytes);
    weir__block *rest = block->bytes > size ? weir__malloc(sizeof *rest) : NULL;
    if (rest) {
        *rest = *block;
        rest->address += size;
        rest->bytes -= size;
        rest->before = block;
        if (rest->after) rest->after->before = rest;
        block->after = rest;
        block->bytes = size;
        add_to_bin(pool, rest);
    }
    pool->in_use += block->bytes;
    permit(block, bytes);
}

weir__block *weir__pool_take(weir__pool *pool, size_t bytes) {
    if (bytes > LARGEST_BLOCK) return NULL;
    pthread_mutex_lock(&pool->lock);
    weir__block *block = find_fit(pool, block_size(pool, bytes));
    if (block) {
        remove_from_bin(pool, block);
        carve(pool, block, bytes);
    }
    pthread_mutex_unlock(&pool->lock);
    return block;
}

static void absorb_next(weir__block *block) {
    weir__block *next = block->after;
    block->bytes += next->bytes;
    block->after = next->after;
    if (block->after) block->after->before = block;
    free(next);
}

void weir__pool_give(weir__pool *pool, weir__block *block) {
    if (!block || weir__forked()) return;
    forbid(block);
    pthread_mutex_lock(&pool->lock);
    pool->in_use -= block->bytes;
    if (block->after && block->after->is_free) {
        remove_from_bin(pool, block->after);
        absorb_next(block);
    }
    if (block->before && block->before->is_free) {
        block = block->before;
        remove_from_bin(pool, block);
        absorb_next(block);
    }
    add_to_bin(pool, block);
    pthread_mutex_unlock(&pool->lock);
}

static cu_result driver_allocate(const weir__pool *pool, size_t bytes, cu_address *address) {
    const weir__driver *driver = pool->context->driver;
    WEIR__WITHIN(pool->context);
    if (pool->memory == WEIR_MEMORY_DEVICE) return driver->MemAlloc(address, bytes);
    if (pool->memory == WEIR_MEMORY_MANAGED)
        return driver->MemAllocManaged(address, bytes, CU__MEM_ATTACH_GLOBAL);
    void *memory = NULL;
    cu_result result =
        driver->MemHostAlloc(&memory, bytes, CU__MEMHOSTALLOC_PORTABLE | CU__MEMHOSTALLOC_DEVICEMAP);
    *address = (uintptr_t)memory;
    return result;
}

/* Counts a new chunk against the cap before the driver is asked, so that two threads cannot both fit it.
 * Chunks grow with the pool, which keeps their number small. Returns the size, or 0 past the cap. */
static size_t book_chunk(weir__pool *pool, size_t least, bool with_spare) {
    pthread_mutex_lock(&pool->lock);
    size_t room = (pool->cap - pool->reserved) & ~(size_t)(pool->exact ? 0 : WEIR__POOL_ALIGNMENT - 1);
    size_t wanted = WEIR__MAX(least, WEIR__MIN(pool->reserved / 2, LARGEST_SPARE_CHUNK));
    wanted = with_spare && !pool->exact ? weir__round_up(wanted, CHUNK_ALIGNMENT) : least;
    size_t booked = least <= room ? WEIR__MIN(wanted, room) : 0;
    pool->reserved += booked;
    pthread_mutex_unlock(&pool->lock);
    return booked;
}

static cu_result new_chunk(weir__pool *pool, weir__block *chunk, size_t least, bool with_spare) {
    chunk->bytes = book_chunk(pool, least, with_spare);
    if (!chunk->bytes) return CU__ERROR_OUT_OF_MEMORY;
    cu_result result = driver_allocate(pool, chunk->bytes, &chunk->address);
    if (result) {
        pthread_mutex_lock(&pool->lock);
        pool->reserved -= chunk->bytes;
        pthread_mutex_unlock(&pool->lock);
    }
    return result;
}

static void explain_shortage(weir__pool *pool, size_t bytes, bool capped, weir_error *error) {
    size_t in_use = weir__pool_in_use(pool), reserved = weir__pool_reserved(pool);
    weir_fail(error, WEIR_ERR_NO_MEMORY,
              "cannot allocate %zu bytes of %s memory: %s; the pool holds %zu bytes, %zu of them in use%s",
              bytes,
              pool->memory == WEIR_MEMORY_DEVICE   ? "device"
              : pool->memory == WEIR_MEMORY_PINNED ? "pinned"
                                                   : "managed",
              capped ? "that is past the pool's cap" : "the driver has no more", reserved, in_use,
              reserved >= in_use && reserved - in_use >= bytes ? " (weir_context_trim may help)" : "");
}

weir__block *weir__pool_allocate(weir__pool *pool, size_t bytes, weir_error *error) {
    weir__block *block = weir__pool_take(pool, bytes);
    if (block) return block;
    if (!(block = weir__calloc(1, sizeof *block))) {
        weir__no_memory(error);
        return NULL;
    }
    size_t least = block_size(pool, WEIR__MIN(bytes, LARGEST_BLOCK));
    cu_result result = new_chunk(pool, block, least, true);
    if (result == CU__ERROR_OUT_OF_MEMORY && block->bytes > least)
        result = new_chunk(pool, block, least, false);
    if (result) {
        if (result == CU__ERROR_OUT_OF_MEMORY)
            explain_shortage(pool, bytes, !block->bytes, error);
        else
            weir__driver_status(pool->context, result, "allocating memory", error);
        free(block);
        return NULL;
    }
    block->guarded =
        __asan_poison_memory_region && pool->context->driver->is_cpu && block->bytes <= LARGEST_GUARDED_CHUNK;
    forbid(block);
    pthread_mutex_lock(&pool->lock);
    carve(pool, block, bytes);
    pthread_mutex_unlock(&pool->lock);
    return block;
}

static weir__block *detach_unused_chunks(weir__pool *pool) {
    weir__block *unused = NULL;
    pthread_mutex_lock(&pool->lock);
    for (unsigned bin = 0; bin < WEIR__POOL_BINS; bin++) {
        for (weir__block *block = pool->bins[bin], *next; block; block = next) {
            next = block->next;
            if (block->before || block->after) continue;
            remove_from_bin(pool, block);
            pool->reserved -= block->bytes;
            block->next = unused;
            unused = block;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return unused;
}

void weir__pool_trim(weir__pool *pool) {
    const weir__driver *driver = pool->context->driver;
    WEIR__WITHIN(pool->context);
    for (weir__block *chunk = detach_unused_chunks(pool), *next; chunk; chunk = next) {
        next = chunk->next;
        permit(chunk, chunk->bytes);
        if (pool->memory != WEIR_MEMORY_PINNED)
            driver->MemFree(chunk->address);
        else
            driver->MemFreeHost(weir__pointer(chunk->address));
        free(chunk);
    }
}

static size_t read_locked(weir__pool *pool, const size_t *field) {
    pthread_mutex_lock(&pool->lock);
    size_t value = *field;
    pthread_mutex_unlock(&pool->lock);
    return value;
}

size_t weir__pool_largest_piece(weir__pool *pool, size_t ceiling) {
    pthread_mutex_lock(&pool->lock);
    size_t most = WEIR__MIN(pool->cap, ceiling), piece = most - WEIR__MIN(pool->reserved, most);
    size_t word = WEIR__LENGTH(pool->occupied);
    while (word && !pool->occupied[word - 1]) word--;
    if (word) {
        size_t last_bin = word * 64 - 1 - (size_t)__builtin_clzll(pool->occupied[word - 1]);
        piece = WEIR__MAX(piece, pool->bins[last_bin]->bytes);
    }
    pthread_mutex_unlock(&pool->lock);
    return piece;
}

size_t weir__pool_in_use(weir__pool *pool) {
    return read_locked(pool, &pool->in_use);
}

size_t weir__pool_reserved(weir__pool *pool) {
    return read_locked(pool, &pool->reserved);
}

void weir__pool_init(weir__pool *pool, weir_context *context, weir_memory memory, size_t cap) {
    const char *exact = getenv("WEIR_EXACT_ALLOCATIONS");
    *pool = (weir__pool){.context = context, .memory = memory, .cap = cap ? cap : SIZE_MAX};
    pool->exact = memory == WEIR_MEMORY_DEVICE && exact && strcmp(exact, "1") == 0;
    pthread_mutex_init(&pool->lock, NULL);
}

void weir__pool_destroy(weir__pool *pool) {
    weir__pool_trim(pool);
    pthread_mutex_destroy(&pool->lock);
}
