/* Plans that are no part of a run. Any thread can make one. The op and the contexts must outlive its use. */
#pragma once

#include "async/plan/plan.h"

/* The op, lowered but not yet ordered, as a new plan; or NULL. It takes a copy of the list. */
weir__plan *weir__plan_new(weir__plan_purpose purpose, const weir__context_list *contexts,
                           uint64_t runtime_id, const weir_device_op *op, weir_error *error);

/* The same for a dry run, which needs no runtime. It checks the op and the context too. */
weir__plan *weir__plan_dry_run(weir_context *context, const weir_device_op *op, weir_error *error);

/* Adds the edges that the steps' accesses call for, within bodies too. False if host memory has run out. */
bool weir__plan_order(weir__plan *plan);

/* NULL is fine. */
void weir__plan_free(weir__plan *plan);
