/* The batcher's state. A request joins the queue for its sizes (submit.c), which becomes a batch (schedule.c)
 * that is gathered, run and scattered (batch.c). The batcher has no thread or libuv handle of its own: it
 * runs from a timer of the runtime's. Rows are copied a piece at a time, and only within a turn, so a cancel
 * never has to wait for a copy. */
#pragma once

#include "async/runtime/extension.h"
#include "core/base/deferred_release.h"

#include <pthread.h>
#include <weir/batcher.h>

enum { WEIR__BATCHER_PRIORITIES = WEIR_PRIORITY_HIGH + 1, WEIR__QUEUE_CHAINS = 256 };
enum { WEIR__MAX_BATCH_DIMENSIONS = 256 };

#define WEIR__NO_DIMENSION SIZE_MAX

typedef struct {
    char *name;
    size_t row_bytes;     /* if the batcher has `build` */
    uint32_t padded_axes; /* a bit for each */
} weir__batch_slot;

/* The requests that can share a batch. It lasts while it has requests or shapes. */
typedef struct {
    weir__link in_chain;
    weir__link in_waiting;                         /* while it has requests */
    weir__link requests[WEIR__BATCHER_PRIORITIES]; /* by priority, the oldest first */
    size_t rows;                                   /* of those */
    struct weir__batch_shape **shapes;             /* by bucket; NULL where there is none */
    size_t shape_count;
    /* Unless it is 0, each request has this many and runs alone, on the first of the shapes. */
    size_t own_rows;
    size_t sizes[]; /* by dimension: the padded one is rounded up, and the batch is 0 */
} weir__batch_queue;

/* A shape on the memory of one batch. Its op holds that memory, so a replay has nothing to stage or patch. */
typedef struct {
    weir_device_op *op;
    weir_device_op *replay; /* NULL until the op is frozen */
    char **pinned;          /* by slot; NULL for a slot that is empty or unused */
} weir__placed_shape;

typedef enum {
    WEIR__SHAPE_BUILDING,
    WEIR__SHAPE_READY,
    WEIR__SHAPE_FAILED,
    WEIR__SHAPE_MIXES_ROWS /* may_batch has refused it */
} weir__shape_state;

/* A queue's sizes with a bucket's rows, and all that a batch of those needs. */
typedef struct weir__batch_shape {
    weir__batch_queue *queue;
    size_t bucket, rows;
    weir__shape_state state;
    weir__link by_use;  /* among the batcher's */
    uint64_t last_used; /* by the count of batches */
    size_t users;       /* batches, and the builder */
    size_t eager_runs;
    size_t runs_to_freeze;
    atomic_size_t graph_count;
    /* Once either is set, whoever holds shapes_lock may read what building has set. */
    atomic_bool has_run, is_inherited;
    weir__deferred_release release;

    /* Building sets the rest. */
    weir_error error;
    weir_device_op *op;   /* the program's, with copies to and from each slot that kernels use */
    weir_tensor *tensors; /* by slot */
    struct weir__slot_use {
        weir_type type; /* 0 if the op has no use for it */
        bool by_kernels;
        size_t row_bytes;
    } *uses;
    size_t input_row_bytes, output_row_bytes; /* of all slots together */
    size_t node_count, arena_bytes;
    size_t buffer_bytes; /* that its op holds, such as weights */
    size_t own_bytes;    /* of those, above what shapes share */
    bool calls_libraries, mixes_rows;
    size_t placed_count;
    weir__placed_shape placed[]; /* by batch */
} weir__batch_shape;

/* One batch, which is used again and again. */
typedef struct {
    weir_batcher *batcher;
    weir__link link; /* in the batcher's free or finished batches */
    weir__batch_shape *shape;
    weir__link to_copy;  /* requests whose rows are to be copied in, or out; the first may be partly copied */
    weir__link gathered; /* requests whose rows are in */
    size_t slot, byte;   /* how far the copy has got */
    size_t taken_rows;   /* from the queue */
    size_t rows;         /* gathered */
    weir_priority priority;
    uint64_t binds; /* the batcher's, when it was launched */
    uint64_t launched_at;

    /* What all its shapes share. Only building uses these. It replaces one that is too small, and earlier
     * shapes keep the old. */
    weir_buffer **pinned; /* by slot */
    weir_buffer *arena;
} weir__batch;

/* The state of a request's future. */
typedef struct {
    weir__link link; /* in its queue, or in a list of its batch, until it has completed */
    weir_future *future;
    weir_batcher *batcher;
    weir__batch_queue *queue;
    weir__batch *batch; /* NULL while it is queued */
    size_t rows, first_row;
    size_t length;       /* along the padded dimension */
    size_t max_requests; /* in its batch; it halves each time that a batch fails with it */
    uint64_t submitted_at;
    weir_output_allocator *allocate; /* or NULL */
    char *memory[];                  /* by slot */
} weir__batch_request;

/* The one job that a batcher has off the loop: building a shape, or freezing it for a batch. */
typedef struct {
    weir__job job;
    weir__batch_shape *shape; /* NULL while there is no job */
    weir__batch *batch;       /* to freeze for */
    weir_device_op *replay;   /* the result of that, or NULL */
    uint64_t rest_until;      /* by uv_hrtime(); the job sets it */
    bool pauses_in_set_up;    /* since the batcher that this one replaces is still serving */
} weir__batch_builder;

struct weir_batcher {
    weir__object object;
    weir_runtime *runtime;
    weir_batch_function *build;       /* only during set-up */
    weir_batch_function_at *build_at; /* or NULL */
    bool (*may_batch)(void *data, const size_t *sizes);
    void *data;
    void (*destroy_data)(void *data);

    weir__batch_slot *slots; /* the inputs first */
    size_t slot_count, input_count;
    weir_dimension *dimensions;
    size_t dimension_count, batch_dimension, padded_dimension;
    size_t *buckets; /* ascending */
    size_t bucket_count, max_rows, max_queued, max_graph_bytes;
    size_t max_arena_bytes; /* of the largest shape */
    uint64_t max_delay_ns;

    weir__batch *batches;
    size_t batch_count;
    weir_device_op *bindings; /* an empty op that holds them, or NULL */
    uint64_t binds;           /* how often those have been replaced */

    weir__link chains[WEIR__QUEUE_CHAINS]; /* of all queues, by the hash of their sizes */
    weir__link waiting;                    /* queues that have requests */
    weir__link shapes;                     /* the least recently used first */
    pthread_mutex_t shapes_lock; /* for changes to that list, which another batcher's set-up may read */
    size_t node_count;           /* of the shapes' ops */
    /* Of their buffers: the least that any has had, and what all have above that. */
    size_t shared_bytes, own_bytes;
    weir__batch_builder builder;

    weir__link free_batches, finished_batches;
    weir__batch *filling; /* or NULL */
    size_t running;       /* batches that the device has */
    weir_tensor *outputs; /* room for one request's */
    weir__timer timer;
    bool holds_itself; /* a reference, for as long as it has requests or a job */
    weir__deferred_release release;

    _Atomic uint64_t counters[WEIR_BATCHER_GRAPH_BYTES + 1];
};

static inline uint64_t weir__batcher_counted(const weir_batcher *batcher, weir_batcher_counter_id counter) {
    return atomic_load_explicit(&batcher->counters[counter], memory_order_relaxed);
}

static inline void weir__batcher_count(weir_batcher *batcher, weir_batcher_counter_id counter, int64_t more) {
    weir__count_up(&batcher->counters[counter], (uint64_t)more);
}

/* Has the batcher look at its queues and its batches in this turn or the next. */
static inline void weir__batcher_wake(weir_batcher *batcher) {
    weir__runtime_start_timer(batcher->runtime, &batcher->timer, 0);
}

/* Besides the batch. */
static inline size_t weir__other_dimension_count(const weir_batcher *batcher) {
    return batcher->dimension_count - (batcher->batch_dimension != WEIR__NO_DIMENSION);
}

/* The smallest bucket that holds these rows, or else the largest. */
static inline size_t weir__bucket_for(const weir_batcher *batcher, const weir__batch_queue *queue,
                                      size_t rows) {
    if (queue->own_rows) return 0;
    size_t bucket = 0;
    while (bucket + 1 < batcher->bucket_count && batcher->buckets[bucket] < rows) bucket++;
    return bucket;
}

static inline weir__placed_shape *weir__placed(weir__batch_shape *shape, const weir__batch *batch) {
    return &shape->placed[batch - batch->batcher->batches];
}

/* The size to which a queue's requests are padded, or 0 if the batcher pads nothing. */
static inline size_t weir__padded_length(const weir_batcher *batcher, const weir__batch_queue *queue) {
    return batcher->padded_dimension == WEIR__NO_DIMENSION ? 0 : queue->sizes[batcher->padded_dimension];
}
