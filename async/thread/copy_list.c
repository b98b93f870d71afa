#include "async/thread/copy_list.h"

#include "core/base/heap.h"

#include <string.h>

/* A piece takes some microseconds. A worker is woken only if there are several pieces for it. */
enum { PIECE_BYTES = 64 << 10, MIN_BYTES_PER_WORKER = 4 * PIECE_BYTES };

typedef struct {
    weir__shared_job job;
    const weir__copy_list *list;
    uint64_t deadline;
    atomic_size_t next_byte; /* whoever moves it on copies the bytes that it passes */
} list_job;

static const weir__listed_copy *find_copy(const weir__copy_list *list, size_t byte) {
    size_t low = 0, high = list->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->copies[middle].end <= byte)
            low = middle + 1;
        else
            high = middle;
    }
    return &list->copies[low];
}

static void copy_piece(const weir__copy_list *list, size_t begin, size_t end) {
    for (const weir__listed_copy *copy = find_copy(list, begin); begin < end; copy++) {
        size_t offset = begin - copy->begin, bytes = WEIR__MIN(copy->end, end) - begin;
        if (copy->from)
            memcpy(copy->to + offset, copy->from + offset, bytes);
        else
            memset(copy->to + offset, 0, bytes);
        begin += bytes;
    }
}

static void copy_pieces(weir__shared_job *shared) {
    list_job *job = WEIR__CONTAINER(shared, list_job, job);
    size_t total = job->list->bytes;
    while (uv_hrtime() <= job->deadline) {
        size_t begin = atomic_fetch_add_explicit(&job->next_byte, PIECE_BYTES, memory_order_relaxed);
        if (begin >= total) return;
        copy_piece(job->list, begin, WEIR__MIN(begin + PIECE_BYTES, total));
    }
}

size_t weir__copy_list_run(const weir__copy_list *list, weir__thread_pool *pool, uint64_t deadline) {
    list_job job = {.job.work = copy_pieces, .list = list, .deadline = deadline};
    size_t workers = list->bytes < WEIR__MIN_SHARED_LIST ? 0 : list->bytes / MIN_BYTES_PER_WORKER;
    weir__thread_pool_share(pool, &job.job, workers);
    size_t taken = atomic_load(&job.next_byte);
    return WEIR__MIN(taken, list->bytes);
}
