/* Whether the rows of a model's batch may come from different requests. */
#pragma once

#include "graph/pipeline/model/model.h"

/* Whether the batch is the first axis of each input, or each output, and is in no other. */
bool weir__model_check_batch_axes(const weir__model *model, weir__section section,
                                  const weir__reporter *reporter);

/* That, and that no network mixes rows at these sizes, or at a batch of 3 if theirs is less. A pipeline
 * file's other steps are taken on trust. It blocks. */
bool weir__model_check_independence(const weir__model *model, const size_t *sizes, weir_error *error);
