#pragma once

#include "graph/pipeline/json/pipeline.h"

/* Loads the modules that the file names. It blocks. */
bool weir__pipeline_read_modules(weir_pipeline *pipeline, const weir__json_cursor *root);
