/* The hooks of launches, copies and fills. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

weir_device_op *weir__emit_launch_step(const weir__step_call *call);

bool weir__prepare_copy_step(weir__model *model, const weir__model_step *step,
                             const weir__reporter *reporter);
weir_device_op *weir__emit_copy_step(const weir__step_call *call);

weir_device_op *weir__emit_fill_step(const weir__step_call *call);
