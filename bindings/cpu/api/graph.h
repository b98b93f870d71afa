/* What graphs and executable graphs share. Call it with the device lock held. */
#pragma once

#include "bindings/cpu/engine/action.h"

/* Makes the action of a kernel, copy or memset node, and refuses any other type. On success, the caller owns
 * one reference to `*action`. */
cu_result weir__cpu_node_action(weir__cpu_action **action, const cu_node_params *params);
