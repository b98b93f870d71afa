/* From the DAG's nodes to the driver's, with an instance's wanted values. The graph's context is current. */
#pragma once

#include "graph/replay/graph.h"

/* Adds every node to the instance's empty graph. This calls the functions of on_stream steps. */
weir_status weir__add_nodes(weir__instance *instance, weir_error *error);

/* Changes one node of the executable graph. After a failure the instance must be built again. */
cu_result weir__patch_node(weir__instance *instance, uint32_t index);
