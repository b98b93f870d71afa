#pragma once

#include "graph/pipeline/json/pipeline.h"

/* The first stage of a load. Reads the version, the name, the batch and the variables. */
bool weir__pipeline_read_declarations(weir_pipeline *pipeline, const weir__json_cursor *root);
