/* The graph compiler. It makes no graph of the driver's, and any thread can run it. */
#pragma once

#include "graph/compile/footprint.h"

/* Orders a plan that was lowered for a freeze, makes its nodes, runs these passes over them, and finds the
 * footprint. The DAG and the footprint start zeroed, and borrow the plan; free both after a failure too. A
 * context's first call loads kernels, which stalls. `error` is not NULL. */
weir_status weir__compile(weir__plan *plan, uint64_t passes, weir__dag *dag, weir__footprint *footprint,
                          weir_error *error);
