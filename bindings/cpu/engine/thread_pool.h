/* The worker threads that run ready tasks. A sleeping kernel keeps its thread but does not count as running,
 * so the pool grows until everything that could make progress on a GPU can do so here.
 *
 * Workers are detached and nothing is torn down at exit, so a process may exit with work pending. */
#pragma once

#include "bindings/cpu/engine/task.h"

/* Starts the first worker if need be, and returns false if it cannot. One worker always stays, so work ends
 * even if no more threads can start. */
bool weir__cpu_start_pool(void);

/* Wakes or starts a worker, if a task is ready and there is room to run it. */
void weir__cpu_wake_worker(void);

/* The rest is for a task's running action, which calls it without the lock. */

/* Lets other tasks run meanwhile. Returns false if the context has faulted, and the action should stop. */
bool weir__cpu_task_sleep(weir__cpu_task *task, uint32_t nanoseconds);

/* A handle that does not belong to the task's graph faults the context. */
void weir__cpu_task_set_condition(weir__cpu_task *task, cu_condition handle, unsigned value);
