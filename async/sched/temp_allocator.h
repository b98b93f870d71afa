/* Device memory for the temps of eager runs. A temp gets its memory when its first step is ready, and gives
 * it back when its last has retired. A step whose temp cannot have it yet waits here. temp_memory.h has the
 * rule. */
#pragma once

#include "async/sched/temp_memory.h"

/* It lies in the arena of its step's plan. */
typedef struct weir__temp_wait {
    weir__tree_node node; /* among its run's waiters, while the step is in WEIR__WAITING_MEMORY */
    weir__step *step;
    uint32_t access; /* whose temp it waits for; the temps of those before it have their memory */
} weir__temp_wait;

void weir__temp_allocator_init(weir__temp_allocator *allocator, struct weir__scheduler *scheduler,
                               weir_context *context, uint8_t context_index);

/* For a lowered run that has temps. After the first, the second cannot fail: call it as the run begins. */
weir_status weir__temps_prepare(struct weir__run *run, weir_error *error);
void weir__temps_begin(struct weir__run *run);

/* Gives a ready step's temps their memory. If it returns false, the step is waiting or has failed. */
bool weir__temps_acquire(weir__step *step);

/* Frees the temps of which this retiring step is the last user. */
void weir__temps_release(weir__step *step);

/* Finds memory for the waiting steps, or fails them. Nothing announces memory that another thread frees, so
 * call it at the end of every turn, and often while there are waiters. */
void weir__temp_allocator_retry(weir__temp_allocator *allocator);

/* Whether a run has yet to get a temp that a step is waiting for. */
static inline bool weir__temps_are_awaited(const weir__temp_allocator *allocator) {
    return weir__any_reservation_waits(&allocator->reservations);
}
