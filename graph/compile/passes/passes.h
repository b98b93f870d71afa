/* Each pass changes a DAG in place, and none changes a result. Those that return false have run out of host
 * memory, and then the DAG is fit only to be freed. */
#pragma once

#include "graph/compile/dag.h"

bool weir__pass_prune_edges(weir__dag *dag);
bool weir__pass_limit_width(weir__dag *dag);
void weir__pass_copy_by_kernel(weir__dag *dag);
bool weir__pass_signal_in_graph(weir__dag *dag);
void weir__pass_programmatic(weir__dag *dag);

/* It always runs, since CUDA forbids a copy node or a memset node on managed memory in a conditional body. */
void weir__pass_managed_by_kernel(weir__dag *dag);

/* It always runs, and last, since temps need their offsets. It leaves the DAG's reachability up to date. */
bool weir__pass_lay_out_temps(weir__dag *dag, bool share);

/* The largest copy or fill that a kernel does. It is a variable so that weir-bench can measure past it. */
extern size_t weir__max_bytes_by_kernel;
