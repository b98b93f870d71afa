/* How a call enters the CPU device.
 *
 * One lock guards all of the device's state. Every function in the provider's internal headers expects it
 * to be held, unless its comment says otherwise. Kernels, copies and fills run without it. */
#pragma once

#include "bindings/driver/driver.h"

#include <pthread.h>

/* The entry for cuX in the table is weir__cpu_X. */
#define WEIR__CPU_DECLARE_CALL(name, version, parameters) cu_result weir__cpu_##name parameters;
WEIR__DRIVER_FUNCTIONS(WEIR__CPU_DECLARE_CALL)

enum {
    CPU_ANY_TIME = 0,
    CPU_IN_CONTEXT = 1 << 0, /* Needs a current context. */
    CPU_FALLIBLE = 1 << 1,   /* Counted by weir__cpu_fail_call(). */
};

/* Begins a call: returns its error if it is refused, and otherwise holds the lock until it returns. */
#define WEIR__CPU_ENTER(traits)                                                                  \
    const cu_result refusal __attribute__((cleanup(weir__cpu_leave))) = weir__cpu_enter(traits); \
    if (refusal) return refusal

cu_result weir__cpu_enter(unsigned traits);
void weir__cpu_leave(const cu_result *refusal);

void weir__cpu_lock(void);
void weir__cpu_unlock(void);

/* Whether this is the child of a process that had used the device. It has no workers, and the lock may
 * have been copied while held. Needs no lock. */
bool weir__cpu_forked(void);

typedef enum {
    CPU_SIGNAL_PROGRESS, /* To callers: what they wait for may have happened. */
    CPU_SIGNAL_WORK,     /* To idle workers: a task is ready. */
    CPU_SIGNAL_TURN,     /* To kernels that have slept: nothing is running. */
    CPU_SIGNAL_FAULT,    /* To sleeping kernels. */
    CPU_SIGNAL_COUNT
} weir__cpu_signal;

/* Monotonic nanoseconds. Needs no lock. */
uint64_t weir__cpu_now(void);

/* Drops the lock until the signal, or the deadline if that is not 0. May return early. */
void weir__cpu_wait(weir__cpu_signal signal, uint64_t deadline);
void weir__cpu_wake_one(weir__cpu_signal signal);
void weir__cpu_wake_all(weir__cpu_signal signal);
