/* The device lock, and the condition variables that go with it.
 *
 * This one mutex guards the state of all CPU devices. Every function in the engine's headers expects the
 * caller to hold it, unless its comment says otherwise. Kernels, copies and fills run without it. */
#pragma once

#include "bindings/driver/assert.h"

#include <stdbool.h>
#include <stdint.h>

/* Call this before the first wait. Any thread, any number of times, without the lock. */
void weir__cpu_lock_init(void);

/* The lock is not recursive. */
void weir__cpu_lock(void);
void weir__cpu_unlock(void);

/* Whether this thread holds the lock. For assertions. */
bool weir__cpu_holds_lock(void);

/* Whether this is the child of a process that had used the device. A child has no workers, and must not take
 * the lock, which may have been copied while held. Needs no lock. */
bool weir__cpu_forked(void);

typedef enum {
    CPU_CONDVAR_PROGRESS,       /* Driver calls wait for an item to end, room in a stream, or a fault. */
    CPU_CONDVAR_TASK_READY,     /* Idle workers wait for a task. */
    CPU_CONDVAR_WORKER_STOPPED, /* With a seed, kernels that have slept wait until nothing else runs. */
    CPU_CONDVAR_FAULT,          /* Sleeping kernels wait here, so that a fault ends their sleep. */
    CPU_CONDVAR_COUNT
} weir__cpu_condvar;

/* Monotonic nanoseconds. Needs no lock. */
uint64_t weir__cpu_now(void);

/* Drops the lock until it is woken, or until the deadline if that is not 0. May wake spuriously. */
void weir__cpu_wait(weir__cpu_condvar condvar, uint64_t deadline);
void weir__cpu_wake_one(weir__cpu_condvar condvar);
void weir__cpu_wake_all(weir__cpu_condvar condvar);
