/* From a graph of the driver's, with its child graphs, to one list of nodes. */
#pragma once

#include "graph/import/node.h"

/* Fills a zeroed `flat`, whose nodes the caller frees, after a failure too. They point into the reader's
 * arena and into `graph`. A refusal names the node. `error` is clear, and not NULL. */
weir_status weir__flatten(const weir__node_reader *reader, cu_graph graph, weir__foreign_graph *flat,
                          weir_error *error);
