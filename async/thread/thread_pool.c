#include "async/thread/thread_pool.h"

#include "core/base/deferred_release.h"
#include "core/base/heap.h"
#include "core/base/thread.h"

#include <sched.h>

/* A worker that takes longer than this over its last piece has probably lost its core. */
#define MAX_SPIN_NS 100000U

void weir__thread_pool_init(weir__thread_pool *pool, const char *name, weir__inbox *inbox,
                            size_t max_threads) {
    *pool = (weir__thread_pool){.name = name, .inbox = inbox, .max_threads = max_threads};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    weir__list_init(&pool->queue);
    weir__list_init(&pool->shared_jobs);
    /* A worker with no core of its own would only keep the caller waiting. */
    size_t other_cores = uv_available_parallelism() - 1;
    pool->max_workers = WEIR__MIN(max_threads, other_cores);
}

void weir__thread_pool_destroy(weir__thread_pool *pool) {
    WEIR__ASSERT(!pool->pending_jobs);
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++) pthread_join(pool->threads[i], NULL);
    free(pool->threads);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
}

static void run_job(weir__thread_pool *pool, weir__job *job) {
    job->work(job);
    weir__inbox_post(pool->inbox, &job->finished);
    if (pool->does_background_work) weir__end_background_work();
}

/* It is called with the lock, and releases it. */
static void run_first_job(weir__thread_pool *pool) {
    weir__job *job = WEIR__CONTAINER(pool->queue.next, weir__job, link);
    weir__list_remove(&job->link);
    pthread_mutex_unlock(&pool->lock);
    run_job(pool, job);
}

/* It is called with the lock, and releases it. */
static void help_first_shared_job(weir__thread_pool *pool) {
    weir__shared_job *job = WEIR__CONTAINER(pool->shared_jobs.next, weir__shared_job, link);
    job->wanted_workers--;
    if (!job->wanted_workers) weir__list_remove(&job->link);
    atomic_fetch_add(&job->active_workers, 1);
    atomic_fetch_add(&pool->joins, 1);
    pthread_mutex_unlock(&pool->lock);
    job->work(job);
    atomic_fetch_sub(&job->active_workers, 1); /* the job may be gone after this */
}

/* A job goes before a shared one, which its caller is getting on with. */
static void *thread_main(void *argument) {
    weir__thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (!weir__list_empty(&pool->queue)) {
            run_first_job(pool);
            pthread_mutex_lock(&pool->lock);
        } else if (!weir__list_empty(&pool->shared_jobs)) {
            help_first_shared_job(pool);
            pthread_mutex_lock(&pool->lock);
        } else {
            pthread_cond_wait(&pool->has_work, &pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void on_finished(weir__message *message) {
    weir__job *job = WEIR__CONTAINER(message, weir__job, finished);
    WEIR__ASSERT(job->pool->pending_jobs > 0);
    job->pool->pending_jobs--;
    job->done(job);
}

static void begin_job(weir__thread_pool *pool, weir__job *job) {
    job->pool = pool;
    weir__list_init(&job->link);
    weir__message_init(&job->finished, on_finished);
    pool->pending_jobs++;
    if (pool->does_background_work) weir__begin_background_work();
}

static bool has_free_thread(const weir__thread_pool *pool) {
    return pool->pending_jobs < pool->thread_count;
}

static void try_add_thread(weir__thread_pool *pool) {
    if (pool->thread_count == pool->max_threads) return;
    if (!WEIR__RESERVE(pool->threads, pool->thread_capacity, pool->thread_count + 1)) return;
    if (weir__thread_start(&pool->threads[pool->thread_count], pool->name, thread_main, pool))
        pool->thread_count++;
}

bool weir__thread_pool_try_submit(weir__thread_pool *pool, weir__job *job) {
    if (!has_free_thread(pool)) try_add_thread(pool);
    if (!pool->thread_count) return false;
    if (pool->max_threads == WEIR__THREAD_PER_JOB && !has_free_thread(pool)) return false;
    begin_job(pool, job);
    pthread_mutex_lock(&pool->lock);
    weir__list_append(&pool->queue, &job->link);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_work);
    return true;
}

void weir__thread_pool_submit(weir__thread_pool *pool, weir__job *job) {
    if (weir__thread_pool_try_submit(pool, job)) return;
    begin_job(pool, job);
    run_job(pool, job);
}

/* One more than the workers, since the caller may be a thread of the pool. */
void weir__thread_pool_start_workers(weir__thread_pool *pool) {
    for (size_t i = pool->thread_count; i <= pool->max_workers; i++) try_add_thread(pool);
}

static void ask_for_workers(weir__thread_pool *pool, weir__shared_job *job, size_t workers) {
    weir__list_init(&job->link);
    job->wanted_workers = workers;
    atomic_init(&job->active_workers, 0);
    pthread_mutex_lock(&pool->lock);
    weir__list_append(&pool->shared_jobs, &job->link);
    pthread_mutex_unlock(&pool->lock);
    if (workers == pool->max_workers) {
        pthread_cond_broadcast(&pool->has_work);
        return;
    }
    for (size_t i = 0; i < workers; i++) pthread_cond_signal(&pool->has_work);
}

/* The wait is shorter than a sleep, and a yield could give the core away for milliseconds. */
static void dismiss_workers(weir__thread_pool *pool, weir__shared_job *job) {
    pthread_mutex_lock(&pool->lock);
    weir__list_remove(&job->link);
    pthread_mutex_unlock(&pool->lock);
    uint64_t start = uv_hrtime();
    while (atomic_load(&job->active_workers))
        if (uv_hrtime() - start > MAX_SPIN_NS) sched_yield();
}

void weir__thread_pool_share(weir__thread_pool *pool, weir__shared_job *job, size_t workers) {
    workers = WEIR__MIN(workers, pool->max_workers);
    if (workers) ask_for_workers(pool, job, workers);
    job->work(job);
    if (workers) dismiss_workers(pool, job);
}
