#include "bindings/cpu/api/call.h"

#include "bindings/cpu/api/capture_mode.h"
#include "bindings/cpu/engine/thread_pool.h"

#include <stdatomic.h>

static _Thread_local cu_context thread_context;
static _Atomic uint64_t calls_until_failure;

cu_context weir__cpu_thread_context(void) {
    return thread_context;
}

void weir__cpu_set_thread_context(cu_context context) {
    thread_context = context;
}

cu_context weir__cpu_current_context(void) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    if (!thread_context || !thread_context->retain_count) return NULL;
    return thread_context;
}

uint64_t weir__cpu_set_failure_countdown(uint64_t nth) {
    return atomic_exchange(&calls_until_failure, nth);
}

/* Counts one fallible call, and returns whether it is the one to fail. */
static bool take_call_failure(void) {
    uint64_t left = calls_until_failure;
    while (left)
        if (atomic_compare_exchange_weak(&calls_until_failure, &left, left - 1)) return left == 1;
    return false;
}

static cu_result check_call(unsigned flags) {
    if ((flags & CPU_CALL_NEEDS_CONTEXT) && !weir__cpu_current_context()) return CU__ERROR_INVALID_CONTEXT;
    if ((flags & CPU_CALL_FALLIBLE) && take_call_failure()) return CU__ERROR_OUT_OF_MEMORY;
    return flags & CPU_CALL_UNSAFE ? weir__cpu_check_unsafe_call() : CU__SUCCESS;
}

cu_result weir__cpu_enter(unsigned flags) {
    if (weir__cpu_forked()) return CU__ERROR_NOT_INITIALIZED;
    weir__cpu_lock_init();

    weir__cpu_lock();
    cu_result error = check_call(flags);
    if (error) weir__cpu_unlock();
    return error;
}

void weir__cpu_leave(const cu_result *enter_error) {
    if (*enter_error) return;
    weir__cpu_wake_worker();
    weir__cpu_unlock();
}
