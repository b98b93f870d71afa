/* The phases of a step. Most go
 *
 *   BLOCKED -> READY -> IN_FLIGHT -> ENDED -> RETIRED,
 *
 * and a step with no device work leaves out IN_FLIGHT. The other phases are waits, which lead back to READY,
 * or to ENDED for a step that has been issued.
 *
 * A step is ready once its predecessors are issued, because streams and events order the device. One that
 * involves the host waits until they have retired. A step of a stopped run is skipped, but keeps its place,
 * since later runs may be ordered only through it. */
#pragma once

#include "async/sched/kind.h"
#include "async/sched/run.h"

static inline bool weir__has_device_work(const weir__step *step) {
    return weir__is_for_device(step) && !step->skipped;
}

/* The predecessor's fence, if the device has yet to pass it; otherwise NULL. */
static inline const weir__fence *weir__pending_fence(const weir__edge *edge) {
    if (!edge->from || weir__fence_passed(edge->from->fence)) return NULL;
    return &edge->from->fence;
}

/* Whether a step in this phase will get further without waiting for memory or for other steps. */
static inline bool weir__phase_is_active(weir__phase phase) {
    const unsigned active = 1U << WEIR__READY | 1U << WEIR__QUEUED | 1U << WEIR__WAITING_EXTERNAL |
                            1U << WEIR__ON_HOST | 1U << WEIR__IN_FLIGHT;
    return (active >> phase) & 1;
}

/* For assertions. */
bool weir__step_may_enter(const weir__step *step, weir__phase phase);

/* The caller sees to the step's list. */
static inline void weir__step_set_phase(weir__step *step, weir__phase phase) {
    WEIR__ASSERT(weir__step_may_enter(step, phase));
    weir__run *root = weir__root_of(step);
    weir__scheduler *scheduler = root->scheduler;
    size_t change = (size_t)weir__phase_is_active(phase) - weir__phase_is_active(step->phase);
    scheduler->active_steps += change;
    if (root->plan.serial <= scheduler->last_watched_serial) scheduler->watched_active_steps += change;
    root->steps_on_host += phase == WEIR__ON_HOST;
    root->steps_on_host -= step->phase == WEIR__ON_HOST;
    step->phase = (uint8_t)phase;
    if (root->stopped && !root->called_back) weir__run_notify(root);
}

/* Takes the step out of its list, into a phase in which it waits. */
void weir__step_suspend(weir__step *step, weir__phase phase);

/* Makes a blocked step ready if its predecessors have got far enough. */
void weir__step_try_unblock(weir__step *step);

/* For an issued step that is in no list, and has nothing left on the device. */
void weir__step_end(weir__step *step);

/* Makes the call of a step that is in the completion queue. See weir__step_call(). */
void weir__step_run_call(weir__step *step);
