/* Runs one model on one loop's runtime. It belongs to that loop's thread, but any may read its stats. */
#pragma once

#include "model.h"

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

enum { BATCHER_COUNTERS = WEIR_BATCHER_GRAPH_BYTES + 1 };

typedef struct {
    _Atomic uint64_t outcomes[OUTCOME_COUNT], failed_ns;
    /* Of the successes. */
    _Atomic uint64_t durations[DURATION_BUCKETS + 1], total_ns, reading_ns, writing_ns, rows;
    _Atomic uint64_t last_ns; /* by uv_hrtime() */
} runner_stats;

/* When a request reached each stage, by uv_hrtime(). */
typedef struct {
    uint64_t arrived, submitted, ran, answered;
} request_times;

/* A revision on this loop. */
typedef struct {
    const revision *revision;
    weir_batcher *batcher; /* NULL if there is none */
    size_t load;           /* tells it from every other on this runner */
    size_t requests;       /* that use it */
} deployment;

typedef struct {
    model *model;
    size_t loop;
    uv_mutex_t *readers_lock; /* guards the batchers' pointers and `retired` against other threads */
    deployment deployments[2];
    deployment *current, *previous;     /* which are those two */
    uint64_t retired[BATCHER_COUNTERS]; /* the sums of earlier batchers */
    size_t loads_seen;
    atomic_size_t pending;       /* requests that have been submitted and not answered */
    atomic_size_t json_requests; /* on the thread pool, waiting or not */
    runner_stats stats;
} runner;

/* The loop may use it once its model has loaded. Stop it once nothing is pending. */
void runner_init(runner *self, model *served, size_t loop, uv_mutex_t *readers_lock);
void runner_stop(runner *self);

/* What new requests use, after moving to the model's latest revision. */
deployment *runner_current(runner *self);

/* Moves to the latest revision too, and releases the one before once it is idle. Call it again later until it
 * returns true. */
bool runner_settle(runner *self);

/* Fails with WEIR_ERR_LIMIT if a new request would pass --max-queue, counting those that wait for JSON. */
weir_status runner_admit(const runner *self, weir_error *error);

/* Over all revisions. Another thread needs the readers' lock. */
uint64_t runner_counter(const runner *self, weir_batcher_counter_id counter);

/* For sums over loops. The first takes a weir_batcher_counter_id, and the second takes STAT() of a field. */
typedef uint64_t runner_reader(const runner *from, size_t which);
runner_reader runner_read_counter, runner_read_stat;
#define STAT(field) offsetof(runner_stats, field)

void runner_record_failure(runner *self, outcome how, uint64_t nanoseconds);
void runner_record_success(runner *self, size_t rows, const request_times *times);
