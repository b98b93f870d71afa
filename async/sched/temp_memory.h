/* Where a temp's memory comes from, and when it may have it. Each context has an allocator of its own.
 *
 * A run reserves its peak: one block, in which its remaining temps fit in program order. It holds nothing for
 * that. Runs can finish one at a time in order, so it is enough that the largest reservation before a run
 * stays free. A temp gets the first of these that it can:
 *
 *   1. A block of its own, at once, if that leaves room for its run's reservation and the earlier ones.
 *   2. Its place in an arena, which is the run's reservation made real. It waits for its turn there.
 *   3. In the first run alone: whatever the pool has, when its turn comes.
 *
 * temp_allocator.h has the steps that wait. */
#pragma once

#include "async/plan/temp_layout.h"
#include "async/sched/pool_growth.h"
#include "async/sched/reservations.h"
#include "async/sched/temp_share.h"

typedef struct {
    struct weir__scheduler *scheduler;
    uint8_t context_index;
    weir__temp_share share;
    weir__pool_growth growth;
    weir__tree reservations;
    weir__link without_layout; /* runs whose reservation is still the sum of their temps */

    /* The runs that have an and_then and hold memory, and how much. One that holds more than the first takes
     * its place. */
    weir__link with_continuations;
    size_t held_with_continuations;
    size_t continuation_peak; /* the largest of the ops that they have returned, since memory was last idle */

    uint64_t attempts; /* to find a temp its memory, by which tests judge the cost */
    bool freed;        /* memory has come back since the waiting steps were last served */
} weir__temp_allocator;

/* One run's temps on one context. */
typedef struct weir__run_temps {
    weir__temp_allocator *allocator;
    struct weir__run *run;
    weir__reservation reservation;
    bool is_reserving; /* that is among the allocator's */
    size_t missing_bytes, held_bytes;
    weir__link holder_link; /* in `with_continuations` */

    weir__link link; /* in `without_layout` */
    weir__temp_layout layout;
    size_t released; /* how many of the layout's temps, from the first to end, have been released */

    weir__block *arena;
    size_t arena_temps; /* that lie in it now */
    size_t arena_used;  /* if it has room for all side by side: where the next one goes */
    bool arena_is_shared;

    weir__tree waiters; /* weir__temp_wait, in program order */
    bool lacks_room;    /* it has found that it must wait for memory to be freed */
} weir__run_temps;

typedef enum {
    WEIR__TEMP_OBTAINED,
    WEIR__TEMP_MUST_WAIT,
    WEIR__TEMP_NO_HOST_MEMORY,
    WEIR__TEMP_DOES_NOT_FIT /* the growth's error says why */
} weir__temp_outcome;

/* Makes the run's reservation, for the `missing_bytes` that it has. */
void weir__reserve_temps(weir__run_temps *temps);

/* Call it after changing the run's waiters. */
void weir__update_reservation(weir__run_temps *temps);

/* For a run that has stopped: drops its reservations, and forgets its waiting steps. */
void weir__temps_stop(struct weir__run *run);

/* Tries to give the temp its memory, and may start to grow the pool. A temp that must wait has its lifetime.
 * It fails for lack of room only `between_turns`, when it can tell whether any run is getting further. */
weir__temp_outcome weir__obtain_temp(weir__run_temps *temps, weir__resource *temp, bool between_turns);

/* A block for all of a run's temps at once, outside the rule above; or NULL unless memory is plentiful. If
 * only the pool is too small, it starts to grow. The run holds the block until it gives it back. */
weir__block *weir__take_spare_block(weir__run_temps *temps, size_t bytes);
void weir__give_back_block(weir__run_temps *temps, weir__block **block);

/* For a temp whose last step is retiring, whether or not it got its memory. */
void weir__release_temp(weir__run_temps *temps, weir__resource *temp);

static inline size_t weir__temp_bytes(const weir__resource *temp) {
    return weir__round_up(temp->bytes, WEIR__POOL_ALIGNMENT);
}
