/* Device memory for the temps of eager runs. A temp gets its memory when its first step is ready, and gives
 * it back when its last has retired. Each context has an allocator of its own.
 *
 * If the pool has no room, it is grown off the loop. If it cannot grow, the step waits for as long as work
 * that was pending at that time can still free something, and later runs queue behind it. A run never takes
 * what an earlier one will need, or the two could deadlock. */
#pragma once

#include "async/plan/step.h"
#include "async/thread/thread_pool.h"

struct weir__run;

/* One attempt to grow the pool. While it is `running`, another thread has the fields from `bytes` on. */
typedef struct {
    weir__job job;
    bool running, failed;
    uint64_t last_serial; /* of the newest submission when it ended */
    size_t bytes;
    bool trim_first;
    weir__block *block;
    weir_error error;
} weir__pool_growth;

typedef struct {
    struct weir__scheduler *scheduler;
    weir_context *context;
    uint8_t context_index;
    weir__link waiters;  /* steps in WEIR__WAITING_MEMORY, by their submission's age */
    size_t held_bytes;   /* of temps that have their memory */
    size_t needed_bytes; /* of temps that have yet to get it */
    bool stalled;        /* no run is getting further, so the held bytes will not come back by themselves */
    size_t ceiling;      /* a guess at how large the pool can grow */
    weir__pool_growth growth;
} weir__temp_allocator;

void weir__temp_allocator_init(weir__temp_allocator *allocator, struct weir__scheduler *scheduler,
                               weir_context *context, uint8_t context_index);

/* Counts a run's temps as needed, as it begins. */
void weir__temps_expect(struct weir__run *run);

/* Gives a ready step's temps their memory; or makes the step wait, and returns false. */
bool weir__temps_acquire(weir__step *step);

/* Frees the temps of which this retiring step is the last user. */
void weir__temps_release(weir__step *step);

/* Finds memory for the waiting steps, or fails them. Nothing announces memory that another thread frees, so
 * call it in every turn, and often while there are waiters. */
void weir__temp_allocator_retry(weir__temp_allocator *allocator);
