/* Which run goes next, and what happens to each step that is ready. */
#pragma once

#include "async/sched/state.h"

/* Gives weir__schedule() a new WEIR__TURN_NS to spend. */
static inline void weir__scheduler_begin_turn(weir__scheduler *scheduler) {
    scheduler->issue_ns = 0;
}

/* Sets `in_stall`, and returns whether the loop may launch on every context. If so, call the second after. */
bool weir__begin_launches(weir__scheduler *scheduler);
void weir__finish_launches(const weir__scheduler *scheduler);

/* Issues what is ready, until this turn's time is spent. A call from within itself does nothing. */
void weir__schedule(weir__scheduler *scheduler);

/* Whether it would find anything to do, given time. */
bool weir__has_runnable(const weir__scheduler *scheduler);

/* Whether runs of this priority are waiting for an idle stream of the first context. */
static inline bool weir__runs_wait_for_streams(const weir__scheduler *scheduler, weir_priority priority) {
    return !weir__list_empty(&scheduler->context_states[0]->pools[priority].waiting_runs);
}
