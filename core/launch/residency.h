/* Cluster and cooperative launches, whose blocks must be resident on the device at the same time. Any thread.
 */
#pragma once

#include "core/module/function.h"

/* How many blocks of this launch the device can run at once. The context is current. */
cu_result weir__count_resident_blocks(const weir__function *function, const weir_launch *launch,
                                      uint64_t *blocks);

/* Checks the cluster and the flags of a launch whose grid and block have been checked. */
weir_status weir__check_residency(const weir__function *function, weir_launch *launch, weir_error *error);
