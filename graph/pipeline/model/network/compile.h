/* Making a plan. */
#pragma once

#include "core/base/object.h"
#include "graph/pipeline/model/emit/constants.h"
#include "graph/pipeline/model/network/network.h"
#include "graph/pipeline/model/network/plan.h"

typedef struct {
    weir_tensor tensor;
    char slot[24]; /* its name in the op; empty if the op does not touch it */
} weir__plan_port;

struct weir__network_plan {
    weir__object object;
    weir_device_op *op;
    weir__constants constants;
    size_t kernels, input_count, port_count;
    weir__plan_port ports[]; /* the inputs, and then the outputs */
};

/* An empty program that may fold the network's weights, while the caller has the compile lock. */
weir__program weir__program_for(weir__network *network, weir_error *error);

/* A new reference, or NULL. It needs the compile lock, and shares the constants of the network's plans. */
weir__network_plan *weir__compile_network(weir__network *network, const weir_tensor *inputs,
                                          weir_error *error);
