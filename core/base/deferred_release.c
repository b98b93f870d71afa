#include "core/base/deferred_release.h"

#include "core/base/fork.h"
#include "core/base/thread.h"

#include <stdlib.h>
#include <time.h>

enum { RETRY_NS = 1000000, MAX_WAIT_S = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER; /* a pass, or background work */
static weir__deferred_release *pending;
static size_t background_work;
static bool in_pass, thread_running, exiting;

static void push(weir__deferred_release *release) {
    release->next = pending;
    pending = release;
}

/* Attempts each release once, and returns whether any finished. The lock is held on entry and on return. */
static bool run_pass(void) {
    while (in_pass) pthread_cond_wait(&ended, &lock);
    in_pass = true;
    weir__deferred_release *todo = pending;
    pending = NULL;
    bool progress = false;
    while (todo) {
        weir__deferred_release *release = todo;
        todo = release->next;
        bool stop = exiting;
        pthread_mutex_unlock(&lock);
        bool done = !stop && release->attempt(release);
        pthread_mutex_lock(&lock);
        if (done)
            progress = true;
        else
            push(release);
    }
    in_pass = false;
    pthread_cond_broadcast(&ended);
    return progress;
}

static void *thread_main(void *unused) {
    pthread_mutex_lock(&lock);
    while ((pending || in_pass) && !exiting) {
        if (run_pass()) continue;
        pthread_mutex_unlock(&lock);
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
        pthread_mutex_lock(&lock);
    }
    thread_running = false;
    pthread_mutex_unlock(&lock);
    return unused;
}

void weir__defer_release(weir__deferred_release *release, bool (*attempt)(weir__deferred_release *release)) {
    if (weir__forked()) return;
    release->attempt = attempt;
    pthread_mutex_lock(&lock);
    push(release);
    pthread_t thread;
    /* If no thread can be started, the release waits for the next one, or for a flush. */
    if (!thread_running && !exiting && weir__thread_start(&thread, "weir-janitor", thread_main, NULL)) {
        pthread_detach(thread);
        thread_running = true;
    }
    pthread_mutex_unlock(&lock);
}

void weir__begin_background_work(void) {
    pthread_mutex_lock(&lock);
    background_work++;
    pthread_mutex_unlock(&lock);
}

void weir__end_background_work(void) {
    pthread_mutex_lock(&lock);
    background_work--;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
}

/* It has a limit, since they may be waiting for a kernel that never ends. The lock is held. */
static void wait_for_other_threads(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += MAX_WAIT_S;
    while ((in_pass || background_work) && pthread_cond_timedwait(&ended, &lock, &deadline) == 0) continue;
}

void weir__flush_deferred_releases(void) {
    if (weir__forked()) return;
    pthread_mutex_lock(&lock);
    if (pending || in_pass) wait_for_other_threads();
    while (run_pass()) continue;
    pthread_mutex_unlock(&lock);
}

/* The driver must not be called while it unloads. */
static void stop_at_exit(void) {
    if (weir__forked()) return;
    pthread_mutex_lock(&lock);
    exiting = true;
    wait_for_other_threads();
    pthread_mutex_unlock(&lock);
}

static void register_handler(void) {
    atexit(stop_at_exit);
}

void weir__deferred_releases_init(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handler);
}
