/* Tasks whose dependencies have ended: the order in which they are taken (cpu_order.c) and the workers that
 * run them (cpu_worker.c). Streams and executable graphs decide when a task is ready. */
#pragma once

#include "bindings/cpu/engine/action.h"
#include "bindings/cpu/engine/context.h"

/* The values that a launch's kernels can set. A handle is the first handle plus an index. */
typedef struct {
    cu_condition first_handle;
    size_t count;
    unsigned *values;
} weir__cpu_conditions;

typedef struct weir__cpu_task {
    cu_context device;
    weir__cpu_action *action;         /* NULL if the task only orders others. */
    const char *label;                /* May be NULL. */
    weir__cpu_conditions *conditions; /* NULL outside a graph. */
    const void *lane;                 /* Tasks of one lane are starved together. */
    unsigned urgency;                 /* The stream's priority, negated. */
    /* Called when the action has run, or has been skipped after a fault. May free the task, or make it ready
     * again. */
    void (*ran)(struct weir__cpu_task *task);
    struct weir__cpu_task *next;
} weir__cpu_task;

/* Wakes nobody, since a worker that calls this goes on to take a task itself. */
void weir__cpu_make_ready(weir__cpu_task *task);
bool weir__cpu_any_ready(void);

/* Returns NULL if there is none to run yet. Sets `retry_at` if time alone will change that. */
weir__cpu_task *weir__cpu_take_ready(uint64_t *retry_at);

/* Makes the tasks that were set aside for their labels ready again. Those still held go back. */
void weir__cpu_review_held(void);

void weir__cpu_seed_order(uint64_t seed);
bool weir__cpu_order_is_seeded(void);

/* Makes sure that there is a worker. One always stays, so work ends even if no more threads can start. */
bool weir__cpu_start_workers(void);

/* Wakes or starts a worker if there is a task for it and room to run it. */
void weir__cpu_summon_worker(void);
