/* What a network takes and gives. A network is a graph of tensor operators with its weights, such as an ONNX
 * file holds. */
#pragma once

#include <weir/tensor.h>

typedef struct weir__network weir__network;

/* An input or an output, as its file declares it. */
typedef struct {
    const char *name;
    weir_type type;
    bool has_shape; /* always true of an input */
    uint32_t rank;
    /* An axis has a name, or else a fixed size. Every free axis of an input has a name, and axes of inputs
     * with the same name have the same size. An output's axes are only hints: its plan has its shape. */
    const char *names[WEIR_MAX_RANK];
    size_t sizes[WEIR_MAX_RANK];
} weir__port;

typedef struct {
    const weir__port *inputs, *outputs;
    size_t input_count, output_count;
} weir__ports;

/* They live as long as the network. */
weir__ports weir__network_ports(const weir__network *network);

/* NULL is fine. No other thread may be using the network. */
void weir__network_free(weir__network *network);
