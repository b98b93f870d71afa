/* Reading one node of the driver's, or refusing it. */
#pragma once

#include "graph/import/transfer.h"

typedef struct {
    weir_context *context; /* it is current */
    weir__declared_memory declared;
    weir__arena *arena; /* for what the nodes point to */
} weir__node_reader;

/* Fills in all of a zeroed node but its edges. It is no child graph. A kernel's arguments stay the driver's,
 * and last as long as `raw`. After a failure too the node has a name. `error` is clear, and not NULL. */
weir_status weir__read_node(const weir__node_reader *reader, cu_node raw, unsigned type,
                            weir__foreign_node *node, weir_error *error);
