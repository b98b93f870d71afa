/* A run is a plan being carried out. Each step goes
 *
 *   blocked -> ready -> (prepare) -> issued -> in flight -> ended -> (finish) -> retired.
 *
 * A successor can be issued once its predecessors are issued, because streams and events order the device.
 * One that involves the host waits until they have retired. A step of a stopped run is skipped, but keeps its
 * place, since later runs may be ordered only through it.
 *
 * A kind's `prepare` and `finish` return true when they are done. Otherwise they have held the step, or
 * failed it, and are called again when it is resumed. `abandon` returns whether it could call off what the
 * step awaits. `begin` runs when the run is accepted, and `release` as the step retires, skipped or not. */
#pragma once

#include "async/runtime/runtime.h"

typedef struct weir__run {
    weir__plan plan;
    weir_device_op *op;
    struct weir__run *root; /* the submission: itself, unless it is nested */
    weir__step *parent;     /* the step that it is nested in */
    size_t depth;
    weir__link link;  /* in the runtime's runs, or in its root's `nested` */
    weir__link queue; /* in a list of runnable or waiting runs */
    weir__link due;
    weir__link ready; /* steps */
    size_t unretired;

    /* The rest is set in roots alone. */
    weir_future *future; /* until that has retired */
    weir__link nested;
    weir_priority priority;
    weir__lane *lane;
    size_t moving;  /* steps that will get further by themselves */
    size_t working; /* steps for which host memory is being touched */
    bool stopped;
    bool refused; /* it never started, and only keeps its place in the order */
    bool called_back;

    /* Dependent runs call back in order. */
    size_t leaders;
    struct weir__follower {
        struct weir__run *run;
        struct weir__follower *next;
    } *followers, *last_follower;
    bool followers_released;

    size_t temp_bytes_needed[]; /* by site; all 0 again by the time the run is freed */
} weir__run;

static inline weir__run *weir__run_of(const weir__step *step) {
    return WEIR__CONTAINER(step->plan, weir__run, plan);
}

static inline weir__run *weir__root_of(const weir__step *step) {
    return weir__run_of(step)->root;
}

static inline weir_context *weir__context_of(const weir__step *step) {
    return step->plan->runtime->contexts.at[step->site];
}

static inline weir__lane *weir__lane_of(weir__fence fence) {
    return WEIR__CONTAINER(fence.timeline, weir__lane, timeline);
}

static inline bool weir__has_device_work(const weir__step *step) {
    return weir__is_for_device(step) && !step->skipped;
}

/* The predecessor's fence, if the device has yet to pass it. */
static inline const weir__fence *weir__pending_fence(const weir__edge *edge) {
    return edge->from && !weir__fence_passed(edge->from->fence) ? &edge->from->fence : NULL;
}

/* run.c */
weir__run *weir__run_new(weir_runtime *runtime, weir_device_op *op);
void weir__run_free(weir__run *run);
void weir__run_unclaim(weir__run *run);
void weir__runs_drop_spares(weir_runtime *runtime);

/* Makes the steps that nothing blocks ready. */
void weir__run_begin(weir__run *run);

/* Skips whatever has not been issued. */
void weir__run_stop(weir__run *root);

/* Has deliver.c look at the run again. */
void weir__run_touch(weir__run *run);

/* step.c */
static inline void weir__step_set_phase(weir__step *step, weir__phase phase) {
    const unsigned moving = 1 << WEIR__READY | 1 << WEIR__PARKED | 1 << WEIR__AWAITING | 1 << WEIR__WORKING |
                            1 << WEIR__IN_FLIGHT;
    weir__run *root = weir__root_of(step);
    root->moving += (size_t)(moving >> phase & 1) - (moving >> step->phase & 1);
    root->working += (size_t)(phase == WEIR__WORKING) - (step->phase == WEIR__WORKING);
    step->phase = (uint8_t)phase;
    if (root->stopped && !root->called_back) weir__run_touch(root);
}

/* Takes a step out of its list, into `queue` if that is not NULL. High priority goes to the front. */
void weir__step_hold(weir__step *step, weir__phase phase, weir__link *queue);
void weir__step_resume(weir__step *step);

/* Resumes a blocked step if its predecessors have got far enough. */
void weir__step_unblock(weir__step *step);

/* Blocks a step until its predecessors have retired, if any is still on the device. Returns whether it did.
 */
bool weir__step_wait_for_device(weir__step *step);

/* Fails the step's run. The step stays where it is, and is skipped next. */
void weir__step_fail(weir__step *step, const weir_error *error);

/* A step's state that starts with this can have the program called for it, or host memory copied. */
typedef struct weir__errand {
    weir__step *step;
    void (*run)(struct weir__errand *errand);
    weir__job job;
} weir__errand;

/* Runs the errand, which copies `bytes`: here and now if they are few, and then it returns true; otherwise on
 * another thread, resuming the step afterwards. */
bool weir__step_copy(weir__step *step, void (*copy)(weir__errand *errand), size_t bytes);

/* Has the errand run in the loop's next turn, never inside a submit. It must resume the step, or hold it. */
void weir__step_call(weir__step *step, void (*call)(weir__errand *errand));

/* schedule.c: issues what is ready, within this turn's time. */
void weir__schedule(weir_runtime *runtime);
bool weir__has_runnable(const weir_runtime *runtime);

/* place.c: a lane for the step. Or NULL, and either the step is held or `*queue` is where its run must wait.
 */
weir__lane *weir__place(weir__step *step, weir__link **queue);
bool weir__lane_has_room(const weir__lane *lane);

/* issue.c */
void weir__issue(weir__step *step, weir__lane *lane);

/* Issues a step with no device work, if one fence covers its predecessors. */
bool weir__issue_in_place(weir__step *step);

/* validity.c */
bool weir__inputs_are_valid(weir__step *step);
void weir__note_outputs(weir__step *step);

/* retire.c */
bool weir__lanes_have_news(weir_runtime *runtime);

/* Retires what the device has finished. Returns whether there was any. */
bool weir__collect(weir_runtime *runtime);
void weir__step_end(weir__step *step);
void weir__retire_ended(weir_runtime *runtime);

/* temps.c */
void weir__temps_expect(weir__run *run);
bool weir__temps_acquire(weir__step *step);
void weir__temps_release(weir__step *step);

/* Finds memory for the steps that are short of it, or fails them. */
void weir__shortage_tend(weir__site *site);

/* staging.c: the state of a step that stages starts with a weir__staged. */
enum { WEIR__STAGING_CHUNK = 1 << 20 };
typedef struct {
    weir__errand errand;
    cu_address block;
} weir__staged;
bool weir__staging_acquire(weir__step *step, size_t bytes);
void weir__staging_release(weir__step *step, size_t bytes);

/* nest.c */

/* Consumes the op and runs it within the step, which is resumed afterwards. The op may touch what the step
 * does, and buffers made since weir__buffers_created() was `made`. */
void weir__step_nest(weir__step *step, weir_device_op *op, const weir__scope *scope, uint64_t made);

/* The scope for what a leaf will run later; or NULL. */
const weir__scope *weir__nested_scope(weir__lowering *lowering, const void *region);

/* op_event.c: lets a run take over a buffer from the stream whose event it waits for. */
weir_status weir__claim_after_event(weir__run *run, weir__resource *resource);
