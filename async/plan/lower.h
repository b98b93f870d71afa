/* Lowering turns an op into a plan's steps. Combinators vanish, leaving the edges that they ask for; the
 * edges that come from the data are added afterwards, by order.h. */
#pragma once

#include "async/plan/lowering.h"

/* Fills the steps of a plan from weir__plan_init(). The op must outlive the plan. `scope` is NULL except for
 * a child run. After a failure the plan is fit only to be freed. */
weir_status weir__lower(weir__plan *plan, const weir_device_op *op, const weir__scope *scope,
                        weir_error *error);
