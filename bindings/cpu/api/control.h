/* What tests can ask of the CPU device and not of a GPU. Process-wide; any thread. */
#pragma once

#include "bindings/driver/types.h"

#include <stdbool.h>

/* With a seed other than 0, work runs one item at a time, and the seed picks among the legal orders. */
void weir__cpu_set_seed(uint64_t seed);

/* Work with this label does not start until it is let go. Returns false with no memory. */
bool weir__cpu_hold(const char *label);
void weir__cpu_let_go(const char *label);

/* The next call that enqueues work with this label, or launches a graph that has it, returns
 * CU__ERROR_UNKNOWN and does nothing. Returns false with no memory. */
bool weir__cpu_fail_label(const char *label);

/* The nth fallible call from now (1 is the next) returns CU__ERROR_OUT_OF_MEMORY and does nothing; 0 cancels
 * that. Calls that only release, query, wait or switch context are not counted. Returns whether the
 * previous request was still waiting for its call. */
bool weir__cpu_fail_call(uint64_t nth);

/* Sets how much device memory each device has; 0 restores the default. */
void weir__cpu_set_memory(size_t bytes);

/* Forgets the seed, holds, failures and the memory size. */
void weir__cpu_reset_controls(void);

/* Calls made by this thread that can stall on a real driver. */
uint64_t weir__cpu_stalls(void);

/* Allocations, streams, events, modules, graphs and executable graphs that have not been released. */
size_t weir__cpu_live_objects(void);
