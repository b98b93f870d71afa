/* The tasks whose dependencies have ended, and the order in which workers take them. Without a seed, that is
 * the oldest task of the highest priority. With a seed it is any task, so that tests can find the order in
 * which a missing dependency gives a wrong result. The queue borrows its tasks, and cannot fail. */
#pragma once

#include "bindings/cpu/engine/task.h"

/* Wakes no worker. A worker that calls this takes a task next, and a driver call wakes one as it returns. */
void weir__cpu_make_ready(weir__cpu_task *task);

/* Does not count the tasks that have been set aside as held. */
bool weir__cpu_any_ready(void);

/* Returns NULL if there is no task to run yet. If a seed is only delaying one, also sets `retry_at` to the
 * time when the delay ends. Sets aside the held tasks that it finds, unless their context has faulted. */
weir__cpu_task *weir__cpu_take_ready(uint64_t *retry_at);

/* Puts the held tasks back in the queue, where their labels are checked again. */
void weir__cpu_requeue_held(void);

/* 0 restores the order of priority and age. */
void weir__cpu_seed_order(uint64_t seed);
bool weir__cpu_order_is_seeded(void);
