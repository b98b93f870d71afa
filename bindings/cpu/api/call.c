#include "bindings/cpu/api/call.h"

#include "bindings/cpu/engine/context.h"
#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/task.h"

#include <time.h>

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t signals[CPU_SIGNAL_COUNT];
static bool forked; /* Written only while the child has one thread. */

static void note_fork(void) {
    forked = true;
}

static void set_up(void) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    for (int i = 0; i < CPU_SIGNAL_COUNT; i++) pthread_cond_init(&signals[i], &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_atfork(NULL, NULL, note_fork);
}

bool weir__cpu_forked(void) {
    return forked;
}

void weir__cpu_lock(void) {
    pthread_mutex_lock(&lock);
}

void weir__cpu_unlock(void) {
    pthread_mutex_unlock(&lock);
}

static cu_result reason_to_refuse(unsigned traits) {
    if ((traits & CPU_IN_CONTEXT) && !weir__cpu_current()) return CU__ERROR_INVALID_CONTEXT;
    if ((traits & CPU_FALLIBLE) && weir__cpu_take_call_failure()) return CU__ERROR_OUT_OF_MEMORY;
    return CU__SUCCESS;
}

cu_result weir__cpu_enter(unsigned traits) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (forked) return CU__ERROR_NOT_INITIALIZED;
    pthread_once(&once, set_up);

    weir__cpu_lock();
    cu_result refusal = reason_to_refuse(traits);
    if (refusal) weir__cpu_unlock();
    return refusal;
}

void weir__cpu_leave(const cu_result *refusal) {
    if (*refusal) return;
    weir__cpu_summon_worker();
    weir__cpu_unlock();
}

uint64_t weir__cpu_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void weir__cpu_wait(weir__cpu_signal signal, uint64_t deadline) {
    if (!deadline) {
        pthread_cond_wait(&signals[signal], &lock);
        return;
    }
    struct timespec until = {.tv_sec = (time_t)(deadline / NANOSECONDS_PER_SECOND),
                             .tv_nsec = (long)(deadline % NANOSECONDS_PER_SECOND)};
    pthread_cond_timedwait(&signals[signal], &lock, &until);
}

void weir__cpu_wake_one(weir__cpu_signal signal) {
    pthread_cond_signal(&signals[signal]);
}

void weir__cpu_wake_all(weir__cpu_signal signal) {
    pthread_cond_broadcast(&signals[signal]);
}
