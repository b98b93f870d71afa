#pragma once

#include "graph/pipeline/json/pipeline.h"

/* Reads the weights for the first time, after the steps, and records each one's shape. It blocks. */
bool weir__pipeline_load_weights(weir_pipeline *pipeline, const weir__json_cursor *root);
