/* The batcher's state. A request is queued (queue.c), and then gathered into a batch, replayed and scattered
 * (batch.c). The batcher has no thread or libuv handle of its own: it runs from a timer of the runtime's.
 * Rows are copied a piece at a time, and only within a turn, so a cancel never has to wait for a copy. */
#pragma once

#include "async/runtime/extension.h"

#include <weir/batcher.h>

enum { WEIR__BATCHER_QUEUES = WEIR_PRIORITY_HIGH + 1 };

typedef struct {
    char *name;
    size_t row_bytes;
} weir__batch_slot;

/* One batch and its pinned memory, which is used again and again. Its graphs hold that memory, so a replay
 * has nothing to stage or patch. */
typedef struct {
    weir_batcher *batcher;
    weir__link link;      /* in the batcher's free or finished batches */
    weir_buffer **memory; /* by slot */
    weir__link to_copy;  /* requests whose rows are to be copied in, or out; the first may be partly copied */
    weir__link gathered; /* requests whose rows are in */
    size_t slot, byte;   /* how far the copy has got */
    size_t taken_rows;   /* from the queue */
    size_t rows;         /* gathered */
    weir_priority priority;
    uint64_t binds; /* the batcher's, when it was launched */
} weir__batch;

/* The state of a request's future. */
typedef struct {
    weir__link link; /* in a queue, or in a list of its batch, until it has completed */
    weir_future *future;
    weir_batcher *batcher;
    weir__batch *batch; /* NULL while it is queued */
    size_t rows, first_row;
    uint64_t due;   /* when it has waited long enough for others */
    char *memory[]; /* by slot */
} weir__batch_request;

struct weir_batcher {
    weir__object object;
    weir_runtime *runtime;
    weir__batch_slot *slots; /* the inputs first */
    size_t slot_count, input_count;
    size_t input_row_bytes, output_row_bytes; /* of all slots together */
    size_t *buckets;                          /* ascending */
    size_t bucket_count, max_rows, max_queued;
    uint64_t max_delay_ns;

    weir__batch *batches;
    size_t batch_count;
    weir_graph **graphs;      /* by batch, then by bucket */
    weir_device_op **replays; /* of those, with the current bindings */
    uint64_t binds;           /* how often those have been replaced */

    weir__link queues[WEIR__BATCHER_QUEUES]; /* by priority */
    size_t queued_rows;
    weir__link free_batches, finished_batches;
    weir__batch *filling; /* or NULL */
    size_t running;       /* batches that the device has */
    weir__timer timer;
    bool holds_itself; /* a reference, for as long as it has requests */

    _Atomic uint64_t counters[WEIR_BATCHER_STALE_BATCHES + 1];
};

static inline uint64_t weir__batcher_counted(const weir_batcher *batcher, weir_batcher_counter_id counter) {
    return atomic_load_explicit(&batcher->counters[counter], memory_order_relaxed);
}

static inline void weir__batcher_count(weir_batcher *batcher, weir_batcher_counter_id counter, int64_t more) {
    weir__count_up(&batcher->counters[counter], (uint64_t)more);
}

/* Has the batcher look at its queue and its batches in this turn or the next. */
static inline void weir__batcher_wake(weir_batcher *batcher) {
    weir__runtime_start_timer(batcher->runtime, &batcher->timer, 0);
}
