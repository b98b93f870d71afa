#pragma once

#include "graph/pipeline/model/model.h"

/* Builds the model's op at these sizes and checks it without running it, so that a mistake is reported with
 * its location. It blocks. */
bool weir__model_dry_run(const weir__model *model, const size_t *sizes, weir_error *error);
