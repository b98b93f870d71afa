#pragma once

#include "graph/pipeline/model/network/graph.h"

/* Finds each node's operator. If the graph needs what weir lacks, it fails with WEIR_ERR_UNSUPPORTED and one
 * list of all that, each with a node. The message has at most `max_bytes`. */
weir_status weir__check_support(weir__graph *graph, size_t max_bytes, weir_error *error);
