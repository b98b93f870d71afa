/* The scheduler as a whole. Every call belongs to the loop's thread. */
#pragma once

#include "async/sched/state.h"

/* Fills a zeroed scheduler, with its first context. It borrows the options and the loop. It blocks. Destroy
 * it after a failure too, while the context lives. `error` is not NULL. */
weir_status weir__scheduler_init(weir__scheduler *scheduler, weir_context *context,
                                 const weir_runtime_options *options, weir__loop *loop, weir_error *error);

/* It is idle. Its contexts stay, until weir__scheduler_release_contexts(). */
void weir__scheduler_destroy(weir__scheduler *scheduler);

/* Whether it has no run, nothing on the device, and no job on another thread. */
bool weir__scheduler_is_idle(const weir__scheduler *scheduler);

/* For an idle scheduler: frees what only a burst of work needed. */
void weir__scheduler_trim(weir__scheduler *scheduler);

/* Whether a turn would find something to do here without the device's getting further. */
bool weir__scheduler_has_work(const weir__scheduler *scheduler);

/* For each context that has faulted since the last call: fails every pending run, and retires the context's
 * work, which will never signal its end. */
void weir__scheduler_handle_faults(weir__scheduler *scheduler);

/* Call it at the end of each turn. It retries steps that wait for memory, and collects a trace's times. */
void weir__scheduler_end_turn(weir__scheduler *scheduler);

/* weir__streams_start_waits(), unless that would block. */
bool weir__scheduler_start_waits(weir__scheduler *scheduler);

/* Whether it waits for something that nothing announces: memory, or the end of a stall. */
bool weir__scheduler_must_recheck(const weir__scheduler *scheduler);
