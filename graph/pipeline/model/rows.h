/* Following a batch's rows through the steps. A size that leaves out `batch` is right at batch 1, and would
 * then skip or mix the other rows. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

/* Whether the batch is its first axis, and is in no other. */
bool weir__tensor_has_rows(const weir__model_tensor *tensor);

/* Whether the model has a batch, and that holds for each input and output. */
bool weir__model_has_rows(const weir__model *model);

/* For each tensor, `row_elements` is how many of its elements are known to hold rows so far, or 0. Start it
 * with the inputs' counts, and call this for every step in order. */
bool weir__model_follow_rows(const weir__step_call *call, uint64_t *row_elements);
