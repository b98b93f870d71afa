/* A network as its file describes it, at no particular sizes. A reader fills it in. */
#pragma once

#include "graph/pipeline/model/network/ports.h"
#include "graph/pipeline/model/operators/node.h"

enum { WEIR__MAX_NODES = 1 << 18, WEIR__MAX_TENSORS = 1 << 20 };

/* Starts as {0}. Tensors are numbered from 0. A node comes after those that give its inputs. A port or a
 * weight of a type that weir lacks has the type 0. */
typedef struct {
    weir__arena arena; /* has everything but the weights' data */
    int64_t opset;
    size_t tensor_count;
    weir__weight **initial; /* for each tensor: its weight, or NULL */
    weir__node *nodes;
    size_t node_count;
    weir__ports ports;
    uint32_t *input_tensors, *output_tensors;

    weir__weight **weights; /* all that there are, with those in attributes; from malloc */
    size_t weight_count, weight_capacity;
    uint64_t stamp; /* changes if one of its files does */
} weir__graph;

void weir__graph_free(weir__graph *graph);

/* Drops the nodes that no output needs. */
weir_status weir__graph_prune(weir__graph *graph, weir_error *error);

/* Such as "Conv '/stem/Conv'", or "Conv #7" for a node with no name. It keeps the end of a long name. */
typedef struct {
    char text[128];
} weir__node_text;

weir__node_text weir__describe_node(const weir__node *node);

/* Text from a file could start an escape sequence on a terminal. */
void weir__replace_controls(char *text);
