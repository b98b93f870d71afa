/* For a leaf of another kind that moves plain host memory as a copy does. */
#pragma once

#include "async/plan/leaf.h"

/* Adds the steps that copy a region, which is not empty, from one resolved buffer to the same place in
 * another. At least one of the two is host memory. The steps belong to `op`. */
weir_status weir__lower_host_copy(weir__lowering *lowering, const weir_device_op *op, const weir__access *to,
                                  const weir__access *from, weir__region region);
