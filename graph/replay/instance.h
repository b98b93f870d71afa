/* Building and patching an instance. These need the graph's context current, and no other thread using the
 * instance. Each `error` is clear, and not NULL. */
#pragma once

#include "graph/replay/graph.h"

/* Slots that could be bound to host memory get staging at the freeze, up to this much in each instance.
 * Larger ones mostly need none, and get theirs when they first do. */
enum { WEIR__MAX_STAGED_AHEAD = 4 << 20 };

/* Gives a zeroed instance its host memory, which it would stall to get later. Destroy it after a failure too.
 */
weir_status weir__instance_init(weir__instance *instance, weir_graph *graph, weir_error *error);

/* It leaves its executable graph to the graph's `discarded`, and so does not block. */
void weir__instance_destroy(weir__instance *instance);

/* Whether the wanted values have an address wherever building needs one. */
bool weir__instance_can_build(const weir__instance *instance);

/* Building takes these three stages. The first and the last may block, so a replay does them off the loop.
 * The second calls the functions of on_stream steps.
 *
 *   allocate     drops what was built before, and gets the arena and the staging that the wanted values lack.
 *   add_nodes    makes the driver's graph, with the wanted values.
 *   instantiate  makes that executable. */
weir_status weir__instance_allocate(weir__instance *instance, weir_error *error);
weir_status weir__instance_add_nodes(weir__instance *instance, weir_error *error);
weir_status weir__instance_instantiate(weir__instance *instance, weir_error *error);

/* All three. */
weir_status weir__instance_build(weir__instance *instance, weir_error *error);

/* Gives back the arena, the staging and the unfinished graph of an instance that has no executable one. */
void weir__instance_clear(weir__instance *instance);

/* Gives the nodes the wanted values. Returns false if the instance has to be built instead. Only the
 * runtime's thread may call it. */
bool weir__instance_patch(weir__instance *instance);
