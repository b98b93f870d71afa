/* Gives each request a run of its own, for a pipeline that a batcher cannot take. It keeps to the same limits
 * as a batcher. It belongs to one loop's thread, but any may read its counts. */
#pragma once

#include "model.h"
#include "options.h"

#include <weir/future.h>

#include <sys/queue.h>

/* A request that is ready for the device. Its memory is borrowed until on_done() or until it is dropped. */
typedef struct job {
    size_t batch;
    const void **inputs;
    void **outputs;
    uint32_t timeout_ms;    /* from its submission; 0 for none */
    weir_callback *on_done; /* its future is NULL if the run was refused after a wait */
    void *data;

    weir_future *future; /* a reference; NULL while the job waits in a run queue */
    uint64_t queued_ms;
    TAILQ_ENTRY(job) link;
} job;

/* A run, until it has left the device. After a cancel, that is later than its job's callback. */
typedef struct {
    struct run_queue *queue;
    job *job;
    weight_set *weights; /* NULL while there is no run */
} run_slot;

typedef struct run_queue {
    const model *model;
    weir_runtime *runtime;
    const options *limits;
    weight_set *weights; /* borrowed, for the runs that start from now on */
    TAILQ_HEAD(, job) waiting;
    run_slot slots[MAX_IN_FLIGHT];
    _Atomic uint64_t queued, started, ended;
} run_queue;

void run_queue_init(run_queue *self, const model *served, weir_runtime *runtime, const options *limits);

/* Fails with WEIR_ERR_LIMIT if the queue is full. Otherwise the callback comes later. */
weir_status run_queue_submit(run_queue *self, job *added, weir_error *error);

/* Takes out a job that has no future yet. It gets no callback. */
void run_queue_drop(run_queue *self, job *dropped);
