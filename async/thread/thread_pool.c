#include "async/thread/thread_pool.h"

#include "core/base/heap.h"
#include "core/base/thread.h"

void weir__thread_pool_init(weir__thread_pool *pool, const char *name, weir__inbox *inbox,
                            size_t max_threads) {
    *pool = (weir__thread_pool){.name = name, .inbox = inbox, .max_threads = max_threads};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    weir__list_init(&pool->queue);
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

/* NULL once the pool is stopping. */
static weir__job *wait_for_job(weir__thread_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    while (weir__list_empty(&pool->queue) && !pool->stopping) pthread_cond_wait(&pool->has_work, &pool->lock);
    weir__job *job = WEIR__FIRST(&pool->queue, weir__job, link);
    if (job) weir__list_remove(&job->link);
    pthread_mutex_unlock(&pool->lock);
    return job;
}

static void run_job(weir__thread_pool *pool, weir__job *job) {
    job->work(job);
    weir__inbox_post(pool->inbox, &job->finished);
}

static void *thread_main(void *pool) {
    for (weir__job *job = wait_for_job(pool); job; job = wait_for_job(pool)) run_job(pool, job);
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
