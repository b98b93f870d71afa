/* Runs one model on one loop's runtime. It belongs to that loop's thread, but any may read its stats. */
#pragma once

#include "run_queue.h"

#include <weir/batcher.h>

typedef enum {
    OUTCOME_OK,
    OUTCOME_INVALID,
    OUTCOME_OVERLOADED,
    OUTCOME_TIMEOUT,
    OUTCOME_CANCELLED,
    OUTCOME_FAILED,
    OUTCOME_COUNT
} outcome;

/* Each bucket's upper bound is twice the one before, and an extra bucket at the end has no bound. */
enum { DURATION_BUCKETS = 18, FIRST_BUCKET_NS = 62500 };

typedef struct {
    _Atomic uint64_t outcomes[OUTCOME_COUNT];
    _Atomic uint64_t durations[DURATION_BUCKETS + 1], total_ns;
} runner_stats;

typedef struct {
    model *model;
    const options *limits;
    weir_batcher *batcher; /* NULL if requests can neither share a batch nor all replay one graph */
    run_queue lone_runs;   /* for those */
    weight_set *weights;
    weight_set *old_weights; /* that batches on the device may still have */
    size_t reloads_seen;
    atomic_size_t pending;       /* jobs that have been submitted and not answered */
    atomic_size_t json_requests; /* on the thread pool, waiting or not */
    runner_stats stats;
} runner;

/* Starting blocks. Stop a runner whether or not it started, once nothing is pending. */
weir_status runner_start(runner *self, model *served, weir_runtime *runtime, const options *limits,
                         weir_error *error);
void runner_stop(runner *self, uv_mutex_t *readers_lock);

/* Moves to the model's latest weights, as a submit does too, and lets go of the old ones once the device has.
 * Call it again later until it returns true. */
bool runner_settle_weights(runner *self);

/* Fails with WEIR_ERR_LIMIT if a new request would pass --max-queue, counting those that wait for JSON. */
weir_status runner_admit(const runner *self, weir_error *error);

/* As weir_batcher_submit(), for any pipeline. Call runner_done() from the callback. */
weir_status runner_submit(runner *self, job *added, weir_error *error);
void runner_done(runner *self, job *ended);

/* Returns true if the job has ended here, with no callback. Otherwise the callback comes soon. */
bool runner_cancel(runner *self, job *cancelled);

/* Counts of batches, or of lone runs. Another thread needs the service's lock for these. */
typedef struct {
    uint64_t started, ended;
} runner_progress;

runner_progress runner_read_progress(const runner *self);
uint64_t runner_queued(const runner *self);

void runner_record(runner *self, outcome how, uint64_t nanoseconds);
