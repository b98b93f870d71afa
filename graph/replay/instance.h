/* Building and patching an instance. These need the graph's context current, and no other thread using the
 * instance. Each `error` is clear, and not NULL. */
#pragma once

#include "graph/replay/graph.h"

/* Gives a zeroed instance its host memory, which it would stall to get later. Destroy it after a failure too.
 */
weir_status weir__instance_init(weir__instance *instance, weir_graph *graph, weir_error *error);
void weir__instance_destroy(weir__instance *instance);

/* Whether the wanted values have an address wherever building needs one. */
bool weir__instance_can_build(const weir__instance *instance);

/* Gets the arena and the staging that the wanted values lack. */
weir_status weir__instance_allocate(weir__instance *instance, weir_error *error);

/* Does that, and builds the instance with the wanted values. It is slow, so a replay does it off the loop. */
weir_status weir__instance_build(weir__instance *instance, weir_error *error);

/* Gives the nodes the wanted values. Returns false if the instance has to be built instead. Only the
 * runtime's thread may call it. */
bool weir__instance_patch(weir__instance *instance);
