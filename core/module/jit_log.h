/* What the driver's compiler and linker say about code that they refuse. */
#pragma once

#include "core/context/driver_status.h"

enum { WEIR__JIT_OPTIONS = 2 };

typedef struct {
    char text[384];
    unsigned options[WEIR__JIT_OPTIONS];
    void *values[WEIR__JIT_OPTIONS];
} weir__jit_log;

static inline void weir__jit_log_init(weir__jit_log *log) {
    *log = (weir__jit_log){.options = {CU__JIT_ERROR_LOG_BUFFER, CU__JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
                           .values = {log->text, weir__pointer(sizeof log->text - 1)}};
}

/* weir__driver_status(), with the log after the message. */
weir_status weir__jit_status(weir_context *context, cu_result result, const char *doing,
                             const weir__jit_log *log, weir_error *error);
