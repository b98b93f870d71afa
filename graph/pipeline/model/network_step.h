/* The hooks of a step that runs a network. Its arguments are the network's inputs, and then its outputs. The
 * last two block if the network has no plan for the inputs' shapes yet. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

bool weir__prepare_network_step(weir__model *model, const weir__model_step *step,
                                const weir__reporter *reporter);
bool weir__infer_network_step(const weir__model *model, const weir__model_step *step,
                              const weir__model_tensor *tensor, const weir__reporter *reporter,
                              weir_tensor *shape);
weir_device_op *weir__emit_network_step(const weir__step_call *call);
