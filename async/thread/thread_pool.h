/* Threads that do jobs for the loop. They are started as jobs need them, and report back through the inbox.
 * Every call here belongs to the loop's thread, unless it says otherwise. */
#pragma once

#include "async/thread/inbox.h"

/* For `max_threads`: each job gets a thread at once, and never queues. For jobs that sleep. */
#define WEIR__THREAD_PER_JOB SIZE_MAX

/* The caller sets the two functions, and keeps the job until `done` is called. */
typedef struct weir__job {
    void (*work)(struct weir__job *job); /* on a thread of the pool */
    void (*done)(struct weir__job *job); /* then on the loop's */
    struct weir__thread_pool *pool;
    weir__link link; /* in the pool's queue */
    weir__message finished;
} weir__job;

/* Work that its caller does together with the pool's idle threads, its *workers*. The caller sets `work`,
 * which runs on several threads at once, and of which any one call could do it all. */
typedef struct weir__shared_job {
    void (*work)(struct weir__shared_job *job);
    weir__link link; /* in the pool's shared jobs, while more workers may join */
    size_t wanted_workers;
    atomic_size_t active_workers;
} weir__shared_job;

typedef struct weir__thread_pool {
    const char *name; /* of its threads */
    weir__inbox *inbox;
    size_t max_threads;
    size_t pending_jobs; /* whose `done` has yet to be called */
    pthread_t *threads;
    size_t thread_count, thread_capacity;

    /* The pool's threads use only what follows, and `inbox`. */
    bool does_background_work; /* its owner may set this at the start; see core/base/deferred_release.h */
    size_t max_workers;        /* of one shared job */
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    weir__link queue;
    weir__link shared_jobs;
    atomic_size_t joins; /* how often a thread has joined a shared job, by which tests judge the sharing */
    bool stopping;
} weir__thread_pool;

void weir__thread_pool_init(weir__thread_pool *pool, const char *name, weir__inbox *inbox,
                            size_t max_threads);

/* Joins the threads. No job may be pending. */
void weir__thread_pool_destroy(weir__thread_pool *pool);

/* Queues the job. Returns false, and does nothing, if no thread could be started for it. */
bool weir__thread_pool_try_submit(weir__thread_pool *pool, weir__job *job);

/* Queues the job, or with no thread does the work on this one. `done` still comes later, through the inbox.
 */
void weir__thread_pool_submit(weir__thread_pool *pool, weir__job *job);

/* Starts the threads that a shared job can use, as far as that is possible. */
void weir__thread_pool_start_workers(weir__thread_pool *pool);

/* Does the job on this thread, and on up to `workers` that are idle meanwhile. It waits only for those that
 * have begun, so the job must leave them little to do once `work` returns here. Any thread. */
void weir__thread_pool_share(weir__thread_pool *pool, weir__shared_job *job, size_t workers);
