#include "core/base/deferred_release.h"

#include "core/base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { RETRY_NS = 1000000, EXIT_PATIENCE_S = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t round_ended = PTHREAD_COND_INITIALIZER;
static weir__chore *chores;
static bool in_round, thread_running, exiting;
static atomic_bool forked;

/* Attempts each chore once, and returns whether any got done. The lock is held on entry and on return. */
static bool do_round(void) {
    while (in_round) pthread_cond_wait(&round_ended, &lock);
    in_round = true;
    weir__chore *todo = chores;
    chores = NULL;
    bool progress = false;
    while (todo) {
        weir__chore *chore = todo;
        todo = chore->next;
        bool stop = exiting;
        pthread_mutex_unlock(&lock);
        bool done = !stop && chore->attempt(chore);
        pthread_mutex_lock(&lock);
        progress |= done;
        if (done) continue;
        chore->next = chores;
        chores = chore;
    }
    in_round = false;
    pthread_cond_broadcast(&round_ended);
    return progress;
}

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    while ((chores || in_round) && !exiting) {
        if (do_round()) continue;
        pthread_mutex_unlock(&lock);
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
        pthread_mutex_lock(&lock);
    }
    thread_running = false;
    pthread_mutex_unlock(&lock);
    return unused;
}

void weir__janitor_add(weir__chore *chore) {
    if (weir__forked()) return; /* the resources are the parent's */
    pthread_mutex_lock(&lock);
    chore->next = chores;
    chores = chore;
    pthread_t thread;
    /* With no thread to be had, the chore waits for the next one added or for a settle. */
    if (!thread_running && !exiting && weir__thread_start(&thread, "weir-janitor", work, NULL)) {
        pthread_detach(thread);
        thread_running = true;
    }
    pthread_mutex_unlock(&lock);
}

void weir__janitor_settle(void) {
    if (weir__forked()) return;
    pthread_mutex_lock(&lock);
    while (do_round()) {
    }
    pthread_mutex_unlock(&lock);
}

/* The driver must not be called while it unloads; but a kernel that never ends must not hold up the exit. */
static void stop_at_exit(void) {
    if (weir__forked()) return;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += EXIT_PATIENCE_S;
    pthread_mutex_lock(&lock);
    exiting = true;
    while (in_round && pthread_cond_timedwait(&round_ended, &lock, &deadline) == 0) {
    }
    pthread_mutex_unlock(&lock);
}

static void note_fork(void) {
    atomic_store(&forked, true);
}

static void register_handlers(void) {
    pthread_atfork(NULL, NULL, note_fork);
    atexit(stop_at_exit);
}

void weir__janitor_init(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
}

bool weir__forked(void) {
    return atomic_load_explicit(&forked, memory_order_relaxed);
}
