/* What the scheduler keeps for each of its contexts. */
#pragma once

#include "async/sched/stream.h"
#include "async/sched/temp_allocator.h"

typedef struct weir__sched_context {
    struct weir__sched_context *next;
    weir_context *context;
    uint8_t index;
    bool fault_handled;
    bool has_prints; /* a stall has put off a flush */
    weir__stream_pool pools[WEIR__PRIORITIES];
    weir__temp_allocator temps;
    cu_stream idle_stream; /* for flushing prints; NULL until that is needed */
} weir__sched_context;

/* Adds a context that the scheduler lacks and has room for, and keeps a reference to it. It turns on peer
 * access with the others where it can. It blocks. A failure changes nothing. `error` is not NULL. */
weir_status weir__scheduler_add_context(weir__scheduler *scheduler, weir_context *context, weir_error *error);

/* Has the driver write out what kernels that have ended have printed. It does not wait for other work, so
 * during a stall it leaves that to the second, which is for the end of each turn. */
void weir__flush_prints(weir__scheduler *scheduler);
void weir__retry_flushing_prints(weir__sched_context *state);

/* Their streams must have been freed. */
void weir__scheduler_release_contexts(weir__scheduler *scheduler);
