/* Running a network. It is compiled for each set of input shapes, and keeps its latest plans. Every call here
 * is safe from any thread at once. */
#pragma once

#include "graph/pipeline/model/network/ports.h"

#include <weir/op.h>

/* A network for inputs of certain shapes. It does not change. */
typedef struct weir__network_plan weir__network_plan;

/* `inputs` has a tensor for each input, in order, whose type and shape must suit its port. Returns a new
 * reference, or NULL. The first call for some shapes blocks: it loads kernels and uploads constants. */
weir__network_plan *weir__network_plan_for(weir__network *network, const weir_tensor *inputs,
                                           weir_error *error);
void weir__network_plan_release(weir__network_plan *plan);

/* It lives as long as the plan, and its name as long as the network. */
const weir_tensor *weir__network_plan_output(const weir__network_plan *plan, size_t index);

size_t weir__network_plan_kernels(const weir__network_plan *plan);

/* The device memory of its weights and other constants, most of which it shares with the other plans. */
size_t weir__network_plan_weight_bytes(const weir__network_plan *plan);

/* The op on these buffers, one for each input and each output, or an error op. They are whole temps or
 * buffers, since kernels rely on their alignment, with exactly their tensors' types and counts. It reads only
 * the inputs, and writes all of each output. It outlives the plan and the network. */
weir_device_op *weir__network_plan_op(const weir__network_plan *plan, weir_buffer *const *inputs,
                                      weir_buffer *const *outputs);
