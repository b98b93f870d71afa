/* Timers that are set to the microsecond, which libuv's cannot be. A runtime has few, so they are a plain
 * list. Every call here belongs to the loop's thread. */
#pragma once

#include "core/base/list.h"

typedef struct weir__timer {
    weir__link link; /* in no list while it is not set */
    uint64_t due;    /* by uv_hrtime() */
    /* It should return by `deadline`, and set the timer again if it has more to do. */
    void (*callback)(struct weir__timer *timer, uint64_t deadline);
} weir__timer;

void weir__timer_init(weir__timer *timer, void (*callback)(weir__timer *timer, uint64_t deadline));

/* Has the timer fire once. If it is set already, only its time changes. */
void weir__timer_start(weir__link *timers, weir__timer *timer, uint64_t due);
void weir__timer_stop(weir__timer *timer);

/* When the first is due, or UINT64_MAX. */
uint64_t weir__timers_next_due(const weir__link *timers);

/* Fires those that are due, for up to `budget_ns`. Returns whether there were any. */
bool weir__timers_run(weir__link *timers, uint64_t budget_ns);
