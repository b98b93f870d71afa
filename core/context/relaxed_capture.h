/* While any thread captures a stream in global mode, as PyTorch does, CUDA refuses other threads' queries,
 * waits and allocations, and each refusal invalidates that capture. A thread in relaxed mode is exempt.
 * weir's work is never part of such a capture, so it makes those calls in relaxed mode. Any thread. */
#pragma once

#include "bindings/driver/driver.h"

/* A table whose entries call the provider's in relaxed mode, and then restore the thread's own mode. Those
 * that enqueue work are the provider's own, and so cost nothing extra. It lasts as long as the process. */
const weir__driver *weir__relaxed_driver(const weir__driver *provider);

typedef struct {
    const weir__driver *driver; /* NULL if there is nothing to restore */
    unsigned previous;
} weir__capture_mode_guard;

static inline weir__capture_mode_guard weir__relax_capture_mode(const weir__driver *driver) {
    weir__capture_mode_guard guard = {driver, CU__STREAM_CAPTURE_MODE_RELAXED};
    if (driver->ThreadExchangeStreamCaptureMode(&guard.previous)) guard.driver = NULL;
    return guard;
}

static inline void weir__restore_capture_mode(const weir__capture_mode_guard *guard) {
    unsigned mode = guard->previous;
    if (guard->driver) guard->driver->ThreadExchangeStreamCaptureMode(&mode);
}

/* Puts this thread in relaxed mode until the end of the scope. */
#define WEIR__RELAX_CAPTURE_MODE(driver)                         \
    __attribute__((cleanup(weir__restore_capture_mode), unused)) \
    const weir__capture_mode_guard weir__mode_guard = weir__relax_capture_mode(driver)
