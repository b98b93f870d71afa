/* Which context each step runs on, and each temp lives on, in a plan that has several. A launch, a replay or
 * a record has no choice, and its temps go with it. Once all of those are known, every other step goes where
 * its first device buffer is. Failures go to lowering->error. */
#pragma once

#include "async/plan/leaf.h"

/* The context's index in the plan, or -1. A dry run has no runtime, so it adds contexts as it meets them. */
int weir__plan_context_index(const weir__plan *plan, weir_context *context);

/* Before lowering: keeps every step on this context, unless the plan does not have it. */
void weir__plan_keep_to_context(weir__plan *plan, const weir_context *context);

/* For a resource of a step that has a `next_context`: puts a temp there, and refuses memory that is
 * elsewhere. */
weir_status weir__assign_operand_context(weir__lowering *lowering, weir__resource *resource,
                                         const char *role);

/* Call it for each new step, and then the other once, at the end. */
weir_status weir__assign_step_context(weir__lowering *lowering, weir__step *step);
weir_status weir__assign_remaining_contexts(weir__lowering *lowering);
