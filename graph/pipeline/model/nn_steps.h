/* The hooks that make the ops of nn steps. Each is one kernel, which chooses its own launch sizes. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

/* Gives the model its weir_nn. For a product of f32 it loads each kernel that the step's sizes can choose, so
 * that building its ops does not block later. There are too many kernels of 16 bits for that. It blocks. */
bool weir__prepare_nn_step(weir__model *model, const weir__model_step *step, const weir__reporter *reporter);

/* These have parameters of their own. */
weir_device_op *weir__emit_elementwise_step(const weir__step_call *call);
weir_device_op *weir__emit_linear_step(const weir__step_call *call);
weir_device_op *weir__emit_softmax_in_place_step(const weir__step_call *call);
weir_device_op *weir__emit_layer_norm_in_place_step(const weir__step_call *call);

/* These are the ops of <weir/nn.h>, with their options. */
weir_device_op *weir__emit_matmul_step(const weir__step_call *call);
weir_device_op *weir__emit_conv_step(const weir__step_call *call);
weir_device_op *weir__emit_attention_step(const weir__step_call *call);
weir_device_op *weir__emit_layer_norm_step(const weir__step_call *call);
weir_device_op *weir__emit_rms_norm_step(const weir__step_call *call);
weir_device_op *weir__emit_softmax_step(const weir__step_call *call);
weir_device_op *weir__emit_embedding_step(const weir__step_call *call);
