#pragma once

#include "graph/pipeline/model/model.h"

/* Finds the sizes at which the model's inputs have these shapes, as weir_pipeline_sizes_for() says. */
bool weir__model_solve_sizes(const weir__model *model, const weir_tensor *inputs, size_t *sizes,
                             weir_error *error);
