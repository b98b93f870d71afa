/* Capture of one stream, which gives a chain of nodes. Events cannot bring other streams into it.
 * Call these with the device lock held. */
#pragma once

#include "bindings/cpu/engine/action.h"

/* Adds a node to a capturing stream's graph. Consumes the action. A failure invalidates the capture. */
cu_result weir__cpu_capture_add(cu_stream stream, weir__cpu_action *action);
