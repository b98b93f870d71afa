/* How a driver call enters and leaves the CPU device. The entry for cuX in the table is weir__cpu_X. Any
 * thread may call one, without the device lock. */
#pragma once

#include "bindings/cpu/engine/context.h"
#include "bindings/cpu/engine/device_limits.h"
#include "bindings/driver/driver.h"

#define WEIR__CPU_DECLARE_CALL(name, version, parameters, arguments) cu_result weir__cpu_##name parameters;
WEIR__DRIVER_FUNCTIONS(WEIR__CPU_DECLARE_CALL)

enum {
    CPU_CALL_PLAIN = 0,
    CPU_CALL_NEEDS_CONTEXT = 1 << 0, /* Refused if the thread has no current context. */
    CPU_CALL_FALLIBLE = 1 << 1,      /* A test can make it fail: see weir__cpu_fail_call(). */
    /* A capture can forbid it: see capture_mode.h. CUDA does not list these calls, so this device counts
     * every one that queries, waits, or allocates or frees on the device. */
    CPU_CALL_UNSAFE = 1 << 2,
};

/* Begins a call. If the call is refused, as all are after a fork, this returns the error from it. Otherwise
 * it takes the device lock, and every return then wakes a worker for any new task and releases the lock. */
#define WEIR__CPU_ENTER(call_flags)                                                                      \
    const cu_result enter_error __attribute__((cleanup(weir__cpu_leave))) = weir__cpu_enter(call_flags); \
    if (enter_error) return enter_error

cu_result weir__cpu_enter(unsigned flags);
void weir__cpu_leave(const cu_result *enter_error);

/* Makes the nth fallible call from now fail, or none for 0. Returns the old countdown. Needs no lock. */
uint64_t weir__cpu_set_failure_countdown(uint64_t nth);

/* The context that this thread has set, which may be NULL or released. These two need no lock. */
cu_context weir__cpu_thread_context(void);
void weir__cpu_set_thread_context(cu_context context);

/* The same, but NULL if it has been released. Needs the lock. */
cu_context weir__cpu_current_context(void);

static inline bool weir__cpu_device_exists(cu_device device) {
    return device >= 0 && device < CPU_DEVICE_COUNT;
}
