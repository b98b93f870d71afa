#include "bindings/cpu/engine/lock.h"

#include <pthread.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condvars[CPU_CONDVAR_COUNT];
static _Thread_local bool holds_lock;
static bool forked; /* Written only while the child has one thread. */

static void after_fork_in_child(void) {
    forked = true;
}

static void init_once(void) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    for (int i = 0; i < CPU_CONDVAR_COUNT; i++) pthread_cond_init(&condvars[i], &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

void weir__cpu_lock_init(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_once);
}

void weir__cpu_lock(void) {
    WEIR__ASSERT(!holds_lock);
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

void weir__cpu_unlock(void) {
    WEIR__ASSERT(holds_lock);
    holds_lock = false;
    pthread_mutex_unlock(&lock);
}

bool weir__cpu_holds_lock(void) {
    return holds_lock;
}

bool weir__cpu_forked(void) {
    return forked;
}

uint64_t weir__cpu_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void weir__cpu_wait(weir__cpu_condvar condvar, uint64_t deadline) {
    WEIR__ASSERT(holds_lock);
    if (!deadline) {
        pthread_cond_wait(&condvars[condvar], &lock);
        return;
    }
    struct timespec until = {.tv_sec = (time_t)(deadline / NANOSECONDS_PER_SECOND),
                             .tv_nsec = (long)(deadline % NANOSECONDS_PER_SECOND)};
    pthread_cond_timedwait(&condvars[condvar], &lock, &until);
}

void weir__cpu_wake_one(weir__cpu_condvar condvar) {
    WEIR__ASSERT(holds_lock);
    pthread_cond_signal(&condvars[condvar]);
}

void weir__cpu_wake_all(weir__cpu_condvar condvar) {
    WEIR__ASSERT(holds_lock);
    pthread_cond_broadcast(&condvars[condvar]);
}
