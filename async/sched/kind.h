/* How the scheduler calls a kind of step, and what that kind may call in return. All of it happens on the
 * loop's thread, apart from the `run` functions of host work.
 *
 *   begin    when the run is accepted.
 *   prepare  when the step is ready, and a step for the device has been given its stream.
 *   abandon  if the run stops while the step waits for something external. It returns true if it has called
 *            that off; otherwise the kind must still resume the step.
 *   issued   once its work is on the stream.
 *   finish   once the device has passed that work, unless the run has stopped.
 *   release  as the step retires, skipped or not.
 *
 * Before those, the lead of a group that lowering has made gets `check_group`. The plan's steps then have
 * their edges to each other, and a failure refuses the run.
 *
 * `prepare` and `finish` return true when they are done. To return false, they must first have made the step
 * wait, or have failed it. They are called again when it is resumed. A `prepare` that does neither is called
 * again at once. */
#pragma once

#include "async/sched/step_queue.h"
#include "async/thread/thread_pool.h"

/* The largest block of staging. */
enum { WEIR__STAGING_CHUNK = 1 << 20 };

/* Fails the step's run, unless that has stopped. The step stays where it is, and is skipped next. */
void weir__step_fail(weir__step *step, const weir_error *error);
void weir__step_fail_no_memory(weir__step *step);

/* Lets the step's run go on, and fails it at its end with this error, which has its label already. Of several
 * steps, the first in program order wins; and of one step's errors, the first. */
void weir__step_defer_failure(weir__step *step, const weir_error *error);

/* Makes the step wait in the caller's queue. If its run stops, the scheduler takes it out again. */
void weir__step_wait_in(weir__step *step, weir__step_queue *queue);

/* Makes the step wait for something external. Its kind must have `abandon`. */
void weir__step_wait_external(weir__step *step);

/* If any predecessor is still on the device, makes the step wait until they have all retired. Returns whether
 * it did. */
bool weir__step_wait_for_device(weir__step *step);

/* Ends a wait. */
void weir__step_resume(weir__step *step);

/* A step that uses the next functions has a state that starts with this. */
typedef struct {
    weir__step *step;
    void (*run)(weir__step *step);
    void (*done)(weir__step *step);
    weir__job job;
} weir__host_work;

/* What copying rows on the host costs, in bytes. A short row costs as much as a cache line. */
static inline size_t weir__copy_cost(size_t row_bytes, size_t rows) {
    return WEIR__MAX(row_bytes, 64) * rows;
}

/* Has `run` copy host memory at a cost of `bytes`. A small copy is made at once, and this returns true. A
 * large one goes to another thread, and the step waits for it. The run's callback waits for it too. */
bool weir__step_copy(weir__step *step, void (*run)(weir__step *step), size_t bytes);

/* For such a `run`: the threads that can help it with a copy of this cost, or NULL. Any thread. */
weir__thread_pool *weir__step_copy_threads(const weir__step *step, size_t bytes);

/* Has `run` called from the completion queue, where it may call the program. It must resume the step, or
 * start a child run. */
void weir__step_call(weir__step *step, void (*run)(weir__step *step));

/* Has `run` do slow work that touches none of the program's memory, on another thread. The step waits for it
 * as for something external; then `done` is called, and the step is resumed. */
void weir__step_build(weir__step *step, void (*run)(weir__step *step), void (*done)(weir__step *step));
