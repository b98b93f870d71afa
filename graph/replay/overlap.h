/* A graph is ordered as if each slot were memory of its own. Bindings that overlap are allowed only where the
 * result is still the eager one, as with an output that is bound to the memory of an input. */
#pragma once

#include "graph/replay/graph.h"

/* Refuses any others. `locations` has where each operand lies in this replay. */
weir_status weir__check_overlaps(const weir_graph *graph, const weir__access *locations, weir_error *error);
