/* A list of copies of host memory, which the caller makes together with the idle threads of a pool. Any
 * thread. */
#pragma once

#include "async/thread/thread_pool.h"
#include "core/base/region.h"

#include <string.h>

/* The least that is worth sharing, of one transfer's bytes. On some hosts the device is several times slower
 * to reach memory that many cores have just touched, which for a smaller transfer costs more than they save.
 */
enum { WEIR__MIN_PARALLEL_COPY = 8 << 20 };

/* A shorter list is copied before other threads have woken. */
enum { WEIR__MIN_SHARED_LIST = 512 << 10 };

enum { WEIR__MAX_LISTED_COPIES = 512 };

typedef struct {
    char *to;
    const char *from;  /* NULL for zeros */
    size_t begin, end; /* among the bytes of the whole list */
} weir__listed_copy;

typedef struct {
    size_t count, bytes;
    weir__listed_copy copies[WEIR__MAX_LISTED_COPIES];
} weir__copy_list;

static inline void weir__copy_list_clear(weir__copy_list *list) {
    list->count = 0;
    list->bytes = 0;
}

/* Returns false, and does nothing, if the list is full. The copies are made in any order. */
static inline bool weir__copy_list_add(weir__copy_list *list, void *to, const void *from, size_t bytes) {
    if (list->count == WEIR__MAX_LISTED_COPIES) return false;
    list->copies[list->count++] = (weir__listed_copy){to, from, list->bytes, list->bytes + bytes};
    list->bytes += bytes;
    return true;
}

/* Copies a piece at a time, and starts no piece once uv_hrtime() has passed `deadline`. Returns how many
 * bytes are done, from the start of the list. No later byte was touched, and no thread is still copying. */
size_t weir__copy_list_run(const weir__copy_list *list, weir__thread_pool *pool, uint64_t deadline);

/* Copies any number of rows, with no deadline: at once, or through a list if threads are to help. */
typedef struct {
    weir__thread_pool *threads; /* or NULL */
    weir__copy_list list;
} weir__copier;

static inline void weir__copier_begin(weir__copier *copier, weir__thread_pool *threads) {
    copier->threads = threads;
    weir__copy_list_clear(&copier->list);
}

/* Once this has returned, every row has been copied. */
static inline void weir__copier_flush(weir__copier *copier) {
    if (copier->list.count) weir__copy_list_run(&copier->list, copier->threads, UINT64_MAX);
    weir__copy_list_clear(&copier->list);
}

/* The two have the same width and rows. */
static inline void weir__copier_add(weir__copier *copier, weir__region to, weir__region from) {
    for (uint64_t row = 0; row < to.rows; row++) {
        void *target = weir__pointer(weir__region_row(to, row).begin);
        const void *source = weir__pointer(weir__region_row(from, row).begin);
        if (!copier->threads) {
            memcpy(target, source, to.width);
            continue;
        }
        while (!weir__copy_list_add(&copier->list, target, source, to.width)) weir__copier_flush(copier);
    }
}
