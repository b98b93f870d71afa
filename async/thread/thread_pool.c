#include "async/thread/inbox.h"
#include "core/base/thread.h"

void weir__crew_init(weir__crew *crew, const char *name, weir__inbox *inbox, size_t max_threads) {
    *crew = (weir__crew){.name = name, .inbox = inbox, .max_threads = max_threads};
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->wanted, NULL);
    weir__list_init(&crew->queue);
}

void weir__crew_destroy(weir__crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->stopping = true;
    pthread_cond_broadcast(&crew->wanted);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->thread_count; i++) pthread_join(crew->threads[i], NULL);
    free(crew->threads);
    pthread_cond_destroy(&crew->wanted);
    pthread_mutex_destroy(&crew->lock);
}

static weir__job *next_job(weir__crew *crew) {
    pthread_mutex_lock(&crew->lock);
    while (weir__list_empty(&crew->queue) && !crew->stopping) pthread_cond_wait(&crew->wanted, &crew->lock);
    weir__job *job = WEIR__FIRST(&crew->queue, weir__job, message.link);
    if (job) weir__list_remove(&job->message.link);
    pthread_mutex_unlock(&crew->lock);
    return job;
}

static void do_job(weir__crew *crew, weir__job *job) {
    job->work(job);
    weir__inbox_post(crew->inbox, &job->message);
}

static void *serve(void *crew) {
    for (weir__job *job; (job = next_job(crew));) do_job(crew, job);
    return NULL;
}

static void receive(weir__message *message) {
    weir__job *job = WEIR__CONTAINER(message, weir__job, message);
    job->crew->unfinished--;
    job->done(job);
}

static void take_on(weir__crew *crew, weir__job *job) {
    job->crew = crew;
    job->message.receive = receive;
    crew->unfinished++;
}

bool weir__crew_try(weir__crew *crew, weir__job *job) {
    if (crew->unfinished >= crew->thread_count && crew->thread_count < crew->max_threads &&
        WEIR__RESERVE(crew->threads, crew->thread_capacity, crew->thread_count + 1))
        crew->thread_count += weir__thread_start(&crew->threads[crew->thread_count], crew->name, serve, crew);
    if (crew->thread_count <= (crew->max_threads == SIZE_MAX ? crew->unfinished : 0)) return false;
    take_on(crew, job);
    pthread_mutex_lock(&crew->lock);
    weir__list_append(&crew->queue, &job->message.link);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_signal(&crew->wanted);
    return true;
}

void weir__crew_do_here(weir__crew *crew, weir__job *job) {
    take_on(crew, job);
    do_job(crew, job);
}

void weir__crew_add(weir__crew *crew, weir__job *job) {
    if (!weir__crew_try(crew, job)) weir__crew_do_here(crew, job);
}
