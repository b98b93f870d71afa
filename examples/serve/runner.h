/* Runs one model on one loop's runtime. It belongs to that loop's thread, but any may read its stats. */
#pragma once

#include "model.h"
#include "options.h"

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
    weir_runtime *runtime;
    weir_batcher *batcher; /* NULL if requests can neither share a batch nor all replay one graph */
    weight_set *weights;
    size_t reloads_seen;
    size_t max_pending;
    atomic_size_t pending;
    runner_stats stats;
} runner;

/* Starting blocks. Stop a runner whether or not it started, once nothing is pending. */
weir_status runner_start(runner *self, model *served, weir_runtime *runtime, const options *limits,
                         weir_error *error);
void runner_stop(runner *self);

/* Moves to the model's latest weights. A submit does so too. */
weir_status runner_refresh(runner *self, weir_error *error);

/* As weir_batcher_submit(), for any pipeline. Call runner_done() from the callback. */
weir_future *runner_submit(runner *self, size_t batch, const void *const *inputs, void *const *outputs,
                           const weir_submit_options *submit, weir_error *error);
void runner_done(runner *self);

void runner_record(runner *self, outcome how, uint64_t nanoseconds);
