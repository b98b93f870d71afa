/* Decides which structures are worth a build. It counts the runs that found no instance, in a table of fixed
 * size, so structures that never repeat cost no memory. Time is counted in runs.
 *
 * While the cache has room, a structure needs a few such misses. To take another's place it needs many, all
 * since that one was last used; so structures that take turns never push each other out. Each eviction of an
 * entry that had not repaid its build makes the next harder, for a while. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WEIR__MISSES_TO_BUILD = 3, WEIR__MISS_SETS = 512, WEIR__MISS_WAYS = 4 };

typedef struct {
    uint64_t hash;
    uint64_t first_at, last_at; /* 0 if it is unused */
    uint32_t count;
} weir__misses;

/* Starts as {0}. */
typedef struct {
    weir__misses table[WEIR__MISS_SETS][WEIR__MISS_WAYS];
    unsigned strictness; /* each step doubles the misses that an eviction needs */
    uint64_t changed_at;
} weir__admission;

/* Counts a miss. The result is valid until the next call. */
weir__misses *weir__note_miss(weir__admission *admission, uint64_t hash, uint64_t now);

/* Starts the count again. */
void weir__forget_misses(weir__misses *misses);

/* Whether they are enough to take the place of entries that have not been used since `first_at`. */
bool weir__may_evict(const weir__admission *admission, const weir__misses *misses);

/* `hits` is how often the entry ran. */
void weir__note_eviction(weir__admission *admission, uint64_t hits, uint64_t now);
