/* A child run is an op that runs within a step. The step has its place in the order for everything that it
 * declares, so the child needs ordering only within itself, as long as it touches nothing else. */
#pragma once

#include "async/plan/lowering.h"
#include "async/sched/run.h"

/* Consumes the op and runs it within the step, which waits, and is resumed once the child has retired. The op
 * may touch what the step does, and buffers made since weir__buffers_created() was `first_new_buffer`. A
 * failure fails the step. */
void weir__start_child_run(weir__step *step, weir_device_op *op, const weir__scope *scope,
                           uint64_t first_new_buffer);

/* For a child in the completion queue: if it has retired, frees it and resumes its step. */
void weir__finish_child_run(weir__run *child);
