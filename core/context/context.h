/* A context: one device, its limits, and whether it has faulted. Any thread may use one.
 * core/setup/ creates and destroys it, since that takes every other part of core. */
#pragma once

#include "bindings/driver/driver.h"
#include "core/base/deferred_release.h"
#include "core/base/fork.h"
#include "core/base/list.h"
#include "core/base/object.h"

#include <weir/context.h>

#include <pthread.h>

struct weir_context {
    weir__object object;
    const weir__driver *driver;
    cu_device device;
    cu_context raw;
    enum { WEIR__PRIMARY, WEIR__OWN, WEIR__BORROWED } origin;
    void (*release)(void *data); /* tells the owner of a borrowed context that weir has finished with it */
    void *release_data;
    char name[128];
    struct {
        int compute_capability, driver_version;
        int real_capability; /* the device's, where a test has made the context claim another */
        int grid[3], block[3], shared_bytes, pitch, multiprocessors;
        int concurrent_managed_access; /* without it, the host may touch no managed memory while a kernel runs
                                        */
        size_t memory, free_memory;    /* the latter when the context was made */
    } limits;
    _Atomic cu_result fault;         /* the first, or CU__SUCCESS */
    atomic_bool lacks_stream_writes; /* the driver has said so; events then serve as marks */

    pthread_mutex_t reclaimers_lock;
    weir__link reclaimers; /* see reclaim.h */

    /* These belong to core/memory/. */
    struct weir__pool *pools;       /* by weir_memory */
    atomic_bool has_managed_advice; /* pages of the managed pool may have advice left on them */
    atomic_bool uses_guards;        /* see guard.h */

    /* Of the runtimes on this context: the bytes of temps that they hold, and will free without needing more;
     * and the sum of the largest reservation that each has. */
    atomic_size_t returning_bytes, reserved_for_temps;
    /* When the one that has waited longest for the others' memory began to, and when it last looked. */
    _Atomic uint64_t oldest_wait, oldest_wait_seen;
    /* Of their pending replays: the bytes of the temps that stand in for large slots. */
    atomic_size_t slot_temp_bytes;

    /* These belong to core/module/. */
    pthread_mutex_t builtins_lock;
    struct weir__binary *builtins; /* weir's own kernels */
    const struct weir__function *fill_kernel;
    _Atomic(struct weir__library *) released_libraries;

    weir__deferred_release teardown;
};

/* WEIR_OK unless the context is NULL, has faulted, or was inherited through fork. */
weir_status weir__context_check(weir_context *context, weir_error *error);

/* The same, and the device must have this attribute, without which it has no `feature`. */
weir_status weir__context_require(weir_context *context, unsigned attribute, const char *feature,
                                  weir_error *error);

static inline bool weir__faulted(weir_context *context) {
    return atomic_load_explicit(&context->fault, memory_order_acquire) != CU__SUCCESS;
}

/* Restores the thread's previous context. */
typedef struct {
    const weir__driver *driver; /* NULL if there is nothing to restore */
    cu_context previous;
} weir__context_guard;

static inline weir__context_guard weir__context_enter(const weir_context *context) {
    weir__context_guard guard = {0};
    context->driver->CtxGetCurrent(&guard.previous);
    if (guard.previous != context->raw) {
        guard.driver = context->driver;
        context->driver->CtxSetCurrent(context->raw);
    }
    return guard;
}

static inline void weir__context_leave(const weir__context_guard *guard) {
    if (guard->driver) guard->driver->CtxSetCurrent(guard->previous);
}

/* Makes the context current until the end of the scope. */
#define WEIR__USE_CONTEXT(context)                                                                \
    __attribute__((cleanup(weir__context_leave), unused)) const weir__context_guard weir__guard = \
        weir__context_enter(context)
