/* A runtime is four things: the scheduler, which async/sched/ owns, and delivery, polling and the life cycle,
 * which each have a file here. It belongs to its loop's thread, except where a comment says otherwise. */
#pragma once

#include "async/sched/state.h"
#include "async/thread/timeout_heap.h"

/* future.c: the futures that the program is waiting for. */
typedef struct {
    weir__link futures; /* accepted, and not yet retired */
    weir__timeout_heap timeouts;
    _Atomic uint64_t counters[WEIR_RUNTIME_PENDING + 1]; /* any thread */
} weir__delivery;

/* poller.c: when the next turn comes. Times are by uv_hrtime(). */
typedef struct {
    bool in_turn;
    uint64_t last_progress;            /* when a step or a copy was last seen to end */
    uint64_t last_query;               /* of the driver */
    uint64_t poll_ns;                  /* how long to poll with no progress, before sleeping */
    uint64_t last_wait, expected_wait; /* the latter is 0 unless the last two were alike */
    weir__link timers;
} weir__poller;

/* runtime.c: closing and freeing. */
typedef struct {
    bool closing;    /* new work is refused */
    bool cancelling; /* and pending work is cancelled */
    bool closed;     /* its handles have been closed for that */
    void (*on_closed)(void *data);
    void *closed_data;
    size_t senders; /* each keeps the loop attached, until a close */
    bool released;  /* its last reference is gone, and it is freed once it is idle */
    weir__deferred_release release;
} weir__lifecycle;

struct weir_runtime {
    weir__object object;
    weir_context *context; /* a reference to the first */
    weir_runtime_options options;
    weir__scheduler scheduler;
    weir__delivery delivery;
    weir__poller poller;
    weir__lifecycle lifecycle;
    weir__loop loop;
};

/* Whether the program's code is being called from within the runtime. */
static inline bool weir__runtime_is_busy(const weir_runtime *runtime) {
    return runtime->poller.in_turn || runtime->scheduler.scheduling;
}
