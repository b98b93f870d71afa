#pragma once

#include "graph/pipeline/model/network/graph.h"

/* Fills an empty program with what the graph computes from inputs of these shapes, and runs the passes.
 * `precision` is 0 for the graph's own types. `inputs` gets the value of each input. */
void weir__lower_graph(weir__program *program, const weir__graph *graph, const weir_tensor *shapes,
                       weir_type precision, bool is_unfused, weir__value **inputs);
