/* An op accepts any buffer that is long enough. That would let through a transposed matrix, a convolution's
 * weights in PyTorch's order, or another layer's bias. These hooks compare weights with their step's sizes.
 */
#pragma once

#include "graph/pipeline/model/step_operator.h"

bool weir__check_linear_step(const weir__step_call *call);
bool weir__check_matmul_step(const weir__step_call *call);
bool weir__check_conv_step(const weir__step_call *call);
bool weir__check_norm_step(const weir__step_call *call);
