/* A run is a plan that is being carried out. A submission is a root run. A step of control flow or of
 * and_then starts child runs, which share their root's outcome, priority and stream. */
#pragma once

#include "async/sched/state.h"

/* A later run that follows one of this run's steps. */
typedef struct weir__dependent {
    struct weir__run *run;
    struct weir__dependent *next;
} weir__dependent;

typedef struct weir__run {
    weir__plan plan;
    weir__scheduler *scheduler;
    weir_device_op *op;     /* a reference */
    struct weir__run *root; /* itself, unless it is a child */
    weir__step *parent;     /* the step that a child belongs to */
    size_t depth;
    weir__link link;       /* in the scheduler's runs or free runs, or in its root's `children` */
    weir__link queue_link; /* in a list of runnable runs, or of runs that wait for a stream */
    weir__link completion_link;
    weir__link ready; /* steps */
    size_t unretired_steps;
    weir__run_temps *temps; /* by context, if the plan has any */
    size_t temp_contexts;
    struct weir__deferred_failure *deferred_failure; /* in the plan's arena, or NULL */

    /* The rest is set in roots alone. */
    weir_future *future; /* the runtime's; the scheduler never looks inside it */
    weir_error *outcome; /* gets the first failure */
    weir__link children; /* at every depth */
    weir_priority priority;
    weir__sched_stream *pinned_stream; /* or NULL */
    bool skips_plan_hook;
    size_t steps_on_host; /* in WEIR__ON_HOST */
    bool stopped;         /* it failed or was cancelled, so its remaining steps are skipped */
    bool refused;         /* it never started, and only keeps its place in the order */
    bool called_back;

    /* A run calls back after those that it follows. */
    size_t dependencies; /* that have yet to release it */
    weir__dependent *dependents, *last_dependent;
    bool dependents_released;
} weir__run;

static inline weir__run *weir__run_of(const weir__step *step) {
    return WEIR__CONTAINER(step->plan, weir__run, plan);
}

static inline weir__run *weir__root_of(const weir__step *step) {
    return weir__run_of(step)->root;
}

static inline weir__scheduler *weir__scheduler_of(const weir__step *step) {
    return weir__run_of(step)->scheduler;
}

/* Puts the run in the completion queue, unless it is there. */
static inline void weir__run_notify(weir__run *run) {
    if (!weir__is_linked(&run->completion_link))
        weir__list_append(&run->scheduler->completions.runs, &run->completion_link);
}

static inline weir__link *weir__runnable_list(const weir__run *run) {
    return &run->scheduler->runnable[run->root->priority];
}

/* Whether a root's callback is due. A stopped run does not wait for the device, only for whatever is touching
 * the program's host memory. */
static inline bool weir__run_is_complete(const weir__run *root) {
    if (root->stopped) return !root->steps_on_host;
    return !root->unretired_steps && !root->dependencies;
}

/* A run whose plan is ready for weir__lower(); or NULL. It consumes the op either way. */
weir__run *weir__run_new(weir__scheduler *scheduler, weir_device_op *op);

/* It has not begun, or all its steps have retired. This releases the op, and so can call the program. */
void weir__run_free(weir__run *run);

/* Frees the runs that were kept for reuse. No run may be pending. */
void weir__free_run_cache(weir__scheduler *scheduler);

/* The same, but many go to the janitor's thread: freeing 10,000 would hold the loop for milliseconds. */
void weir__discard_run_cache(weir__scheduler *scheduler);
