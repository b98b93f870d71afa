/* A request goes: queued (batcher_queue.c), gathered into a tray, replayed, scattered (batcher_tray.c).
 * Every copy is made on the loop, a piece at a time, so a cancel never has to wait for one. */
#pragma once

#include "graph/replay/graph.h"

#include <weir/batcher.h>

typedef struct {
    char *name;
    size_t row_bytes;
} weir__batch_slot;

/* The pinned memory of one batch. Its graphs hold that memory, so a replay has nothing to stage or patch. */
typedef struct {
    weir_batcher *batcher;
    weir__link link;      /* in the batcher's free or finished trays */
    weir_buffer **memory; /* by slot */
    weir__link to_copy;   /* requests, of which the first may be partly copied */
    weir__link gathered;
    size_t slot, byte; /* how far the copy has got */
    size_t rows;       /* gathered */
    weir_priority priority;
} weir__tray;

/* It lies behind its future, in the same allocation. */
typedef struct {
    weir__link link; /* in a queue, or in a list of its tray, until its future is settled */
    weir_batcher *batcher;
    weir__tray *tray;
    size_t rows, first_row;
    uint64_t due;   /* when it has waited long enough for others */
    char *memory[]; /* by slot */
} weir__request;

struct weir_batcher {
    weir__object object;
    weir_runtime *runtime;
    weir__batch_slot *slots; /* the inputs first */
    size_t slot_count, input_count;
    size_t *buckets; /* ascending */
    size_t bucket_count, max_rows, max_queued;
    uint64_t max_delay_ns;

    weir__tray *trays;
    size_t tray_count;
    weir_graph **graphs;      /* by tray, then by bucket */
    weir_device_op **replays; /* of those, with the current bindings */

    weir__link queues[WEIR__PRIORITIES];
    size_t queued_rows;
    weir__link free_trays, finished_trays;
    weir__tray *filling;
    size_t running; /* trays that the device has */
    weir__task task;
    bool busy; /* it holds a reference to itself */

    _Atomic uint64_t counters[WEIR_BATCHER_PADDING_ROWS + 1];
};

static inline weir_future *weir__request_future(weir__request *request) {
    return (weir_future *)request - 1;
}

static inline uint64_t weir__batcher_counted(const weir_batcher *batcher, weir_batcher_counter_id counter) {
    return atomic_load_explicit(&batcher->counters[counter], memory_order_relaxed);
}

/* Only the runtime's thread writes the counters, so this needs no locked instruction. */
static inline void weir__batcher_count(weir_batcher *batcher, weir_batcher_counter_id counter, int64_t more) {
    atomic_store_explicit(&batcher->counters[counter],
                          weir__batcher_counted(batcher, counter) + (uint64_t)more, memory_order_relaxed);
}

/* batcher_graphs.c: gives the trays their memory and their graphs. `error` is clear, and not NULL. */
weir_status weir__batcher_freeze(weir_batcher *batcher, const weir_batcher_options *options,
                                 weir_error *error);

/* batcher_queue.c: the batcher's task. */
void weir__batcher_tend(weir__task *task, uint64_t deadline);

/* batcher_tray.c */

/* The time that is left for copying. */
typedef struct {
    uint64_t deadline;
    size_t bytes; /* since the clock was read */
} weir__copy_budget;

/* These return false if the budget ran out first, and go on from there when they are called again. */
bool weir__tray_gather(weir__tray *tray, weir__copy_budget *budget);
bool weir__tray_scatter(weir__tray *tray, weir__copy_budget *budget);

/* Runs a gathered tray, which joins the finished ones when the device has let go of it. */
void weir__tray_launch(weir__tray *tray);

/* Takes a request out, wherever its copy has got to. */
void weir__tray_drop(weir__tray *tray, weir__request *request);
