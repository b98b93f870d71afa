/* The reader of pipeline files. */
#pragma once

#include "graph/pipeline/model/model.h"

/* Fills a new model from its file, and loads its modules and networks, but not its weights. The model keeps
 * no JSON. After a failure it can only be freed. It blocks. */
bool weir__json_read_model(weir__model *model, const weir_pipeline_options *options, weir_error *error);
