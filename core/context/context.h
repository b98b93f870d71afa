#pragma once

#include "core/base/deferred_release.h"
#include "core/base/error.h"
#include "core/base/object.h"
#include "core/memory/pool.h"

#include <weir/module.h>

typedef struct weir__program weir__program;

struct weir_context {
    weir__object object;
    const weir__driver *driver;
    cu_device device;
    cu_context raw;
    enum { WEIR__PRIMARY, WEIR__OWN, WEIR__BORROWED } origin;
    void (*release)(void *data); /* tells the lender */
    void *release_data;
    char name[128];
    struct {
        int compute_capability, driver_version;
        int grid[3], block[3], shared_bytes, pitch, multiprocessors;
        size_t memory, free_memory; /* the latter when the context was made */
    } limits;

    _Atomic cu_result fault;
    weir__pool pools[3]; /* by weir_memory */
    atomic_bool advised; /* the managed pool may have pages with advice left on them */
    /* Bytes of temps that runtimes hold and will give back without needing more. */
    atomic_size_t returning_bytes;

    pthread_mutex_t streams_lock;
    weir_stream *streams; /* every explicit stream; not references */

    pthread_mutex_t builtins_lock;
    weir__program *builtins; /* weir's own kernels */
    const struct weir__function *fill_kernel;

    weir__chore teardown;
};

/* WEIR_OK unless the context is NULL, has faulted, or was inherited through fork. */
weir_status weir__context_check(weir_context *context, weir_error *error);

/* WEIR_OK unless this process was forked after weir had been used. */
weir_status weir__check_fork(weir_error *error);

/* weir__context_check(), and the device must have this attribute, without which there is no `feature`. */
weir_status weir__context_require(weir_context *context, unsigned attribute, const char *feature,
                                  weir_error *error);

/* Turns a driver's result into a status, and remembers a fault. `doing` is such as "launching a kernel". */
weir_status weir__driver_failure(weir_context *context, cu_result result, const char *doing,
                                 weir_error *error);

static inline weir_status weir__driver_status(weir_context *context, cu_result result, const char *doing,
                                              weir_error *error) {
    return result ? weir__driver_failure(context, result, doing, error) : WEIR_OK;
}

/* The same for the result of a query or a wait, where any failure means that the work will never end. */
weir_status weir__wait_status(weir_context *context, cu_result result, weir_error *error);

static inline bool weir__faulted(weir_context *context) {
    return atomic_load_explicit(&context->fault, memory_order_acquire) != CU__SUCCESS;
}

/* One of weir's own modules, loaded on first use and kept with the context; or NULL. Set-up. */
const weir__program *weir__context_builtin(weir_context *context, const weir_module_image *image,
                                           weir_error *error);

/* An id that no other stream or runtime has had. */
uint64_t weir__new_owner_id(void);

typedef struct {
    const weir__driver *driver; /* NULL if the context was current already */
    cu_context previous;
} weir__visit;

static inline weir__visit weir__enter(const weir_context *context) {
    weir__visit visit = {0};
    context->driver->CtxGetCurrent(&visit.previous);
    if (visit.previous != context->raw) {
        visit.driver = context->driver;
        context->driver->CtxSetCurrent(context->raw);
    }
    return visit;
}

static inline void weir__leave(const weir__visit *visit) {
    if (visit->driver) visit->driver->CtxSetCurrent(visit->previous);
}

/* Makes the context current until the end of the scope. */
#define WEIR__WITHIN(context) \
    __attribute__((cleanup(weir__leave), unused)) const weir__visit weir__this_visit = weir__enter(context)
