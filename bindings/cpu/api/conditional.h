/* The driver's rules for the body of a conditional node. Call these with the device lock held. */
#pragma once

#include "bindings/cpu/engine/graph.h"

/* If `graph` is a body, these refuse a copy or a fill of managed or pageable memory. The second also looks
 * into a child graph. */
cu_result weir__cpu_check_action_in(cu_graph graph, const weir__cpu_action *action);
cu_result weir__cpu_check_node_in(cu_graph graph, cu_node node);

/* Refuses to instantiate what would hang a GPU: two loops side by side within a loop and, as a driver before
 * CUDA 12.8, a body with no work. */
cu_result weir__cpu_check_bodies(cu_graph root);
