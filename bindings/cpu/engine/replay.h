/* Runs an executable graph as one item of a stream. */
#pragma once

#include "bindings/driver/types.h"

#include <stdbool.h>

/* Queues a launch on a stream that has room, behind the graph's earlier launches on any stream. The launch
 * keeps the graph, and the actions that it has now, alive. The label is copied. With no memory, returns false
 * and queues nothing. */
bool weir__cpu_exec_launch(cu_exec exec, cu_stream stream, const char *label);
