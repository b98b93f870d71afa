/* Adding steps to a model. For each step in order, a reader starts it, sets its arguments' locations and
 * tensors, connects it, and then sets its scalars. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

bool weir__model_reserve_steps(weir__model *model, size_t count, const weir__reporter *reporter);

/* Gives the step its operator, its parameters, and an empty argument for each. A launch must have its kernel
 * by now, and a network step its network. `location` is for a kernel that cannot be a step. */
bool weir__model_start_step(weir__model *model, weir__model_step *step, const weir__step_operator *op,
                            const char *location, const weir__reporter *reporter);

/* Checks the types of the step's tensors, and that it may read and write them. Gives a type to each scalar,
 * and to each weight that has none. */
bool weir__model_connect_step(weir__model *model, weir__model_step *step, const weir__reporter *reporter);

/* After the last step. Checks that each output is written. */
bool weir__model_finish_steps(const weir__model *model, const weir__reporter *reporter);
