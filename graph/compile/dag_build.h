/* From the steps of an ordered plan to the nodes of a DAG that has its `plan` and `context`, and no nodes
 * yet. */
#pragma once

#include "graph/compile/dag.h"

/* The nodes of a CUDA graph. A control-flow step becomes a test, a conditional node, the nodes of its body
 * and, for a loop, a test at the end of the body. An import's step becomes all the nodes of its graph. It may
 * load kernels, which stalls. `error` is not NULL. */
weir_status weir__dag_build(weir__dag *dag, weir_error *error);

/* Just one node for each step, for drawing an op. False if host memory has run out. */
bool weir__dag_list_steps(weir__dag *dag);
